/* What the times of one flow's arrivals show: its delays, gaps, jitter and pattern. */
#ifndef LAGBENCH_PROBES_MEASURE_FLOW_TIMING_H
#define LAGBENCH_PROBES_MEASURE_FLOW_TIMING_H

#include "probes/measure/arrival_totals.h"

struct flow_timing {
    struct timing_totals totals; /* but for `pattern`, which is `pattern.counts` until the end */
    int64_t last_arrival_ns, last_delay_ns; /* TIME_UNKNOWN before the first */
    double jitter_ns;
    struct arrival_pattern pattern;
    bool times_sends;
    struct histogram send_intervals;
};

/* `tic_period_ns` is 0 if unknown. */
struct flow_timing flow_timing_start(int64_t tic_period_ns, bool times_sends);
/* Empties the block. */
void flow_timing_take(struct flow_timing *timing, struct arrival_block *block);
void flow_timing_release(struct flow_timing *timing);

#endif
