/* Traces a stall back from the packet that ended it. docs/stalls.md gives the rules. */
#ifndef LAGBENCH_PROBES_MEASURE_STALL_TRACING_H
#define LAGBENCH_PROBES_MEASURE_STALL_TRACING_H

#include "probes/measure/cause_names.h"
#include "probes/measure/deliveries.h"
#include "probes/measure/evidence.h"
#include "probes/measure/incidents.h"
#include "probes/measure/stream_order.h"

enum { RECENT_STALLS = 4 };

/* An interval between two executed tics that was too long. */
struct stall {
    int64_t from_ns, to_ns;
    struct delivery awaited; /* `from` is 0 if the peer had all that it needed */
};

struct peer_history {
    bool started; /* it has run a tic */
    bool playing; /* or means to, since `last_tic_ns` */
    bool left;
    uint32_t last_tic;
    int64_t first_tic_ns, last_tic_ns;
    int64_t last_tick_ns, last_late_tick_ns; /* 0 for never */
    int64_t tick_late_by_ns;
    size_t stall_count;
    struct stall stalls[RECENT_STALLS];
};

struct game_history {
    int64_t period_ns;
    struct recent_deliveries *deliveries;
    bool packets_hold_tics; /* and say which */
    int64_t last_drift_ns;  /* when some peer's clock last ran fast or slow; 0 for never */
    bool has_tics;          /* until then, packets that hold none are of no interest */
    bool has_clocks;        /* peers report their ticks, as only reference peers do */
    struct root_causes roots;
    bool has_segments;
    uint64_t segment_id; /* the last TCP segment to arrive, and its delay as traced */
    int64_t segment_cause_ns[CAUSE_COUNT];
    struct evidence evidence;   /* only without clocks */
    struct incidents incidents; /* only with them */
    struct peer_history *peers; /* by number */
    size_t peer_capacity;
};

void history_add_send(struct game_history *history, const struct packet_record *record);
/* Its `cause_ns` is known. */
void history_add_fate(struct game_history *history, const struct packet_record *record);
void history_add_readable(struct game_history *history, const struct readable_bytes *arrival);
void history_release(struct game_history *history);

/* The packet that ended the peer's stall, as it runs `tic`. NULL if it was waiting for none. */
const struct delivery *blame_find_awaited(const struct game_history *history, uint32_t peer,
                                          uint32_t tic);
struct blame blame_stall(const struct game_history *history, uint32_t peer,
                         const struct stall *stall);

#endif
