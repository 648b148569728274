# make            build build/lagbench; never installs anything
# make demo       install missing packages, build, and compare topologies on four networks
# make test       install missing packages, build, and test (SANITIZE=1: under ASan and UBSan)
# make test-games the same, for the tests that need large games and runtimes
# make lint       formatting and static checks

VERSION := 1.1.0
BUILD ?= $(if $(SANITIZE),build/sanitize,build)
PYTHON ?= python3
JOBS ?= $(shell nproc)
# For targets that install packages first, and so must ask pkg-config again.
REMAKE = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))

LINKED_PACKAGES := lua5.4 jansson zlib
# These are loaded when a command needs them, by the names that linking would have recorded.
LOADED_PACKAGES := libnl-route-3.0 libpcap slirp libmicrohttpd
PACKAGES := $(LINKED_PACKAGES) $(LOADED_PACKAGES)
soname = '"$(shell objdump -p "$$(pkg-config --variable=libdir $(1) 2>&1)/$(2).so" \
	2>/dev/null | sed -n 's/^ *SONAME *//p')"'
SONAMES := -DNL_ROUTE_SONAME=$(call soname,libnl-route-3.0,libnl-route-3) \
	-DPCAP_SONAME=$(call soname,libpcap,libpcap) -DSLIRP_SONAME=$(call soname,slirp,libslirp) \
	-DMICROHTTPD_SONAME=$(call soname,libmicrohttpd,libmicrohttpd)
PACKAGE_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
LIBRARIES := $(shell pkg-config --libs $(LINKED_PACKAGES) 2>/dev/null) -lm -ldl

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined \
	-fno-sanitize-recover=all -fno-omit-frame-pointer)
# No fused multiply-add: digests must not depend on the compiler.
LANGUAGE := -std=c11 -D_GNU_SOURCE -DLAGBENCH_VERSION='"$(VERSION)"' -ffp-contract=off -I. \
	$(SONAMES) $(PACKAGE_FLAGS)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

# A folder named library is a library of its own, loaded into peers.
SOURCES := $(sort $(shell find bench probes reports -name '*.c' -not -path '*/library/*'))
EMBEDDED := $(sort $(wildcard scenarios/*.lua probes/analyze/dissectors/*.lua reports/assets/* \
	bench/ui/assets/*))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/embedded_files.o
CLI_OBJECTS := $(filter $(BUILD)/obj/bench/cli/%,$(OBJECTS))
ARCHIVE := $(BUILD)/liblagbench.a

.PHONY: all demo clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/lagbench

$(BUILD)/lagbench: $(CLI_OBJECTS) $(ARCHIVE)
	$(LINK) -o $@ $^ $(LIBRARIES)

$(ARCHIVE): $(filter-out $(CLI_OBJECTS),$(OBJECTS)) $(BUILD)/sources.txt
	@rm -f $@
	@$(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/obj/%.o: %.c $(BUILD)/flags.txt
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/obj/embedded_files.o: $(EMBEDDED) scripts/embed $(BUILD)/sources.txt $(BUILD)/flags.txt
	@mkdir -p $(@D)
	@scripts/embed $(EMBEDDED) > $(BUILD)/embedded_files.c
	@$(COMPILE) -c -o $@ $(BUILD)/embedded_files.c

# Rewrites the target only when its text changes, so that what depends on it is rebuilt then.
remember = @mkdir -p $(@D); echo '$(1)' | cmp -s - $@ || echo '$(1)' > $@

$(BUILD)/flags.txt: FORCE
	@pkg-config --exists --print-errors $(PACKAGES) || { \
		echo "Missing libraries (of: $(PACKAGES)). scripts/deps installs them." >&2; exit 1; }
	$(call remember,$(subst ',,$(filter-out -Werror,$(COMPILE))))

$(BUILD)/sources.txt: FORCE
	$(call remember,$(SOURCES) $(EMBEDDED))

demo:
	@scripts/deps --quiet build
	+@scripts/quietly "Building lagbench" $(REMAKE) all
	@$(BUILD)/lagbench compare wifi-ap wifi-broadcast-batching bluetooth-surge 3g \
		--topology p2p,p2p-broadcast,server-wait,server-repeat --seeds 5 \
		--out $(BUILD)/demo --force

clean:
	rm -rf build

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
