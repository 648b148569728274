# Unit tests (cmocka), the programs that end-to-end tests run as peers, and the linters.

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
TEST_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/programs/*.c))

.PHONY: test test-games test-build lint format

test:
	@scripts/deps build test
	+@$(REMAKE) test-build
	@LAGBENCH_BUILD=$(BUILD) $(PYTHON) tests/run.py $(ONLY)

test-games:
	@scripts/deps build test games package
	+@$(REMAKE) test-build
	@LAGBENCH_BUILD=$(BUILD) $(PYTHON) tests/run.py --games $(ONLY)

test-build: all $(UNIT_TESTS) $(TEST_PROGRAMS)

$(BUILD)/tests/support.a: $(UNIT_SUPPORT)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/unit/%_test.o $(BUILD)/tests/support.a $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LIBRARIES) $(shell pkg-config --libs cmocka)

# These stand for users' programs: no sanitizers, and none of lagbench's code.
# One that needs a library adds it: $(BUILD)/programs/NAME: PROGRAM_LIBRARIES = -lenet
$(BUILD)/programs/%: tests/programs/%.c
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -O2 -g -pthread -o $@ $< $(PROGRAM_LIBRARIES) -lm

lint:
	@scripts/lint $(FILES) -- $(LANGUAGE)

format:
	@git ls-files -co --exclude-standard '*.c' '*.h' | xargs clang-format -i
