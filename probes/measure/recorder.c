#include "probes/measure/recorder.h"

#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/measure/arrival_stats.h"
#include "probes/measure/digest.h"
#include "probes/measure/figure_series.h"
#include "probes/measure/game_stats.h"
#include "probes/measure/rejoins.h"
#include "probes/measure/series.h"
#include "probes/measure/stall_causes.h"
#include "probes/measure/view_stats.h"

/* In the order in which they finish. One that a run does not need returns NULL. */
static struct probe *(*const standard_probes[])(const struct recorder_setup *setup) = {
    digest_new,     arrival_stats_new, game_stats_new, rejoins_new,
    view_stats_new, stall_causes_new,  series_new,     figure_series_new,
};

struct recorder {
    struct recorder_setup setup;
    struct probe **probes;
    struct probe *stall_causes; /* one of them */
    size_t count, capacity;
    struct stream_order *streams; /* NULL until there is TCP */
};

struct recorder *recorder_new(const struct recorder_setup *setup)
{
    struct recorder *recorder = allocate(1, sizeof *recorder);
    recorder->setup = *setup;
    for (size_t i = 0; i < COUNT_OF(standard_probes); i++) {
        struct probe *probe = standard_probes[i](&recorder->setup);
        if (probe)
            recorder_add(recorder, probe);
        if (standard_probes[i] == stall_causes_new)
            recorder->stall_causes = probe;
    }
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    for (size_t i = 0; i < recorder->count; i++)
        recorder->probes[i]->destroy(recorder->probes[i]);
    stream_order_free(recorder->streams);
    free(recorder->probes);
    free(recorder);
}

const struct recorder_setup *recorder_setup(const struct recorder *recorder)
{
    return &recorder->setup;
}

void recorder_late(struct recorder *recorder, const struct packet_record *record, int64_t late_ns)
{
    stall_causes_note_lateness(recorder->stall_causes, record, late_ns);
}

void recorder_watch_stalls(struct recorder *recorder, stall_watcher *watcher, void *context)
{
    stall_causes_watch(recorder->stall_causes, watcher, context);
}

void recorder_add(struct recorder *recorder, struct probe *probe)
{
    recorder->probes =
        grow(recorder->probes, &recorder->capacity, recorder->count + 1, sizeof(struct probe *));
    recorder->probes[recorder->count++] = probe;
}

void recorder_readable(struct recorder *recorder, const struct readable_bytes *arrival)
{
    for (size_t i = 0; i < recorder->count; i++)
        if (recorder->probes[i]->readable)
            recorder->probes[i]->readable(recorder->probes[i], arrival);
}

static void take_readable(void *recorder, const struct readable_bytes *arrival)
{
    recorder_readable(recorder, arrival);
}

void recorder_sent(struct recorder *recorder, const struct packet_record *record, bool first)
{
    struct packet_record marked;
    /* A duplicate may be of a segment whose header noise has changed. */
    if (!record->segment &&
        (record_may_be_tcp(record) || (record->duplicate && recorder->streams))) {
        if (!recorder->streams)
            recorder->streams = stream_order_new(take_readable, recorder);
        marked = *record;
        stream_order_sent(recorder->streams, &marked);
        record = &marked;
    }
    for (size_t i = 0; i < recorder->count; i++)
        if (recorder->probes[i]->sent)
            recorder->probes[i]->sent(recorder->probes[i], record, first);
}

static void tell_fate(struct recorder *recorder, const struct packet_record *record)
{
    for (size_t i = 0; i < recorder->count; i++)
        if (recorder->probes[i]->fate)
            recorder->probes[i]->fate(recorder->probes[i], record);
}

void recorder_fate(struct recorder *recorder, const struct packet_record *record)
{
    if (!recorder->streams || !stream_order_knows(recorder->streams, record)) {
        tell_fate(recorder, record);
        return;
    }
    struct packet_record marked = *record;
    marked.segment = true;
    tell_fate(recorder, &marked);
    stream_order_fate(recorder->streams, &marked);
}

void recorder_aired(struct recorder *recorder, int64_t sent_ns)
{
    for (size_t i = 0; i < recorder->count; i++)
        if (recorder->probes[i]->aired)
            recorder->probes[i]->aired(recorder->probes[i], sent_ns);
}

void recorder_game(struct recorder *recorder, const struct game_record *record)
{
    for (size_t i = 0; i < recorder->count; i++)
        if (recorder->probes[i]->game)
            recorder->probes[i]->game(recorder->probes[i], record);
}

void recorder_medium(struct recorder *recorder, const struct medium_record *record)
{
    for (size_t i = 0; i < recorder->count; i++)
        if (recorder->probes[i]->medium)
            recorder->probes[i]->medium(recorder->probes[i], record);
}

void recorder_finish(struct recorder *recorder, int64_t end_ns, struct findings *findings)
{
    for (size_t i = 0; i < recorder->count; i++)
        if (recorder->probes[i]->finish)
            recorder->probes[i]->finish(recorder->probes[i], end_ns, findings);
}
