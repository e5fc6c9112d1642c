# The demo, tests, linters and benchmarks. Make reads pkg-config and the compiler while it parses,
# so each target installs what it needs first, and builds in a second make.
# A leading + lets that make share this one's job slots.
.PHONY: demo test test-sanitize test-threads test-full bench format lint \
        programs other-compiler unit-tests system-tests \
        lint-format lint-includes lint-gcc lint-clang lint-lua lint-python lint-shell \
        strict-objects tidy

demo:
	@tools/setup.sh build
	+@$(SUBMAKE) viewer-if-possible
	+@$(SUBMAKE) all
	@ANIMD=$(BUILD)/animd tools/demo.sh

BENCH_PEERS = tests/bench/peers/node_modules/.installed

# For example: make bench BENCH_FLAGS="--only springs"
bench:
	@tools/setup.sh build bench
	+@$(SUBMAKE) all wasm $(BENCH_PEERS)
	ANIMD=$(abspath $(BUILD)/animd) $(PYTHON) tests/bench/run.py $(BENCH_FLAGS)

$(BENCH_PEERS): tests/bench/peers/package-lock.json
	cd $(<D) && npm ci
	@touch $@

# Tests. For example: make test PYTEST_FLAGS="-k sample"

MARKERS        = not slow
OTHER_COMPILER = $(abspath $(BUILD)/clang/animd)
WITH_CLANG     = BUILD=$(BUILD)/clang CC=clang CFLAGS=-O2
RUN_TESTS      = $(MAKE) --no-print-directory OTHER_COMPILER=$(OTHER_COMPILER)

# The narrower kernel sets are the same source as the widest, and slow to compile with sanitizers.
ONLY_WIDEST = NARROW_FLAGS=-fno-sanitize=all
# What is left out here takes too long for CI under a sanitizer. `test-full` has it.
SANITIZED_MARKERS = not slow and not once and not real and not variant and not random and not odd
THREAD_MARKERS    = $(SANITIZED_MARKERS) and threaded

# gcc's shared UBSan runtime ignores log_path when ASan's is loaded too.
SANITIZED = $(ONLY_WIDEST) BUILD=$(BUILD)/sanitize CC=gcc LDFLAGS="-static-libasan -static-libubsan" \
            CFLAGS="-O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all \
                    -fsanitize=address,undefined,float-cast-overflow"
THREAD_CHECKED = $(ONLY_WIDEST) BUILD=$(BUILD)/threads CC=gcc CFLAGS="-O1 -g1 -fsanitize=thread"

test:
	@tools/setup.sh build viewer test browser
	+@$(SUBMAKE) viewer-page
	+@$(SUBMAKE) programs other-compiler
	+@$(RUN_TESTS) unit-tests
	+@$(RUN_TESTS) system-tests
	+@$(RUN_TESTS) js-tests

test-sanitize:
	@tools/setup.sh build test
	+@$(SUBMAKE) other-compiler
	+@$(SUBMAKE) $(SANITIZED) programs
	+@$(if $(findstring not real,$(SANITIZED_MARKERS)),ANIMD_TEST_ASSETS=) \
	    tools/sanitized.sh $(BUILD)/sanitize $(RUN_TESTS) $(SANITIZED) unit-tests
	+@tools/sanitized.sh $(BUILD)/sanitize $(RUN_TESTS) $(SANITIZED) system-tests \
	    MARKERS="$(SANITIZED_MARKERS)"

test-threads:
	@tools/setup.sh build test
	+@$(SUBMAKE) other-compiler
	+@$(SUBMAKE) $(THREAD_CHECKED) all
	+@tools/sanitized.sh $(BUILD)/threads $(RUN_TESTS) $(THREAD_CHECKED) system-tests \
	    MARKERS="$(THREAD_MARKERS) and serves and not spins"

test-full:
	@$(MAKE) --no-print-directory test MARKERS=
	@$(MAKE) --no-print-directory test-sanitize test-threads \
	    SANITIZED_MARKERS="not slow and not once" THREAD_MARKERS="not slow and not once"
	@$(MAKE) --no-print-directory fuzz FUZZ_SECONDS=60
	@$(MAKE) --no-print-directory test-arm64 test-windows

