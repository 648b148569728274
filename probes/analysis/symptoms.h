/* The patterns in a timeline that chance does not explain. Each is zeroed where it is absent. */
#ifndef LAGBENCH_PROBES_ANALYSIS_SYMPTOMS_H
#define LAGBENCH_PROBES_ANALYSIS_SYMPTOMS_H

#include "probes/analysis/surges.h"

#define USUAL_BEACON_NS (102400 * NS_PER_US)

enum { MOST_BEACONS_APART = 10 };

struct symptoms {
    int64_t median_ns;
    struct beacon_batches {
        int beacons; /* from one batch to the next */
        int64_t beacon_ns;
        size_t in_step, intervals;
        double mean_size;
    } batches;
    struct surges surges;
    struct slow_first {
        size_t slow, starts;
        int64_t delay_ns;
    } first;
    struct queue_buildup {
        int64_t at_ns, length_ns, from_ns, to_ns;
    } queue;
    /* Counted in any case. */
    struct loss_runs {
        bool bursty, likely_bursty;
        size_t lost, runs, longest, packets;
    } loss;
};

struct symptoms symptoms_find(const struct timeline *timeline, int64_t beacon_ns);

/* Of the samples that were lost, or with `flags` only of those that were lost there. */
struct loss_runs loss_runs_find(const struct timeline *timeline, unsigned flags);

#endif
