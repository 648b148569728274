# make fuzz                      a short run of every libFuzzer target, the same each time
# make fuzz FUZZ_SECONDS=60      that long for each, going on from what earlier such runs found
# make fuzz FUZZ_TARGETS=netem   only those

FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_BUILD := build/fuzz
FUZZ_CORPUS := $(FUZZ_BUILD)/$(if $(FUZZ_SECONDS),corpus,short)
FUZZ_LENGTH := $(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-seed=1 -runs=3000)

.PHONY: fuzz

fuzz:
	@scripts/deps build fuzz
	+@$(REMAKE) CC=clang SANITIZE=1 BUILD=$(FUZZ_BUILD) \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,float-cast-overflow' \
		$(FUZZ_TARGETS:%=$(FUZZ_BUILD)/fuzz_%)
	@rm -rf $(FUZZ_BUILD)/short
	@$(PYTHON) tests/fuzz/seeds.py $(FUZZ_CORPUS)
	@for target in $(FUZZ_TARGETS); do \
		log=$(FUZZ_BUILD)/$$target.log; \
		mkdir -p $(FUZZ_CORPUS)/$$target; \
		$(FUZZ_BUILD)/fuzz_$$target $(FUZZ_LENGTH) -max_len=8192 -timeout=20 \
			-artifact_prefix=$(FUZZ_BUILD)/$$target- $(FUZZ_CORPUS)/$$target > $$log 2>&1 || \
			{ grep -v '^#[0-9]' $$log | tail -n 60; exit 1; }; \
		echo "fuzz $$target: $$(tail -n 1 $$log)"; \
	done

$(FUZZ_BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/%.o $(ARCHIVE)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)
