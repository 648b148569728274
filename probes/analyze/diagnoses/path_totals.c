#include "probes/analyze/diagnoses/path_totals.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/json.h"

#define LOADING_NS (3 * NS_PER_S) /* in which a game that starts sends in fits of its own */

struct path_totals *path_named(struct path_list *paths, const char *name)
{
    uint64_t key = hash_bytes(0, (const uint8_t *)name, strlen(name));
    size_t place = hash_map_number(&paths->places, key);
    if (place)
        return &paths->items[place - 1];
    hash_map_put_number(&paths->places, key, paths->count + 1);
    paths->items = grow(paths->items, &paths->capacity, paths->count + 1, sizeof *paths->items);
    struct path_totals *path = &paths->items[paths->count++];
    snprintf(path->name, sizeof path->name, "%s", name);
    return path;
}

void path_list_release(struct path_list *paths)
{
    free(paths->items);
    hash_map_free(&paths->places, NULL);
}

void path_add_late(struct path_totals *path, int64_t rise_ns, uint64_t packets)
{
    for (int step = 0; step < LATENESS_STEPS; step++)
        path->late[step] += rise_ns >= (SPIKE_NS / 2) << step ? packets : 0;
}

/* A delay above this is a spike: it stands out, and none of the patterns found reaches it. */
static int64_t spike_threshold_ns(const struct symptoms *symptoms)
{
    int64_t usual_ns = symptoms->usual_ns;
    int64_t explained_ns = time_max(time_max(symptoms->surges.peak_ns, symptoms->handover.peak_ns),
                                    symptoms->queue.to_ns);
    explained_ns =
        time_max(explained_ns - usual_ns, symptoms->batches.beacons * symptoms->batches.beacon_ns);
    return usual_ns + time_max(time_max(SPIKE_NS, usual_ns / 2), 3 * explained_ns);
}

static void add_delays(struct path_totals *path, const struct timeline *timeline,
                       const struct symptoms *symptoms)
{
    int64_t threshold_ns = spike_threshold_ns(symptoms), awake_ns = TIME_UNKNOWN;
    if (timeline->kind == TIMELINE_STREAM && !path->timed)
        awake_ns =
            timeline->samples[0].sent_ns + time_min(LOADING_NS, timeline_span_ns(timeline) / 4);
    uint64_t spikes = 0;
    bool in_spike = false;
    for (size_t i = 0; i < timeline->count; i++) {
        const struct sample *sample = &timeline->samples[i];
        if (sample_lost(sample))
            continue;
        if (path->round_trips || sample->sent_ns >= awake_ns)
            path->worst_ns = time_max(path->worst_ns, sample->delay_ns);
        /* A game keeps the radio awake. */
        if (wakes_radio(timeline, symptoms, i))
            awake_ns = sample_arrival_ns(sample);
        if (sample->sent_ns < awake_ns)
            continue;
        path_add_late(path, sample->delay_ns - symptoms->usual_ns, 1);
        spikes += sample->delay_ns >= threshold_ns && !in_spike;
        in_spike = sample->delay_ns >= threshold_ns;
    }
    path->spikes += spikes > symptoms->stalls.count ? spikes - symptoms->stalls.count : 0;
}

void path_add_timeline(struct path_totals *path, const struct timeline *timeline,
                       const struct symptoms *symptoms)
{
    bool timed = (timeline->steady && !timeline->judged_by_tics) || symptoms->surges.period_ns ||
                 symptoms->batches.beacons || symptoms->stalls.count;
    double before = (double)(path->packets - path->lost);
    double answered = (double)(timeline->count - symptoms->loss.lost);
    path->round_trips = timeline->kind == TIMELINE_ROUND_TRIPS;
    path->shows_loss = timeline->shows_loss && (path->shows_loss || path->packets == 0);
    path->outgoing = timeline->outgoing;
    path->packets += timeline->count;
    path->lost += symptoms->loss.lost;
    path->span_ns += timeline_span_ns(timeline);
    if (!timed || answered == 0)
        return;
    double share = path->timed ? answered / (before + answered) : 1;
    path->usual_ns += llround((double)(symptoms->usual_ns - path->usual_ns) * share);
    path->p99_ns += llround((double)(symptoms->p99_ns - path->p99_ns) * share);
    path->stalls += symptoms->stalls.count;
    path->longest_stall_ns = time_max(path->longest_stall_ns, symptoms->stalls.longest_ns);
    add_delays(path, timeline, symptoms);
    path->timed = true;
}

static json_t *path_json(const struct path_totals *path)
{
    const struct {
        const char *key;
        bool known;
        double value;
    } figures[] = {
        { "usual_ms", path->timed, time_to_ms(path->usual_ns) },
        { "worst_ms", path->timed, time_to_ms(path->worst_ns) },
        { "jitter_ms", path->jitter_ns > 0, time_to_ms(path->jitter_ns) },
        { "longest_stall_ms", path->longest_stall_ns > 0, time_to_ms(path->longest_stall_ns) },
        { "duration_s", path->span_ns > 0, time_to_s(path->span_ns) },
    };
    json_t *entry =
        json_pack("{so sb sb sb sI so sI sI sI sI}", "flow", json_text(path->name), "round_trips",
                  path->round_trips, "outgoing", path->outgoing, "unfinished", path->unfinished,
                  "packets", (json_int_t)path->packets, "lost",
                  path->shows_loss ? json_integer((json_int_t)path->lost) : json_null(),
                  "late_50ms", (json_int_t)path->late[0], "late_100ms", (json_int_t)path->late[1],
                  "late_200ms", (json_int_t)path->late[2], "stalls", (json_int_t)path->stalls);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_object_set_new(entry, figures[i].key,
                            json_figure(figures[i].known ? figures[i].value : NAN));
    return entry;
}

json_t *path_list_json(const struct path_list *paths)
{
    json_t *list = json_array();
    for (size_t i = 0; i < paths->count; i++)
        json_array_append_new(list, path_json(&paths->items[i]));
    return list;
}
