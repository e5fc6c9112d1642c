# Fleets are built in if libnats is found, unless NATS=0. Their parsers need no library.
NATS_LIBS := $(if $(filter 0,$(NATS)),,$(shell pkg-config --atleast-version=3.4 libnats 2>/dev/null && \
                                               pkg-config --libs libnats))
FLEET_PARSERS = $(addprefix src/fleet/,subjects.c world_record.c envelope.c log_entry.c)
FLEET_FILES   = $(wildcard src/fleet/*.c src/cli/fleet_*.c)
FLEET_SOURCES = $(if $(NATS_LIBS),$(filter-out %disabled.c,$(FLEET_FILES)), \
                                  $(FLEET_PARSERS) $(filter %disabled.c,$(FLEET_FILES)))
PACKAGE_CFLAGS += $(if $(NATS_LIBS),$(shell pkg-config --cflags libnats))
