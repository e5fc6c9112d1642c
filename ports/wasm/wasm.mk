# The WebAssembly modules, and the npm package with them in it. `sim` is libanimd-sim, and `recipes`
# evaluates recipe frames.
.PHONY: wasm wasm-modules wasm-package

WASM          = $(BUILD)/wasm
WASM_NAMES    = sim recipes
WASM_MAX_GZIP = 500000
# -O0 is quicker, and leaves the module larger.
WASM_LINK_LEVEL ?= -Oz

# Lua's errors are longjmps, which need no JavaScript as WebAssembly's own exceptions.
WASM_FEATURES = -msimd128 -mbulk-memory -mnontrapping-fptoint -msign-ext -sSUPPORT_LONGJMP=wasm

# emcc takes longer to start than its clang takes over most files, so it is asked for that only once.
wasm_clang = $(shell em-config LLVM_ROOT)/clang$(addprefix -,$(shell em-config CLANG_ADD_VERSION 2>/dev/null)) \
             $(shell env -u EM_COMPILER_WRAPPER emcc --cflags $(WASM_FEATURES)) $(filter -m%,$(WASM_FEATURES)) \
             -mexception-handling -Xclang -exception-model=wasm -fvisibility=hidden -D_Thread_local= -Iports/wasm
WASM_CLANG = $(eval WASM_CLANG := $(wasm_clang))$(WASM_CLANG)
WASM_CC    = $(EM_COMPILER_WRAPPER) $(WASM_CLANG) $(WASM_LEVEL)

# All but the inner loops are compiled for size. The solvers of physics and hair are twice as large
# with every function inlined, which only `recipes` has room for.
WASM_LEVEL = -Oz
$(WASM)/%.compact.o $(WASM)/lua/lvm.o $(WASM)/src/pose/%.o: WASM_LEVEL = -Os
$(WASM)/src/sim/read_poses.o: WASM_LEVEL = -O2
WIDE_FLAGS_simd128 = -DWIDE_SIMD128 -O2
WIDE_FLAGS_compact = -DWIDE_SIMD128 -Dalways_inline=unused

$(eval $(call port_rules,$(WASM),WASM_CC,simd128 compact))

WASM_SIM_OBJECTS = $(call port_objects,$(WASM),simd128,$(filter src/pose/%,$(SIM_SOURCES))) \
                   $(call port_objects,$(WASM),compact,$(filter-out src/pose/%,$(SIM_SOURCES)) \
                          ports/wasm/sim.c ports/wasm/module.c) \
                   $(call port_library_objects,$(WASM))
WASM_RECIPE_FOLDERS = base math pose rig graph level physics hair character compiled wire playback
WASM_RECIPE_OBJECTS = $(call port_objects,$(WASM),simd128,ports/wasm/module.c ports/wasm/recipes.c \
                        clients/c/decode.c $(wildcard $(WASM_RECIPE_FOLDERS:%=src/%/*.c)))

# With the stack first, overflowing it is a trap. Debian's Emscripten has its modules for Node in
# /usr/share/nodejs, where another Node does not look. embed.mjs finds undefined symbols, since emcc
# would take the imports from the host for such.
WASM_LINK = NODE_PATH=$$NODE_PATH:/usr/share/nodejs emcc $(WASM_FEATURES) $(WASM_LINK_LEVEL) --no-entry \
            -sSTANDALONE_WASM -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=4MB -sTOTAL_STACK=2MB \
            -sERROR_ON_UNDEFINED_SYMBOLS=0 -sWARN_ON_UNDEFINED_SYMBOLS=0 -Wl,--stack-first,--fatal-warnings -o $@ $^

# Only `animd check` runs these.
$(WASM)/scripts.c: tools/embed.lua $(SCRIPTS)
	@mkdir -p $(@D)
	@$(LUA) $< $@ $(filter-out $(patsubst %,scripts/animd/diagnostics/%.lua,lint unused bytecode),$(SCRIPTS))

$(WASM)/embedded.o: $(WASM)/scripts.c
	$(call port_compile,WASM_CC,$(PORT_C))

wasm:
	@tools/setup.sh build wasm
	+@$(SUBMAKE) port-sources
	+@$(SUBMAKE) wasm-package

wasm-modules: $(WASM_NAMES:%=$(WASM)/animd-%.wasm)

wasm-package: wasm-modules $(JS_CLIENT)
	@node ports/wasm/embed.mjs $(WASM_MAX_GZIP) $(WASM) clients/js/dist/wasm $(WASM_NAMES)

$(WASM)/animd-sim.wasm: $(WASM_SIM_OBJECTS)
	@echo "LINK $@"
	@$(WASM_LINK) -Wl,--export-dynamic $(patsubst %,-Xlinker --wrap=%,$(SIM_WRAPPED) lua_getallocf)

$(WASM)/animd-recipes.wasm: $(WASM_RECIPE_OBJECTS)
	@echo "LINK $@"
	@$(WASM_LINK)
