# Fuzzing. `make fuzz` is short and seeded. For example: make fuzz FUZZ_SECONDS=600 FUZZ_TARGETS=gltf
# What it finds is left in build/fuzz*/found. Once fixed, keep it in tests/fuzz/findings.
.PHONY: fuzz fuzzers

FUZZ_TARGETS = $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS = 0
# For a short run, optimising would take longer than it saves.
FUZZ_LEVEL = $(if $(filter 0,$(FUZZ_SECONDS)),0,1)
FUZZ_BUILD = $(BUILD)/fuzz$(FUZZ_LEVEL)
FUZZED = $(ONLY_WIDEST) BUILD=$(FUZZ_BUILD) CC=clang \
         CFLAGS="-O$(FUZZ_LEVEL) -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined \
         -Wno-unused-command-line-argument -fno-sanitize-recover=all \
         -fsanitize-coverage-ignorelist=tests/fuzz/unguided.txt"
NO_CHECKSUM = $(BUILD)/tests/fuzz/no_checksum.o

fuzz:
	@tools/setup.sh build test fuzz
	+@$(SUBMAKE) $(FUZZED) fuzzers
	@PYTHONPATH=tests/system:clients/python $(PYTHON) tests/fuzz/run.py $(FUZZ_BUILD) \
	    $(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzzers: $(FUZZ_TARGETS:%=$(BUILD)/fuzz_%) $(BUILD)/seeder $(MANNEQUIN)

$(BUILD)/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(NO_CHECKSUM) $(BUILD)/libanimd.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(BUILD)/libanimd.a $(LIBS)

# The C client keeps this to itself.
$(BUILD)/fuzz_stream: $(BUILD)/pic/clients/c/scan.o

# The parts of animd-import that need no assimp.
$(BUILD)/fuzz_importer: $(filter $(addprefix $(BUILD)/src/import/,fbx_% collada_% xml%),\
                                 $(IMPORT_OBJECTS))
$(BUILD)/fuzz_importer: LIBS += -lz

# The daemon without checksums, which writes the seeds of stored formats.
$(BUILD)/seeder: $(BUILD)/src/cli/main.o $(NO_CHECKSUM) $(BUILD)/libanimd.a
	@$(CC) $(CFLAGS) -o $@ $^ $(LIBS)

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
.SECONDARY: $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/fuzz_%.o)
