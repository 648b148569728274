/*
 * A link's state. A packet's way through it:
 *
 *   its sender's line     rate, trace or up_rate; from the bridge, its receiver's inward line
 *   a broadcast is copied for each receiver here
 *   the pair's line       if the pair has a rate or trace of its own
 *   its receiver's line   down_rate or down_trace
 *   its path              duplication, loss, corruption, hold, delay, slot
 */
#ifndef LAGBENCH_MEDIA_LINK_STATE_H
#define LAGBENCH_MEDIA_LINK_STATE_H

#include "bench/media/link/line.h"
#include "bench/media/link/parsed.h"
#include "bench/media/link/shaper.h"

struct link_member {
    struct line up, inward, down;
    struct shaper up_shaper, inward_shaper;
};

struct pair_line {
    struct pair_line *next;
    struct setting_scope pair;
    struct line line;
};

struct link {
    struct link_member *members;
    uint32_t member_count; /* that have been started */
    struct pair_line *first_pair_line;
    struct hash_map pair_lines, paths; /* by sender and receiver */
    struct parsed parsed;
    const struct filter *filter;
    uint64_t generation; /* counts changes of settings */
    int64_t replay_start_ns;
};

static inline uint64_t pair_key(uint32_t from, uint32_t to)
{
    return (uint64_t)from << 16 | to;
}

#endif
