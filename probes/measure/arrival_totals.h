/* The sums that one flow and the whole of the traffic share, and the figures that they give. */
#ifndef LAGBENCH_PROBES_MEASURE_ARRIVAL_TOTALS_H
#define LAGBENCH_PROBES_MEASURE_ARRIVAL_TOTALS_H

#include "probes/measure/flow_figures.h"

/* Starts zeroed. Free `drops`. */
struct packet_totals {
    uint64_t sent, delivered;
    uint64_t air_frames;
    uint64_t payload_bytes; /* delivered, less duplicates */
    uint64_t with_causes;
    double cause_ns[CAUSE_COUNT];
    uint64_t in_flight, duplicated, corrupted;
    uint64_t segments, retransmissions; /* of TCP */
    struct reason_sums *drops;          /* by fate */
};

/* Starts zeroed. */
struct timing_totals {
    double jitter_sum_ns; /* of RFC 3550's running estimate */
    uint64_t jitter_samples;
    struct histogram delay, gap;
    struct pattern_counts pattern;
};

/* Leaves out `air_frames`, in which the flows of a broadcast overlap. */
void packet_totals_merge(struct packet_totals *into, const struct packet_totals *from);
void timing_totals_merge(struct timing_totals *into, const struct timing_totals *from);
void timing_totals_release(struct timing_totals *totals);

/* Each may be NaN. */
struct arrival_rates {
    double datagrams; /* a broadcast is one */
    double clock_ticks;
    double seconds;
    double batch_period_ns;
};

/* These fill in their parts of the figures. The packets come before the starvation. */
void packet_totals_describe(const struct packet_totals *totals, struct arrival_rates rates,
                            struct flow_figures *figures);
void timing_totals_describe(const struct timing_totals *totals, struct arrival_rates rates,
                            struct flow_figures *figures);

#endif
