/* Why the game stalled: adds `stall_causes` to `game` and each peer, and `game.worst_stalls`. */
#ifndef LAGBENCH_PROBES_MEASURE_STALL_CAUSES_H
#define LAGBENCH_PROBES_MEASURE_STALL_CAUSES_H

#include "probes/measure/recorder.h"

/* Goes after the game's statistics, whose keys it adds to. */
struct probe *stall_causes_new(const struct recorder_setup *setup);
void stall_causes_watch(struct probe *probe, stall_watcher *watcher, void *context);
void stall_causes_note_lateness(struct probe *probe, const struct packet_record *record,
                                int64_t late_ns);

#endif
