/*
 * How one flow's arrivals fall into tics and batches. Both need the flow's usual phase and mean
 * gap, so arrivals are judged a block at a time, against all that has been seen by then.
 */
#ifndef LAGBENCH_PROBES_MEASURE_ARRIVAL_PATTERN_H
#define LAGBENCH_PROBES_MEASURE_ARRIVAL_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

#include "bench/core/time.h"
#include "probes/measure/arrival_block.h"
#include "probes/measure/histogram.h"

enum {
    PER_TIC_CLASSES = 4, /* 0, 1, 2, 3 or more */
    BATCH_CLASSES = 4,   /* of at least 2, 3, 5 and 9 arrivals */
};

struct pattern_counts {
    uint64_t tics_with[PER_TIC_CLASSES];
    uint64_t batches;
    uint64_t batched; /* arrivals in them */
    uint64_t largest_batch;
};

/* Starts zeroed but for `tic_period_ns`, which is 0 if unknown. */
struct arrival_pattern {
    int64_t tic_period_ns;
    struct pattern_counts counts;

    uint64_t judged;
    int64_t first_ns;
    struct flow_arrival last;

    double phase_x, phase_y; /* the sum of the arrivals' phases, as unit vectors */
    int64_t window_end_ns;
    uint64_t in_window;

    int64_t mean_gap_ns;
    int64_t batch_start_ns;
    int64_t batch_end_ns; /* of the one before */
    int64_t run_start_ns; /* of the batches that have followed each other closely */
    uint64_t in_batch;
    bool after_silence; /* the batch began by ending one */
    bool released;      /* and its first packet had been held */
    int64_t least_delay_ns;
    /* Of each class of batch, then of releases of packets that were held. NULL before either. */
    struct recurrence *recurrences;
};

/* Judges the next block, of at least one arrival. */
void pattern_add(struct arrival_pattern *pattern, const struct flow_arrival *arrivals,
                 size_t count);
/* Completes `counts`. Whole tics between the last arrival and `expected_until_ns` were empty. */
void pattern_finish(struct arrival_pattern *pattern, int64_t expected_until_ns);
/* After that: how often batches recur, or NaN if they do not do so regularly. */
double pattern_period_ns(const struct arrival_pattern *pattern);
void pattern_release(struct arrival_pattern *pattern);

#endif
