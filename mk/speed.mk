# A packet crosses many small files on its way, so gcc optimises those together when it links the
# program. The rest stay out of it, and so do the tests, which keeps a rebuild quick.

HOT_SOURCES := $(addprefix bench/core/,events.c packet.c frame.c address.c) \
	$(wildcard bench/network/*.c bench/media/wifi/*.c) \
	bench/run/experiment.c bench/drivers/simulation/simulation.c \
	$(addprefix probes/measure/,recorder.c arrival_stats.c arrival_block.c arrival_pattern.c digest.c \
		flow.c flow_timing.c histogram.c peer_traffic.c starvation.c)

# Most of those functions have a few callers and a rare branch or two, which puts them just over
# gcc's limit for inlining. Vectors only slow down loops over a few causes or timers.
HOT_FLAGS := -O3 -fno-tree-vectorize --param max-inline-insns-auto=120 \
	--param max-inline-insns-single=400 --param inline-unit-growth=200

# A captured packet does the same, on its way through `analyze`.
HOT_SOURCES += $(addprefix bench/script/,lua_dissector.c protocol_finder.c) \
	$(addprefix probes/analyze/captures/,pcap_file.c pcapng.c capture_analysis.c link_layer.c \
		udp_flows.c stream.c) \
	$(addprefix probes/analyze/,dissectors/wire_tics.c diagnoses/analysis.c)

ifeq ($(SANITIZE)$(findstring clang,$(shell $(CC) --version 2>/dev/null)),)
HOT_OBJECTS := $(HOT_SOURCES:%.c=$(BUILD)/obj/%.o)
$(HOT_OBJECTS): mk/speed.mk
$(HOT_OBJECTS): private COMPILE += -flto -ffat-lto-objects $(if $(filter -O2,$(CFLAGS)),$(HOT_FLAGS))
$(BUILD)/lagbench: private LINK += -flto -flto-partition=one -ffp-contract=off
$(BUILD)/tests/%: private LINK += -fno-lto
endif
