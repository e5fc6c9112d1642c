# libanimd-sim as a DLL for 64-bit Windows, and a comparison of its results under Wine with this
# machine's.
.PHONY: windows test-windows

WINDOWS       = $(BUILD)/windows
WINDOWS_TOOLS = x86_64-w64-mingw32-
MINGW_CC     ?= $(WINDOWS_TOOLS)gcc

# gcc takes the stack to be aligned for AVX, which Windows' is not. Microsoft's printf and strtod
# round otherwise than other C libraries, so mingw-w64's own are used.
WINDOWS_CC = $(MINGW_CC) $(CFLAGS) -Wa,-muse-unaligned-vector-move -D__USE_MINGW_ANSI_STDIO=1 \
             -Iports/windows -D'ANIMD_SIM_API=__declspec(dllexport)' \
             $(if $(filter src/% ports/%,$<),-include ports/windows/missing.h)
WINDOWS_SETS = scalar sse2 avx2

$(eval $(call port_rules,$(WINDOWS),WINDOWS_CC,$(WINDOWS_SETS) avx512))

WINDOWS_OBJECTS = $(call port_objects,$(WINDOWS),$(WINDOWS_SETS),$(SIM_SOURCES) ports/windows/missing.c) \
                  $(call port_objects,$(WINDOWS),avx512,$(filter src/physics/%_wide.c,$(SIM_SOURCES))) \
                  $(call port_library_objects,$(WINDOWS))

windows:
	@tools/setup.sh build windows
	+@$(SUBMAKE) port-sources
	+@$(SUBMAKE) $(WINDOWS)/animd-sim.dll

# Calls are redirected before the compiler's run-time library joins in, since that keeps memory for
# longer than any handle lives.
$(WINDOWS)/animd-sim.o: $(WINDOWS_OBJECTS)
	@$(WINDOWS_TOOLS)ld -r -o $@ $^ $(addprefix --wrap=,$(SIM_WRAPPED) _assert lua_getallocf)

$(WINDOWS)/animd-sim.dll: $(WINDOWS)/animd-sim.o
	@echo "LD $@"
	@$(MINGW_CC) $(CFLAGS) -shared -static -s -o $@ $< \
	    -Wl,--out-implib,$(WINDOWS)/animd-sim.lib,--output-def,$(WINDOWS)/animd-sim.def

$(WINDOWS)/play.exe: tests/ports/play.c $(WINDOWS)/animd-sim.dll
	@$(MINGW_CC) -std=c17 $(WARNINGS) -Iinclude -o $@ $< $(WINDOWS)/animd-sim.lib

test-windows:
ifeq ($(shell uname -m),x86_64)
	@tools/setup.sh build test wine
	+@$(SUBMAKE) windows
	+@$(SUBMAKE) all $(WINDOWS)/play.exe
	ANIMD=$(abspath $(BUILD)/animd) ANIMD_WINDOWS=$(abspath $(WINDOWS)) WINEDEBUG=-all \
	    WINEDLLOVERRIDES=mscoree,mshtml= WINEPREFIX=$(abspath $(WINDOWS))/wine \
	    $(PYTHON) -m pytest tests/system/test_windows.py $(PYTEST_FLAGS)
else
	@echo "SKIPPED: Wine runs the DLL only on x86-64." >&2
endif
