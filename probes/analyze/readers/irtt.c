/* The outer object and its `round_trips` are walked here, so jansson holds one probe at a time. */
#include "probes/analyze/readers/irtt.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "probes/analyze/readers/file_kind.h"
#include "probes/analyze/readers/json_walk.h"
#include "probes/measure/json.h"

enum { LARGEST_VALUE_BYTES = 1 << 20 };

#define LONGEST_NS 4e18

struct reader {
    struct json_walk walk;
    struct round_trips *trips;
    struct probe_series *series;
    bool has_round_trips;
    uint64_t lost_upstream, lost_downstream, lost_somewhere;
    struct histogram upstream, downstream;
    bool negative_delays;
};

/* TIME_UNKNOWN if it is absent or absurd. */
static int64_t time_at(const json_t *object, const char *path)
{
    double ns = json_figure_at(object, path);
    return fabs(ns) < LONGEST_NS ? (int64_t)ns : TIME_UNKNOWN;
}

static void take_one_way(struct reader *reader, const json_t *trip, struct sample *sample)
{
    int64_t up_ns = time_at(trip, "delay.send"), down_ns = time_at(trip, "delay.receive");
    if (up_ns == TIME_UNKNOWN || down_ns == TIME_UNKNOWN)
        return;
    sample->upstream_ns = up_ns;
    reader->negative_delays |= up_ns < 0 || down_ns < 0;
    histogram_add(&reader->upstream, up_ns);
    histogram_add(&reader->downstream, down_ns);
}

static bool take_trip(struct reader *reader, const json_t *trip, bool first, struct error *error)
{
    const json_t *lost = json_object_get(trip, "lost");
    const char *where = json_is_string(lost) ? json_string_value(lost) : "";
    int64_t rtt_ns = time_at(trip, "delay.rtt");
    bool is_lost = json_is_true(lost) || text_starts(where, "true");
    if (!is_lost && rtt_ns == TIME_UNKNOWN)
        return fail(error, "a round trip is neither lost nor has a delay.rtt");

    struct sample *sample = round_trips_append(reader->trips, reader->series);
    sample->sent_ns = time_at(trip, "timestamps.client.send.monotonic");
    if (sample->sent_ns == TIME_UNKNOWN)
        sample->sent_ns = time_at(trip, "timestamps.client.send.wall");
    sample->flags = first ? SAMPLE_AFTER_IDLE : 0;
    if (!is_lost) {
        sample->delay_ns = time_max(0, time_min(rtt_ns, LONGEST_DELAY_NS));
        take_one_way(reader, trip, sample);
    } else if (strcmp(where, "true_up") == 0) {
        sample->flags |= SAMPLE_LOST_UPSTREAM;
        reader->lost_upstream++;
    } else if (strcmp(where, "true_down") == 0) {
        sample->flags |= SAMPLE_LOST_DOWNSTREAM;
        reader->lost_downstream++;
    } else {
        reader->lost_somewhere++;
    }
    return true;
}

static bool read_trips(struct reader *reader, struct error *error)
{
    if (!json_walk_expect(&reader->walk, '[', error))
        return false;
    for (bool first = true; !json_walk_accept(&reader->walk, ']'); first = false) {
        json_t *trip = first || json_walk_expect(&reader->walk, ',', error)
                           ? json_walk_take(&reader->walk, error)
                           : NULL;
        bool taken = trip && take_trip(reader, trip, first, error);
        json_decref(trip);
        if (!taken)
            return false;
    }
    return true;
}

static bool read_member(struct reader *reader, const char *key, struct error *error)
{
    reader->has_round_trips |= strcmp(key, "round_trips") == 0;
    if (strcmp(key, "round_trips") == 0 && json_walk_peek(&reader->walk) == '[')
        return read_trips(reader, error);
    json_t *value = json_walk_take(&reader->walk, error);
    struct round_trips *trips = reader->trips;
    if (strcmp(key, "config") == 0) {
        const char *remote = json_string_value(json_object_get(value, "remote_address"));
        if (remote)
            series_rename(reader->series, remote);
        trips->payload_size =
            (uint32_t)fmin(fmax(json_figure_at(value, "params.length"), 0), 65535);
        round_trips_suggest_interval(trips, time_at(value, "params.interval"), "command");
    } else if (strcmp(key, "stats") == 0) {
        trips->duplicates += (uint64_t)fmin(fmax(json_figure_at(value, "duplicates"), 0), 1e15);
    }
    bool taken = value != NULL;
    json_decref(value);
    return taken;
}

static bool read_object(struct reader *reader, struct error *error)
{
    for (bool first = true; !json_walk_accept(&reader->walk, '}'); first = false) {
        json_t *key = first || json_walk_expect(&reader->walk, ',', error)
                          ? json_walk_take(&reader->walk, error)
                          : NULL;
        bool taken = key && (json_is_string(key) || fail(error, "a name is missing")) &&
                     json_walk_expect(&reader->walk, ':', error) &&
                     read_member(reader, json_string_value(key), error);
        json_decref(key);
        if (!taken)
            return false;
    }
    return true;
}

static void put_directions(struct reader *reader)
{
    struct analysis *analysis = reader->trips->analysis;
    bool placed =
        reader->lost_somewhere == 0 || reader->lost_upstream + reader->lost_downstream > 0;
    analysis_put(analysis, "lost_upstream", placed ? (double)reader->lost_upstream : NAN);
    analysis_put(analysis, "lost_downstream", placed ? (double)reader->lost_downstream : NAN);
    if (reader->negative_delays)
        warnings_add(
            analysis->warnings,
            "some one-way delays are negative, so the two clocks differ; they are left out");
    const struct histogram none = { 0 };
    json_t *result = analysis->findings.result;
    json_object_set_new(result, "program", json_string("irtt"));
    json_object_set_new(
        result, "upstream_delay_ms",
        histogram_json(reader->negative_delays ? &none : &reader->upstream, NS_PER_MS));
    json_object_set_new(
        result, "downstream_delay_ms",
        histogram_json(reader->negative_delays ? &none : &reader->downstream, NS_PER_MS));
}

static bool read_all(struct reader *reader, struct error *error)
{
    struct error problem = { 0 };
    bool sound = true;
    while (sound && json_walk_accept(&reader->walk, '{'))
        sound = read_object(reader, &problem);
    bool any = series_length(reader->series) > 0;
    if (!sound && !(reader->walk.cut_off && any))
        return fail(error, "the JSON is %s at byte %" PRIu64 ": %s",
                    reader->walk.cut_off ? "cut off before irtt's first probe," : "damaged",
                    reader->walk.source->offset, problem.message);
    if (!reader->has_round_trips)
        return fail(error, "this JSON has no round_trips, so it is not irtt's, the nearest known "
                           "kind. " READABLE_KINDS);
    if (!any)
        return fail(error, "irtt's round_trips is empty: it sent no probe");
    if (!sound)
        warnings_add(reader->trips->analysis->warnings,
                     "the file is cut off; these are the results for the %" PRIu64
                     " probes before that",
                     series_length(reader->series));
    put_directions(reader);
    return true;
}

bool irtt_read(struct source *source, struct round_trips *trips, struct error *error)
{
    struct reader reader = { .walk = { .source = source, .largest_bytes = LARGEST_VALUE_BYTES },
                             .trips = trips,
                             .series = round_trips_add_series(trips, "server") };
    trips->numbered = true;
    bool sound = read_all(&reader, error);
    histogram_release(&reader.upstream);
    histogram_release(&reader.downstream);
    return sound;
}
