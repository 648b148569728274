/* How long each peer played and stalled, and how fast it ran. docs/stalls.md gives the rules. */
#ifndef LAGBENCH_PROBES_MEASURE_PLAY_TIME_H
#define LAGBENCH_PROBES_MEASURE_PLAY_TIME_H

#include "probes/measure/histogram.h"
#include "probes/measure/play_clock.h"
#include "probes/measure/recorder.h"

/* Starts zeroed. */
struct play_time {
    struct play_clock clock;
    uint32_t match; /* from 0, and shared with the peers that play the same one */
    bool playing;   /* it means to run tics, since `joined_ns` */
    int64_t joined_ns, first_tic_ns, last_tic_ns, left_ns;
    struct play_clock hash_clock; /* follows the matches of a peer that reports only hashes */
    uint32_t earlier_match, earlier_top_tic; /* the one before `match`, if it played one */
    const char *last_report; /* "start", "pause" or "end", if it has not played since */
    int64_t last_report_ns;

    /* Within the window. */
    uint64_t tics;
    int64_t measured_ns, stalled_ns;
    struct histogram stalls;
    uint64_t gained; /* tics in `rate_ns` */
    int64_t rate_ns;

    /* Long waits after a match's last tic. Only the end of the run shows if they were stalls. */
    struct play_span *trailing;
    size_t trailing_count, trailing_capacity;
    int64_t final_stall_ns; /* after its very last tic */
};

/* Takes each record of the peer. `newest_match` is the highest that any peer has reached. */
void play_time_note(struct play_time *time, const struct recorder_setup *setup,
                    const struct game_record *record, uint32_t *newest_match);
/* The match that a GAME_HASH belongs to. */
uint32_t play_time_place_hash(struct play_time *time, const struct game_record *record,
                              uint32_t *newest_match);
/* Ends it for all `count` peers, from 1. `result` has the run's `flows` and `peers`, if any. */
void play_time_finish(struct play_time *times, size_t count, const struct recorder_setup *setup,
                      int64_t end_ns, const json_t *result);
/* Tics a second; NaN if it did not play. */
double play_time_rate(const struct play_time *time);
void play_time_release(struct play_time *time);

#endif
