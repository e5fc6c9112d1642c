# The C client. `make client` lays it out under $(CLIENT) as it would be installed.
.PHONY: client install-client

PREFIX ?= /usr/local
CLIENT  = $(BUILD)/client
CLIENT_SONAME  = libanimd.so.0
CLIENT_SOURCES = $(wildcard clients/c/*.c) src/io/json_check.c \
                 $(patsubst %,src/base/%.c,arena buffer decimal error json_write memory text) \
                 $(patsubst %,src/wire/%.c,address decoder fields frame framing hair_decoder \
                     recipe_reader recipe_record unpack)
CLIENT_OBJECTS = $(CLIENT_SOURCES:%.c=$(BUILD)/pic/%.o)
OBJCOPY ?= objcopy

all: client

client: $(addprefix $(CLIENT)/,include/animd.h lib/libanimd.a lib/libanimd.so lib/pkgconfig/animd.pc)

install-client: client
	mkdir -p $(DESTDIR)$(PREFIX)
	cp -RP $(CLIENT)/include $(CLIENT)/lib $(DESTDIR)$(PREFIX)

$(BUILD)/pic/%.o: %.c | libraries
	@mkdir -p $(@D)
	@echo "CC $< (client)"
	@$(COMPILE) -fPIC -fvisibility=hidden -fno-lto -c -o $@ $<

# The commands' copy, which also lets them supply a transport.
$(CLIENT_OBJECT): $(CLIENT_OBJECTS)
	@$(CC) -r -nostdlib -o $@ $^
	@$(OBJCOPY) --wildcard --keep-global-symbol='animd_*' --keep-global-symbol=client_open $@

# The libraries' copy. Only animd_* is global, so that not even a static link sees the rest.
$(BUILD)/pic/animd.o: $(CLIENT_OBJECT)
	@$(OBJCOPY) --localize-symbol=client_open $< $@

$(CLIENT)/lib/libanimd.a: $(BUILD)/pic/animd.o
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $^

$(CLIENT)/lib/libanimd.so: $(BUILD)/pic/animd.o
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(CLIENT_SONAME),--exclude-libs,ALL \
	    -o $(@D)/$(CLIENT_SONAME) $^ -lm
	@ln -sf $(CLIENT_SONAME) $@

$(CLIENT)/include/animd.h: clients/c/animd.h
	@mkdir -p $(@D)
	@cp $< $@

$(CLIENT)/lib/pkgconfig/animd.pc: clients/c/animd.pc.in src/base/version.h
	@mkdir -p $(@D)
	@sed "s/@VERSION@/$$(sed -n 's/.*ANIMD_VERSION "\(.*\)"/\1/p' src/base/version.h)/" $< > $@

tidy: $(patsubst %.c,$(BUILD)/pic/%.tidy,$(wildcard clients/c/*.c))

$(BUILD)/pic/%.tidy: $(BUILD)/pic/%.o .clang-tidy
	@clang-tidy --quiet $*.c -- $(TIDY_FLAGS)
	@touch $@

-include $(wildcard $(CLIENT_OBJECTS:.o=.d))
