# The only build entry point. CONTRIBUTING.md describes the targets.
BUILD  ?= build
CFLAGS ?= -O2 -g
LUA    ?= lua5.4
# Debian's python3-* packages belong to this interpreter, which may not be first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
JOBS   ?= $(shell nproc 2>/dev/null || echo 2)
SUBMAKE = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))

# Every compiler must round every operation alike, so these come after the user's flags.
# When gcc 12 pairs two conversions from double to float and back, it drops their rounding.
EXACT    = -ffp-contract=off -fno-fast-math -fno-math-errno -fno-tree-slp-vectorize
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
           $(if $(WERROR),-Werror)
PACKAGES = lua5.4 libuv libcjson cglm libwebsockets openssl
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
LANGUAGE = -std=c17 -D_GNU_SOURCE -Isrc -Iinclude -Iclients/c $(PACKAGE_CFLAGS)
COMPILE  = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(EXACT) -MMD -MP
# Lua is linked statically so that its `^` and `..` reach our pow and snprintf, not the C library's.
LUA_LIBS = -Wl,--wrap=pow,--wrap=snprintf,--wrap=__snprintf_chk,--wrap=lua_getallocf \
           -Wl,-Bstatic $(shell pkg-config --libs-only-L --libs-only-l lua5.4) -Wl,-Bdynamic
LIBS = $(LUA_LIBS) $(shell pkg-config --libs libuv libcjson libwebsockets openssl) -lmeshoptimizer \
       $(NATS_LIBS) -lm -ldl -pthread

# A file named *_wide.c is compiled once for each kernel set.
MACHINE    := $(shell $(CC) -dumpmachine 2>/dev/null)
KERNEL_SETS = scalar $(if $(filter x86_64%,$(MACHINE)),sse2 avx2) $(if $(filter aarch64%,$(MACHINE)),neon)
WIDE_FLAGS_scalar = -DWIDE_SCALAR -fno-tree-vectorize $(NARROW_FLAGS)
WIDE_FLAGS_sse2   = -DWIDE_SSE2 -msse2 $(NARROW_FLAGS)
WIDE_FLAGS_avx2   = -DWIDE_AVX2 -mavx2
WIDE_FLAGS_avx512 = -DWIDE_AVX512 -mavx512f -mavx512dq
WIDE_FLAGS_neon   = -DWIDE_NEON

# `call` and `watch` are built on the C client.
CLIENT_OBJECT = $(BUILD)/animd-client.o

include src/fleet/fleet.mk

SOURCES      = $(filter-out src/import/% src/sim/% $(FLEET_FILES),$(wildcard src/*/*.c)) \
               $(FLEET_SOURCES)
WIDE_SOURCES = $(filter %_wide.c,$(SOURCES))
# Only the solver of chains and cloth is not bound to rows of eight, and so can use AVX-512.
WIDEST_SOURCES = $(if $(filter x86_64%,$(MACHINE)),$(filter src/physics/%,$(WIDE_SOURCES)))
SCRIPTS      = $(sort $(wildcard scripts/*.lua scripts/animd/*.lua scripts/animd/*/*.lua))
OBJECTS      = $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(WIDE_SOURCES) src/cli/main.c,$(SOURCES))) \
               $(foreach set,$(KERNEL_SETS),$(WIDE_SOURCES:%.c=$(BUILD)/%.$(set).o)) \
               $(WIDEST_SOURCES:%.c=$(BUILD)/%.avx512.o) $(BUILD)/embedded.o \
               $(BUILD)/method_table.o $(BUILD)/input_table.o $(CLIENT_OBJECT)
UNIT_TESTS   = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/test_*.c))
MANNEQUIN    = examples/mannequin.glb \
               $(foreach build,cropped stout lanky fighter,examples/mannequin_$(build).glb)
PROPS        = examples/horse.glb examples/hills.glb examples/course.glb examples/lift.glb

.PHONY: all clean libraries
.SECONDARY: $(UNIT_TESTS:=.o)
.DELETE_ON_ERROR:

all: $(BUILD)/animd $(MANNEQUIN) $(PROPS)

libraries:
	@tools/setup.sh --list build

$(BUILD)/animd: $(BUILD)/src/cli/main.o $(BUILD)/libanimd.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libanimd.a: $(OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -c -o $@ $<

define wide_rule
$(BUILD)/%.$(1).o: %.c | libraries
	@mkdir -p $$(@D)
	@echo "CC $$< ($(1))"
	@$$(COMPILE) $$(WIDE_FLAGS_$(1)) -c -o $$@ $$<
endef
$(foreach set,$(KERNEL_SETS) avx512,$(eval $(call wide_rule,$(set))))

$(BUILD)/embedded.c: tools/embed.lua $(SCRIPTS) | libraries
	@mkdir -p $(@D)
	@$(LUA) tools/embed.lua $@ $(SCRIPTS)

$(BUILD)/embedded.o $(BUILD)/method_table.o $(BUILD)/input_table.o: %.o: %.c
	@$(COMPILE) -c -o $@ $<

# The viewer is built in if `make viewer` has bundled it.
VIEWER_PAGE = $(firstword $(wildcard clients/viewer/dist/index.html) clients/viewer/missing.html)
$(BUILD)/src/net/viewer_page.o: $(VIEWER_PAGE)
$(BUILD)/src/net/viewer_page.o: override CPPFLAGS += -DVIEWER_PAGE='"$(VIEWER_PAGE)"'

$(MANNEQUIN): $(wildcard examples/mannequin/*.lua) | libraries
	$(LUA) examples/mannequin/generate.lua $@ $(word 2,$(subst _, ,$(basename $@)))

$(PROPS): $(wildcard examples/props/*.lua) examples/mannequin/glb.lua | libraries
	$(LUA) examples/props/generate.lua $@ $(notdir $(basename $@))

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/libanimd.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(shell pkg-config --libs cmocka)

clean:
	rm -rf $(BUILD) $(MANNEQUIN) $(PROPS) clients/js/dist clients/viewer/dist

include src/import/import.mk
include src/sim/sim.mk
include src/os/hair_device.mk
include tools/protocol/protocol.mk
include clients/c/client.mk
include clients/js/client.mk
include examples/arena/arena.mk
include ports/ports.mk
include packaging/package.mk
include tests/bench/bench.mk
-include tools/checks.mk tools/arm64.mk tests/fuzz/fuzz.mk
-include $(wildcard $(BUILD)/*.d $(BUILD)/src/*/*.d $(BUILD)/tests/unit/*/*.d)
