/* What a network did to a steady run of packets: the one form that diagnosis and fitting read. */
#ifndef LAGBENCH_PROBES_ANALYZE_DIAGNOSES_TIMELINE_H
#define LAGBENCH_PROBES_ANALYZE_DIAGNOSES_TIMELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bench/core/time.h"
#include "probes/analyze/diagnoses/times.h"

#define DELAY_LOST INT64_C(-1)
#define LONGEST_DELAY_NS (3600 * NS_PER_S)
#define LATEST_TIME_NS (NS_PER_S * 3600 * 24 * 3650) /* from the start of a file */

enum { TIMELINE_NAME_BYTES = 128 };

enum sample_flag {
    SAMPLE_AFTER_IDLE = 1, /* the first of a run */
    SAMPLE_LOST_UPSTREAM = 2,
    SAMPLE_LOST_DOWNSTREAM = 4,
    SAMPLE_EARLY = 8,    /* numbered before the first line of its run */
    SAMPLE_ABSENT = 16,  /* and never mentioned, so not a probe at all */
    SAMPLE_NEW_RUN = 32, /* it starts a separate run, or follows a cut in the log */
    SAMPLE_COARSE = 64,  /* stamped in whole seconds */
};

struct sample {
    int64_t sent_ns;
    int64_t delay_ns;    /* or DELAY_LOST */
    int64_t upstream_ns; /* the outward part plus the clocks' offset; or TIME_UNKNOWN */
    uint32_t duplicates;
    uint16_t sequence;
    uint8_t flags;
};

enum timeline_kind {
    TIMELINE_ROUND_TRIPS,
    TIMELINE_STREAM, /* one-sided: a delay is how far behind its sender's rhythm a packet came */
    TIMELINE_TRACE,  /* a delay is the wait for the next opportunity */
};

struct timeline {
    enum timeline_kind kind;
    char name[TIMELINE_NAME_BYTES];
    struct sample *samples; /* in the order sent */
    size_t count;
    int64_t interval_ns;
    bool has_clock;
    int64_t clock_ns; /* what the time of day was at 0, give or take whole minutes */
    bool shows_loss;
    bool outgoing; /* it left a private network, so was probably captured before crossing any */
    bool steady;   /* otherwise its delays may be the sender's own doing */
    bool is_tcp, from_client; /* the latter only of TCP, going by the ports */
    bool judged_by_tics;      /* so only its patterns count against the network */
    bool erratic; /* its sender's pace changes so much that even a long wait says nothing */
};

static inline bool sample_lost(const struct sample *sample)
{
    return sample->delay_ns < 0;
}

static inline int64_t sample_arrival_ns(const struct sample *sample)
{
    return sample->sent_ns + sample->delay_ns;
}

static inline int64_t timeline_span_ns(const struct timeline *timeline)
{
    const struct sample *samples = timeline->samples;
    return timeline->count ? samples[timeline->count - 1].sent_ns - samples[0].sent_ns : 0;
}

/* The part of the timeline from sample `from` to the end of its run. It shares the samples. */
struct timeline timeline_run(const struct timeline *timeline, size_t from);

/* Both sorted, and without the lost. */
struct times timeline_delays(const struct timeline *timeline);
struct times timeline_arrivals(const struct timeline *timeline);

/*
 * How unlikely `hits` or more in `trials` are, if each has that chance: minus the natural log of
 * the Chernoff bound. 0 if they are no more than expected.
 */
double surprise(double hits, double trials, double chance);

#endif
