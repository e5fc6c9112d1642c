# Builds the daemon for ARM64, and compares its results under qemu-user with this machine's.
.PHONY: test-arm64 arm64-program

ARM64      = $(abspath $(BUILD)/arm64)
ARM64_ROOT = $(ARM64)/root
ARM64_LIBS = $(ARM64_ROOT)/usr/lib/aarch64-linux-gnu:$(ARM64_ROOT)/lib/aarch64-linux-gnu

test-arm64:
ifeq ($(shell uname -m) $(wildcard /etc/debian_version),x86_64 /etc/debian_version)
	@tools/setup.sh build test arm64
	+@$(SUBMAKE) all
	+@$(SUBMAKE) arm64-program
	ANIMD=$(abspath $(BUILD)/animd) ANIMD_ARM64=$(ARM64)/emulated-animd \
	    $(PYTHON) -m pytest tests/system/test_arm64.py $(PYTEST_FLAGS)
else
	@echo "SKIPPED: the comparison with ARM64 needs Debian on x86-64." >&2
endif

arm64-program: $(ARM64)/emulated-animd
	+@PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
	    PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
	    $(SUBMAKE) BUILD=$(BUILD)/arm64 OPENCL=0 WERROR=1 CFLAGS=-O2 \
	    AR=aarch64-linux-gnu-ar OBJCOPY=aarch64-linux-gnu-objcopy \
	    CC="aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)" LDFLAGS=-Wl,-rpath-link,$(ARM64_LIBS) \
	    --assume-old=libraries $(BUILD)/arm64/animd

$(ARM64)/emulated-animd: tools/arm64_libraries.sh
	tools/arm64_libraries.sh $(ARM64)
	@printf '#!/bin/sh\nexec qemu-aarch64 -L "%s" "%s" "$$@"\n' $(ARM64_ROOT) $(ARM64)/animd > $@
	@chmod +x $@
