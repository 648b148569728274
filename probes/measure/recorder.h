/* Hands every record of a run, or of a capture, to the probes that measure it. */
#ifndef LAGBENCH_PROBES_MEASURE_RECORDER_H
#define LAGBENCH_PROBES_MEASURE_RECORDER_H

#include <jansson.h>

#include "bench/core/record.h"
#include "probes/measure/stream_order.h"

enum { RESULT_FORMAT = 1 };

/* What the probes found: result.json, and series.json with what the plots need. */
struct findings {
    json_t *result;
    json_t *series;
};

/* The first member of a probe's own struct. Any callback but `destroy` may be NULL. */
struct probe {
    /* Once per receiver. `first` marks one record of each datagram that a peer sent. */
    void (*sent)(struct probe *probe, const struct packet_record *record, bool first);
    void (*fate)(struct probe *probe, const struct packet_record *record);
    /* For TCP, this stands for the fate of a delivered `segment`, which comes first. */
    void (*readable)(struct probe *probe, const struct readable_bytes *arrival);
    /* Once per data frame on a radio, however many listen; its packet was sent at `sent_ns`. */
    void (*aired)(struct probe *probe, int64_t sent_ns);
    void (*game)(struct probe *probe, const struct game_record *record);
    void (*medium)(struct probe *probe, const struct medium_record *record);
    /* Adds its keys. Probes finish in the order they were added. */
    void (*finish)(struct probe *probe, int64_t end_ns, struct findings *findings);
    void (*destroy)(struct probe *probe);
};

struct recorder_setup {
    uint32_t peer_count;   /* listed in `peers`; records may name higher numbers, as in a capture */
    int64_t start_ns;      /* 0, but for a window of a run */
    int64_t warm_up_ns;    /* stalls that end by then are not among the longest */
    int64_t tic_period_ns; /* 0 if unknown */
    bool real_programs;    /* payloads join the digest; goodput is over a flow's active time */
    bool every_peer_plays; /* each is a program that was started, though a host may only serve */
    bool rate_assumed;     /* nobody gave `tic_period_ns`, so it holds only if tics are seen */
    bool open_loop;        /* no peer will run a tic, so no packet is kept to explain a stall */
    bool plots;            /* keep series.json's data too */
    bool packs_flows;      /* see flow_figures.h */
    const char *const *medium_names; /* ends with NULL; given to have stalls put down to media */
};

struct recorder;

/* With the standard probes, which fill `digest`, `traffic`, `flows`, `game` and `peers`. */
struct recorder *recorder_new(const struct recorder_setup *setup);
void recorder_free(struct recorder *recorder);
const struct recorder_setup *recorder_setup(const struct recorder *recorder);

struct explained_stall;
typedef void stall_watcher(void *context, const struct explained_stall *stall);
/* Has one watcher told of each stall, and its cause, as it ends. */
void recorder_watch_stalls(struct recorder *recorder, stall_watcher *watcher, void *context);

/* For a packet that reached a peer which had run `late_ns` ahead. It needs only ends and time. */
void recorder_late(struct recorder *recorder, const struct packet_record *record, int64_t late_ns);

/* Takes over the probe, whose callbacks stay as they are from then on. */
void recorder_add(struct recorder *recorder, struct probe *probe);

/* Each flow's fates, and each peer's game records, must come in time order. */
void recorder_sent(struct recorder *recorder, const struct packet_record *record, bool first);
void recorder_fate(struct recorder *recorder, const struct packet_record *record);
/* Only to pass on another recorder's: each finds them in the segments that it is given. */
void recorder_readable(struct recorder *recorder, const struct readable_bytes *arrival);
void recorder_aired(struct recorder *recorder, int64_t sent_ns);
void recorder_game(struct recorder *recorder, const struct game_record *record);
void recorder_medium(struct recorder *recorder, const struct medium_record *record);

/* Once. Both objects of `findings` exist already, and are the caller's. */
void recorder_finish(struct recorder *recorder, int64_t end_ns, struct findings *findings);

#endif
