/* netem's option string, as `tc qdisc add dev eth0 root netem ...` takes it. */
#ifndef LAGBENCH_MEDIA_LINK_NETEM_H
#define LAGBENCH_MEDIA_LINK_NETEM_H

#include "bench/media/link/settings.h"

enum netem_option {
    NETEM_DELAY,
    NETEM_DISTRIBUTION,
    NETEM_LOSS,
    NETEM_ECN,
    NETEM_DUPLICATE,
    NETEM_CORRUPT,
    NETEM_REORDER,
    NETEM_GAP,
    NETEM_RATE,
    NETEM_SLOT,
    NETEM_LIMIT,
    NETEM_SEED,
    NETEM_OPTION_COUNT
};

struct netem {
    bool gives[NETEM_OPTION_COUNT];
    struct impairments impairments;
    int64_t limit;    /* packets inside, delayed ones included */
    int64_t rate_bps; /* 0: none */
    struct framing framing;
    uint64_t seed;

    /* For warnings. */
    bool bare_time, rate_in_bytes, duplicate_correlation_ignored;
};

/* Pure: takes any text. Errors name the word at fault. */
bool netem_parse(const char *text, struct netem *netem, struct error *error);

/* Warns wherever netem's meaning is not what people expect. */
void netem_warn(const struct netem *netem, struct warnings *warnings);

static inline bool netem_jitter_reorders(const struct netem *netem)
{
    return netem->impairments.delay.jitter_ns && !netem->rate_bps;
}

#endif
