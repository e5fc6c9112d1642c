# animd-import reads FBX and Collada for the daemon. It is built only where assimp and zlib are.
IMPORT_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/import/*.c))
ASSIMP_LIBS   := $(shell pkg-config --libs assimp zlib 2>/dev/null)

ifneq ($(ASSIMP_LIBS),)
all: $(BUILD)/animd-import
strict-objects: $(IMPORT_OBJECTS)
tidy: $(IMPORT_OBJECTS:.o=.tidy)
endif

$(IMPORT_OBJECTS): override CPPFLAGS += \
    $(patsubst -I%,-isystem %,$(filter-out -I/usr/include,$(shell pkg-config --cflags-only-I assimp 2>/dev/null)))

$(BUILD)/animd-import: $(IMPORT_OBJECTS) $(BUILD)/libanimd.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ASSIMP_LIBS) -lm
