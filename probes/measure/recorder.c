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

/* After `digest` and `arrivals`, in the order in which they finish. One that a run does not need
 * returns NULL. */
static struct probe *(*const standard_probes[])(const struct recorder_setup *setup) = {
    game_stats_new, rejoins_new, view_stats_new, stall_causes_new, series_new, figure_series_new,
};

struct probe_list {
    struct probe **first, **end;
    size_t capacity;
};

#define FOR_EACH_PROBE(each, list) \
    for (struct probe * *(each) = (list).first; (each) != (list).end; (each)++)

struct recorder {
    struct recorder_setup setup;
    struct probe_list all;
    struct probe_list sent, fate, aired, game; /* those that take the frequent records */
    /* Every run gives these every packet, so they are called by name, and can be inlined. */
    struct probe *digest, *arrivals;
    struct probe *stall_causes;
    struct stream_order *streams; /* NULL until there is TCP */
};

struct recorder *recorder_new(const struct recorder_setup *setup)
{
    struct recorder *recorder = allocate(1, sizeof *recorder);
    recorder->setup = *setup;
    recorder_add(recorder, recorder->digest = digest_new(setup));
    recorder_add(recorder, recorder->arrivals = arrival_stats_new(setup));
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
    FOR_EACH_PROBE(probe, recorder->all)
        (*probe)->destroy(*probe);
    stream_order_free(recorder->streams);
    free((void *)recorder->all.first);
    free((void *)recorder->sent.first);
    free((void *)recorder->fate.first);
    free((void *)recorder->aired.first);
    free((void *)recorder->game.first);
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

static void list_add(struct probe_list *list, struct probe *probe)
{
    size_t count = (size_t)(list->end - list->first);
    list->first = (struct probe **)grow((void *)list->first, &list->capacity, count + 1,
                                        sizeof(struct probe *));
    list->first[count] = probe;
    list->end = list->first + count + 1;
}

void recorder_add(struct recorder *recorder, struct probe *probe)
{
    list_add(&recorder->all, probe);
    if (probe->sent)
        list_add(&recorder->sent, probe);
    if (probe->fate)
        list_add(&recorder->fate, probe);
    if (probe->aired)
        list_add(&recorder->aired, probe);
    if (probe->game)
        list_add(&recorder->game, probe);
}

void recorder_readable(struct recorder *recorder, const struct readable_bytes *arrival)
{
    FOR_EACH_PROBE(probe, recorder->all)
        if ((*probe)->readable)
            (*probe)->readable(*probe, arrival);
}

static void take_readable(void *recorder, const struct readable_bytes *arrival)
{
    recorder_readable(recorder, arrival);
}

static void tell_sent(struct recorder *recorder, const struct packet_record *record, bool first)
{
    arrival_stats_sent(recorder->arrivals, record, first);
    FOR_EACH_PROBE(probe, recorder->sent)
        (*probe)->sent(*probe, record, first);
}

__attribute__((noinline)) static void
tell_segment_sent(struct recorder *recorder, const struct packet_record *record, bool first)
{
    if (!recorder->streams)
        recorder->streams = stream_order_new(take_readable, recorder);
    struct packet_record marked = *record;
    stream_order_sent(recorder->streams, &marked);
    tell_sent(recorder, &marked, first);
}

void recorder_sent(struct recorder *recorder, const struct packet_record *record, bool first)
{
    /* A duplicate may be of a segment whose header noise has changed. */
    if (!record->segment && (record_may_be_tcp(record) || (record->duplicate && recorder->streams)))
        tell_segment_sent(recorder, record, first);
    else
        tell_sent(recorder, record, first);
}

static void tell_fate(struct recorder *recorder, const struct packet_record *record)
{
    digest_fate(recorder->digest, record);
    arrival_stats_fate(recorder->arrivals, record);
    FOR_EACH_PROBE(probe, recorder->fate)
        (*probe)->fate(*probe, record);
}

__attribute__((noinline)) static void tell_segment_fate(struct recorder *recorder,
                                                        const struct packet_record *record)
{
    struct packet_record marked = *record;
    marked.segment = true;
    tell_fate(recorder, &marked);
    stream_order_fate(recorder->streams, &marked);
}

void recorder_fate(struct recorder *recorder, const struct packet_record *record)
{
    if (recorder->streams && stream_order_knows(recorder->streams, record))
        tell_segment_fate(recorder, record);
    else
        tell_fate(recorder, record);
}

void recorder_aired(struct recorder *recorder, int64_t sent_ns)
{
    arrival_stats_aired(recorder->arrivals);
    FOR_EACH_PROBE(probe, recorder->aired)
        (*probe)->aired(*probe, sent_ns);
}

void recorder_game(struct recorder *recorder, const struct game_record *record)
{
    FOR_EACH_PROBE(probe, recorder->game)
        (*probe)->game(*probe, record);
}

void recorder_medium(struct recorder *recorder, const struct medium_record *record)
{
    FOR_EACH_PROBE(probe, recorder->all)
        if ((*probe)->medium)
            (*probe)->medium(*probe, record);
}

void recorder_finish(struct recorder *recorder, int64_t end_ns, struct findings *findings)
{
    FOR_EACH_PROBE(probe, recorder->all)
        if ((*probe)->finish)
            (*probe)->finish(*probe, end_ns, findings);
}