programs: all $(UNIT_TESTS)

other-compiler:
	+@$(SUBMAKE) $(WITH_CLANG) $(BUILD)/clang/animd

unit-tests:
	@PATH='$(abspath $(BUILD))':$$PATH; failed=; \
	for program in $(UNIT_TESTS); do $$program || failed="$$failed $$program"; done; \
	[ -z "$$failed" ] || { echo "FAILED:$$failed" >&2; exit 1; }

system-tests:
	ANIMD=$(abspath $(BUILD)/animd) ANIMD_OTHER_COMPILER=$(OTHER_COMPILER) \
	    $(PYTHON) -m pytest -m "$(MARKERS)" -n $(JOBS) --dist loadfile $(PYTEST_FLAGS)

# Linters. All of them run, whichever fail.

CODE_FOLDERS = $(wildcard src include scripts protocol clients tests tools examples packaging ports)
files_named  = $(sort $(shell find $(CODE_FOLDERS) -name node_modules -prune -o -name '$(1)' -print))
PURE_FOLDERS = base math level mover pose rig retarget graph physics hair character world history \
               hits step save rollback
LOAD_FOLDERS = io model gltf pack asset derive wire compiled playback script load
STRICT       = WERROR=1 CFLAGS=-O2

format:
	@tools/setup.sh viewer lint
	+@$(SUBMAKE) format-js
	@clang-format -i $(call files_named,*.[ch])

lint:
	@tools/setup.sh build viewer test lint
	+@$(SUBMAKE) --keep-going --output-sync=line \
	    lint-format lint-includes lint-protocol lint-lua lint-python lint-js lint-shell lint-gcc lint-clang

lint-format:
	@clang-format --dry-run --Werror $(call files_named,*.[ch])

lint-includes:
	@$(PYTHON) tools/check_includes.py

lint-lua:
	@luacheck --quiet $(call files_named,*.lua)
	@tools/check_lua_types.sh $(BUILD)

lint-python:
	@$(PYTHON) -m flake8 $(call files_named,*.py)
	@$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy \
	    $(filter-out tests/%,$(call files_named,*.py)) $(wildcard tests/bench/*.py)

lint-shell:
	@shellcheck .ci/run packaging/animd.bash $(call files_named,*.sh)

# With WERROR, as in CI, the tests' builds have had no warnings, and so need not be repeated.
lint-gcc:
	+@$(SUBMAKE) --silent $(if $(WERROR),,BUILD=$(BUILD)/lint-gcc) CC=gcc $(STRICT) strict-objects

lint-clang:
	+@$(SUBMAKE) --silent BUILD=$(BUILD)/$(if $(WERROR),clang,lint-clang) CC=clang $(STRICT) \
	    strict-objects tidy

strict-objects: $(OBJECTS) $(BUILD)/src/cli/main.o $(UNIT_TESTS:=.o)
	@$(PYTHON) tools/check_symbols.py $(filter $(PURE_FOLDERS:%=$(BUILD)/src/%/%),$(OBJECTS)) \
	    $(BUILD)/input_table.o \
	    --loading $(filter $(LOAD_FOLDERS:%=$(BUILD)/src/%/%),$(OBJECTS))

# One stamp for each object, so that clang-tidy looks again only at what was compiled again.
# A wide file is the same text for every kernel set, so one file is enough to reach each back end.
TIDIED = $(filter-out %.sse2.o %.avx2.o %.avx512.o,$(filter $(BUILD)/src/%,$(OBJECTS))) \
         $(filter $(BUILD)/src/wire/%.sse2.o $(BUILD)/src/wire/%.avx2.o %/step_wide.avx512.o,$(OBJECTS))
tidy: $(patsubst %.o,%.tidy,$(TIDIED) $(BUILD)/src/cli/main.o)

# The analyzer's usual depth takes four times as long.
TIDY_FLAGS = $(LANGUAGE) -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=10000

# The stem of a wide object ends in its kernel set.
$(BUILD)/%.tidy: $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $(basename $*).c -- $(TIDY_FLAGS) \
	    $(filter-out -fno-tree-%,$(WIDE_FLAGS_$(subst .,,$(suffix $*))))
	@touch $@
