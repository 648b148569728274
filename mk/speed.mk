# A packet crosses many small files on its way, so gcc optimises those together when it links the
# program. The rest stay out of it, and so do the tests, which keeps a rebuild quick.

HOT_SOURCES := $(addprefix bench/core/,events.c packet.c frame.c address.c) \
	$(wildcard bench/network/*.c bench/media/wifi/*.c) \
	bench/run/experiment.c bench/drivers/simulation/simulation.c \
	$(addprefix probes/measure/,recorder.c arrival_stats.c arrival_block.c arrival_pattern.c flow.c \
		flow_timing.c histogram.c peer_traffic.c starvation.c)

ifeq ($(SANITIZE)$(findstring clang,$(shell $(CC) --version 2>/dev/null)),)
HOT_OBJECTS := $(HOT_SOURCES:%.c=$(BUILD)/obj/%.o)
$(HOT_OBJECTS): mk/speed.mk
$(HOT_OBJECTS): private COMPILE += -flto -ffat-lto-objects $(if $(filter -O2,$(CFLAGS)),-O3)
$(BUILD)/lagbench: private LINK += -flto -flto-partition=one -ffp-contract=off
$(BUILD)/tests/%: private LINK += -fno-lto
endif
