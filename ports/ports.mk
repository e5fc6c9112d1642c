# What the builds of libanimd-sim for WebAssembly and Windows share. They compile Lua, cJSON and
# meshoptimizer's decoders, from the distribution's source packages or from these three folders.
LIBRARY_SOURCES ?= $(BUILD)/sources
LUA_SOURCE      ?= $(LIBRARY_SOURCES)/lua5.4
CJSON_SOURCE    ?= $(LIBRARY_SOURCES)/cjson
MESHOPT_SOURCE  ?= $(LIBRARY_SOURCES)/meshoptimizer
PORT_INCLUDE     = $(BUILD)/ports/include

.PHONY: port-sources

# Lua's releases have a src/, and its repository has none.
LUA_FOLDER   = $(firstword $(wildcard $(LUA_SOURCE)/src) $(LUA_SOURCE))
PORT_FOLDERS = $(LUA_SOURCE) $(CJSON_SOURCE) $(MESHOPT_SOURCE)
PORT_NEEDS   = $(LUA_FOLDER)/lapi.c $(CJSON_SOURCE)/cJSON.c $(MESHOPT_SOURCE)/src/vertexcodec.cpp
PORT_MISSING = $(filter-out $(wildcard $(PORT_NEEDS)),$(PORT_NEEDS))

LUA_FILES = lapi lauxlib lbaselib lcode lctype ldblib ldebug ldo ldump lfunc lgc llex lmathlib lmem \
            lobject lopcodes lparser lstate lstring lstrlib ltable ltablib ltm lundump lutf8lib lvm lzio
MESHOPT_FILES = vertexcodec vertexfilter indexcodec

# Debian's Lua is built with LUA_COMPAT_5_3, which scripts can tell.
PORT_LANGUAGE = -D_GNU_SOURCE -DLUA_COMPAT_5_3 -Isrc -Iinclude -Iclients/c $(EXACT) -MMD -MP \
                $(addprefix -isystem ,$(PORT_INCLUDE) $(LUA_FOLDER) $(CJSON_SOURCE) $(MESHOPT_SOURCE)/src)
PORT_C        = -std=c17 $(PORT_LANGUAGE) $(WARNINGS)
PORT_LUA      = -std=c17 $(PORT_LANGUAGE) -w -DLUA_USER_H='"$(abspath ports/lua_user.h)"'
PORT_MESHOPT  = $(PORT_LANGUAGE) -w -DNDEBUG -fno-exceptions -fno-rtti

# $(call port_objects,FOLDER,KERNEL SETS,SOURCES)
port_objects = $(patsubst %.c,$(1)/%.o,$(filter-out %_wide.c,$(3))) \
               $(foreach set,$(2),$(patsubst %.c,$(1)/%.$(set).o,$(filter %_wide.c,$(3))))
# $(call port_library_objects,FOLDER)
port_library_objects = $(LUA_FILES:%=$(1)/lua/%.o) $(MESHOPT_FILES:%=$(1)/meshoptimizer/%.o) \
                       $(1)/cJSON.o $(1)/ports/hex_float.o $(SIM_GENERATED:$(BUILD)/%.c=$(1)/%.o)

# $(call port_rules,FOLDER,COMPILER'S VARIABLE,KERNEL SETS)
define port_rules
$(1)/%.o: %.c
	$$(call port_compile,$(2),$$(PORT_C))
$(1)/%.o: $(BUILD)/%.c
	$$(call port_compile,$(2),$$(PORT_C))
$(1)/lua/%.o: $$(LUA_FOLDER)/%.c ports/lua_user.h
	$$(call port_compile,$(2),$$(PORT_LUA))
$(1)/meshoptimizer/%.o: $$(MESHOPT_SOURCE)/src/%.cpp
	$$(call port_compile,$(2),$$(PORT_MESHOPT))
$(1)/cJSON.o: $$(CJSON_SOURCE)/cJSON.c
	$$(call port_compile,$(2),$$(PORT_LANGUAGE) -w -DCJSON_HIDE_SYMBOLS)
$(foreach set,$(3),
$(1)/%.$(set).o: %.c
	$$(call port_compile,$(2),$$(PORT_C) $$(WIDE_FLAGS_$(set))))
-include $$(wildcard $(1)/*.d $(1)/src/*/*.d $(1)/ports/*/*.d $(1)/clients/c/*.d)
endef

port_compile = @mkdir -p $(@D) && echo "CC $@" && $($(1)) $(2) -c -o $@ $<

# cglm is only headers, which must come without the rest of /usr/include. The other header is one
# that Debian's Lua makes as it builds.
port-sources:
	@$(if $(filter $(LIBRARY_SOURCES)/%,$(PORT_MISSING)),ports/library_sources.sh $(LIBRARY_SOURCES))
	@for file in $(filter-out $(LIBRARY_SOURCES)/%,$(PORT_MISSING)); do \
	    echo "There is no $$file. Check LUA_SOURCE, CJSON_SOURCE and MESHOPT_SOURCE." >&2; exit 1; done
	@mkdir -p $(PORT_INCLUDE)
	@ln -sfn $(shell pkg-config --variable=includedir cglm)/cglm $(PORT_INCLUDE)/cglm
	@touch $(PORT_INCLUDE)/lua5.4-deb-multiarch.h

include ports/wasm/wasm.mk
include ports/windows/windows.mk
