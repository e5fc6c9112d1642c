# The C client. `make client` lays it out under $(CLIENT) as it would be installed.
.PHONY: client install-client

PREFIX ?= /usr/local
CLIENT  = $(BUILD)/client
CLIENT_SONAME  = libanimd.so.0
CLIENT_OBJECTS = $(patsubst %.c,$(BUILD)/pic/%.o,$(wildcard clients/c/*.c))
# Of the daemon's own objects, from which the library takes those that it calls.
CLIENT_FOLDERS = base math pose rig level physics hair character io wire compiled playback
CLIENT_SHARED  = $(filter $(foreach folder,$(CLIENT_FOLDERS),$(BUILD)/src/$(folder)/%),$(OBJECTS))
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
$(BUILD)/pic/animd.o: $(CLIENT_OBJECTS) $(BUILD)/pic/shared.a
	@$(CC) -r -nostdlib $(if $(findstring -flto,$(CFLAGS)),-flinker-output=nolto-rel) -o $@ $^
	@$(OBJCOPY) --wildcard --keep-global-symbol='animd_*' $@

$(BUILD)/pic/shared.a: $(CLIENT_SHARED)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $^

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
