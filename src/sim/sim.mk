# libanimd-sim. It is linked from the daemon's own objects, and those of this folder.

# The daemon's use a timer's signal, a mutex and a process. This folder has the library's own.
SIM_REPLACED = src/script/watchdog.c src/load/shared_clips.c src/load/shared_trees.c \
               src/asset/importer.c
SIM_FOLDERS  = $(filter-out os session stream rpc scheduler net server fleet import cli,\
                            $(patsubst src/%/,%,$(wildcard src/*/)))
# All that another compiler must build, beside Lua, cJSON and meshoptimizer. The linker should drop
# what is not called.
SIM_SOURCES   = $(filter-out $(SIM_REPLACED),$(wildcard $(SIM_FOLDERS:%=src/%/*.c)))
SIM_GENERATED = $(BUILD)/embedded.c $(BUILD)/input_table.c
# For --wrap. See c_library.c.
SIM_WRAPPED = malloc calloc realloc aligned_alloc strdup free qsort localeconv abort __assert_fail

SIM_SONAME  = libanimd-sim.so.0
SIM_OWN     = $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/sim/*.c))
SIM_OBJECTS = $(filter $(addsuffix .%,$(SIM_SOURCES:%.c=$(BUILD)/%)),$(OBJECTS)) \
              $(SIM_GENERATED:.c=.o) $(SIM_OWN)
SIM_LIBS    = $(patsubst %,-Xlinker --wrap=%,$(SIM_WRAPPED) stdin stdout stderr) $(LUA_LIBS) \
              $(shell pkg-config --libs libcjson) -lmeshoptimizer -lm

all: $(BUILD)/libanimd-sim.so
strict-objects: $(SIM_OWN)
tidy: $(SIM_OWN:.o=.tidy)

# With every symbol hidden, this is the code that an executable would get.
$(SIM_OBJECTS): override CPPFLAGS += -fPIC -fvisibility=hidden

# A sanitizer's run-time library is left for the program to supply.
$(BUILD)/libanimd-sim.so: $(SIM_OBJECTS) src/sim/exports.map
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $(BUILD)/$(SIM_SONAME) $(SIM_OBJECTS) $(SIM_LIBS) \
	    -Wl,-soname,$(SIM_SONAME),--version-script=src/sim/exports.map,--gc-sections \
	    $(if $(findstring -fsanitize,$(CFLAGS)),,-Xlinker --no-undefined)
	@ln -sf $(SIM_SONAME) $@

# One test uses the library as a host does, and one is linked as the library is.
$(BUILD)/tests/unit/sim/test_guest: $(BUILD)/libanimd-sim.so
$(BUILD)/tests/unit/sim/test_guest: private LIBS += -Wl,-rpath,$(abspath $(BUILD))
$(BUILD)/tests/unit/sim/test_c_library: %: %.o $(SIM_OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SIM_LIBS) -Wl,--gc-sections $(shell pkg-config --libs cmocka)
