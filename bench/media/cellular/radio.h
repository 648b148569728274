/* The states of one phone's radio. Timeouts are worked out when a packet comes, not by timers. */
#ifndef LAGBENCH_MEDIA_CELLULAR_RADIO_H
#define LAGBENCH_MEDIA_CELLULAR_RADIO_H

#include "bench/media/cellular/settings.h"

struct radio {
    enum radio_state state; /* awake from the moment that a promotion starts */
    int64_t quiet_since_ns;
    int64_t ready_ns;     /* nothing is sent before this */
    int64_t promotion_ns; /* the part of the wait for `ready_ns` that the phone cannot cut short */
    uint64_t promotions;
};

/*
 * A packet has come, and `queued_bytes` now wait in its direction. `was_quiet` says that nothing
 * waited in either. True if the state or `ready_ns` changed.
 */
bool radio_demand(struct radio *radio, const struct cellular_settings *values, int64_t now_ns,
                  enum direction direction, int64_t queued_bytes, bool was_quiet);

/* How long 3G's shared channel takes over a packet. */
int64_t radio_shared_time_ns(enum direction direction, int64_t bytes);

#endif
