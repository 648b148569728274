#include "probes/measure/flow_timing.h"

#include <math.h>

#define BURST_NS NS_PER_MS /* packets sent closer together are one message */

struct flow_timing flow_timing_start(int64_t tic_period_ns, bool times_sends)
{
    return (struct flow_timing){ .last_arrival_ns = TIME_UNKNOWN,
                                 .last_delay_ns = TIME_UNKNOWN,
                                 .pattern.tic_period_ns = tic_period_ns,
                                 .times_sends = times_sends };
}

static void note_jitter(struct flow_timing *timing, int64_t delay_ns)
{
    if (timing->last_delay_ns != TIME_UNKNOWN) {
        timing->jitter_ns +=
            (fabs((double)(delay_ns - timing->last_delay_ns)) - timing->jitter_ns) / 16;
        timing->totals.jitter_sum_ns += timing->jitter_ns;
        timing->totals.jitter_samples++;
    }
    timing->last_delay_ns = delay_ns;
}

static void note_send_interval(struct flow_timing *timing, struct flow_arrival arrival)
{
    if (arrival.delay_ns == TIME_UNKNOWN || timing->last_delay_ns == TIME_UNKNOWN)
        return;
    int64_t interval_ns =
        arrival.at_ns - arrival.delay_ns - (timing->last_arrival_ns - timing->last_delay_ns);
    if (interval_ns >= BURST_NS)
        histogram_add(&timing->send_intervals, interval_ns);
}

void flow_timing_take(struct flow_timing *timing, struct arrival_block *block)
{
    struct flow_arrival arrivals[BLOCK_ARRIVALS];
    int64_t delays_ns[BLOCK_ARRIVALS], gaps_ns[BLOCK_ARRIVALS];
    size_t count = arrival_block_read(block, arrivals), delays = 0, gaps = 0;
    if (!count)
        return;
    arrival_block_clear(block);
    for (size_t i = 0; i < count; i++) {
        if (timing->times_sends)
            note_send_interval(timing, arrivals[i]);
        if (arrivals[i].delay_ns != TIME_UNKNOWN)
            note_jitter(timing, delays_ns[delays++] = arrivals[i].delay_ns);
        if (timing->last_arrival_ns != TIME_UNKNOWN)
            gaps_ns[gaps++] = arrivals[i].at_ns - timing->last_arrival_ns;
        timing->last_arrival_ns = arrivals[i].at_ns;
    }
    histogram_add_each(&timing->totals.delay, delays_ns, delays);
    histogram_add_each(&timing->totals.gap, gaps_ns, gaps);
    pattern_add(&timing->pattern, arrivals, count);
}

void flow_timing_release(struct flow_timing *timing)
{
    timing_totals_release(&timing->totals);
    pattern_release(&timing->pattern);
    histogram_release(&timing->send_intervals);
}
