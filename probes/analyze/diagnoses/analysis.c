#include "probes/analyze/diagnoses/analysis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/core/topology.h"
#include "probes/measure/json.h"

#define LONGEST_PAUSE_NS (60 * NS_PER_S)

enum { ENOUGH_ROUND_TRIPS = 10 };

void analysis_start(struct analysis *analysis, const struct analysis_options *options,
                    struct warnings *warnings)
{
    *analysis = (struct analysis){ .options = *options,
                                   .warnings = warnings,
                                   .findings = { json_object(), json_object() },
                                   .beacon_ns = USUAL_BEACON_NS };
    if (!options->block_samples)
        analysis->options.block_samples = BLOCK_SAMPLES;
}

void analysis_release(struct analysis *analysis)
{
    recorder_free(analysis->recorder);
    json_decref(analysis->findings.result);
    json_decref(analysis->findings.series);
    diagnoses_release(&analysis->diagnoses);
    path_list_release(&analysis->paths);
    free(analysis->subject.timeline.samples);
}

static double default_tic_rate_hz(void)
{
    struct settings *game = settings_new(
        "game", (const struct setting_table *const[]){ &game_basics_table, NULL }, NULL);
    double rate_hz =
        ((const struct game_basics *)settings_values(game, &game_basics_table))->rate_hz;
    settings_free(game);
    return rate_hz;
}

void analysis_start_recording(struct analysis *analysis, double tic_rate_hz)
{
    if (analysis->options.tic_rate_hz > 0)
        tic_rate_hz = analysis->options.tic_rate_hz;
    else if (tic_rate_hz <= 0)
        tic_rate_hz = default_tic_rate_hz();
    analysis_put(analysis, "tic_rate", tic_rate_hz);
    analysis->recorder = recorder_new(&(struct recorder_setup){
        .tic_period_ns = llround(1e9 / tic_rate_hz),
        .real_programs = true,
        .plots = analysis->options.plots,
    });
    if (analysis->options.expectations)
        expectations_watch(analysis->options.expectations, analysis->recorder);
}

void analysis_record(struct analysis *analysis, struct packet_record *record)
{
    enum fate fate = record->fate;
    uint32_t air_frames = record->air_frames;
    int64_t at_ns = record->at_ns;
    record->fate = FATE_IN_FLIGHT;
    record->air_frames = 0;
    record->at_ns = record->sent_ns != TIME_UNKNOWN ? record->sent_ns : at_ns;
    recorder_sent(analysis->recorder, record, !record->duplicate);
    record->fate = fate;
    record->air_frames = air_frames;
    record->at_ns = at_ns;
    recorder_fate(analysis->recorder, record);
}

/*
 * Round trips show the most. A capture holds both directions of a game, and only the incoming one
 * has crossed the network: of two flows alike, the more disturbed is preferred.
 */
static double rank_of(const struct timeline *timeline, const struct symptoms *symptoms)
{
    double answered = (double)(timeline->count - symptoms->loss.lost), late = 0;
    if (timeline->kind != TIMELINE_STREAM)
        return answered * (answered >= ENOUGH_ROUND_TRIPS ? 1e9 : 1);
    for (size_t i = 1; i < timeline->count; i++) {
        const struct sample *sample = &timeline->samples[i];
        late +=
            (double)time_min(llabs(sample->delay_ns - sample[-1].delay_ns), timeline->interval_ns) /
            (double)timeline->interval_ns;
    }
    bool usable = timeline->steady || symptoms->batches.beacons;
    double disturbance = (late + (double)symptoms->loss.lost) / (double)timeline->count;
    return answered * (timeline->outgoing ? 0.01 : 1) * (usable ? 20 : 1) *
           (1 + 3 * sqrt(disturbance));
}

/* Free its samples. */
static struct timeline copy_of(const struct timeline *timeline)
{
    struct timeline copy = *timeline;
    copy.samples = allocate_unset(copy.count, sizeof(struct sample));
    memcpy(copy.samples, timeline->samples, copy.count * sizeof(struct sample));
    return copy;
}

/* A copy without the hours between two runs, or for which the computer slept. */
static struct timeline without_pauses(const struct timeline *timeline)
{
    struct timeline copy = copy_of(timeline);
    int64_t left_out_ns = 0, longest_ns = time_max(LONGEST_PAUSE_NS, 20 * copy.interval_ns);
    for (size_t i = 1; i < copy.count; i++) {
        int64_t pause_ns = timeline->samples[i].sent_ns - timeline->samples[i - 1].sent_ns;
        if (pause_ns > longest_ns) {
            left_out_ns += pause_ns - copy.interval_ns;
            copy.samples[i].flags |= SAMPLE_AFTER_IDLE;
        }
        copy.samples[i].sent_ns -= left_out_ns;
    }
    return copy;
}

/* The same symptoms, at the times that the file has. */
static struct symptoms with_pauses(struct symptoms symptoms, const struct timeline *closed,
                                   const struct timeline *timeline)
{
    int64_t *const times_ns[] = { &symptoms.surges.first_at_ns, &symptoms.handover.at_ns,
                                  &symptoms.queue.at_ns, &symptoms.stalls.longest_at_ns };
    for (size_t t = 0; t < COUNT_OF(times_ns); t++) {
        size_t i = 0;
        while (i + 1 < closed->count && closed->samples[i].sent_ns < *times_ns[t])
            i++;
        *times_ns[t] += timeline->samples[i].sent_ns - closed->samples[i].sent_ns;
    }
    return symptoms;
}

void analysis_take_timeline(struct analysis *analysis, const struct timeline *timeline)
{
    if (timeline->count == 0)
        return;
    bool may_pause = timeline->kind == TIMELINE_ROUND_TRIPS;
    struct timeline closed = may_pause ? without_pauses(timeline) : *timeline;
    struct symptoms symptoms = symptoms_find(&closed, analysis->beacon_ns);
    struct symptoms as_in_file = may_pause ? with_pauses(symptoms, &closed, timeline) : symptoms;
    describe_symptoms(&analysis->diagnoses, timeline, &as_in_file);
    path_add_timeline(path_named(&analysis->paths, timeline->name), &closed, &symptoms);

    struct subject *subject = &analysis->subject;
    double rank = rank_of(timeline, &symptoms);
    /* A later block of the same flow is no better, and a replay should start at the start. */
    bool same = subject->rank > 0 && strcmp(subject->timeline.name, timeline->name) == 0;
    if (rank > subject->rank * (same ? 2 : 1)) {
        free(subject->timeline.samples);
        *subject = (struct subject){ copy_of(&closed), symptoms, rank };
    }
    if (may_pause)
        free(closed.samples);
}

static void forget_unseen_fates(json_t *counts, bool drops_seen)
{
    json_object_set_new(counts, "corrupted", json_null());
    if (drops_seen)
        return;
    json_object_set_new(counts, "in_flight", json_null());
    json_object_set_new(counts, "dropped", json_null());
    json_object_set_new(counts, "drop_ratio", json_null());
}

void analysis_finish_recording(struct analysis *analysis, int64_t end_ns, bool drops_seen)
{
    json_t *result = analysis->findings.result;
    analysis_put(analysis, "duration_s", time_to_s(end_ns));
    for (size_t i = 0; i < analysis->paths.count; i++)
        describe_path(&analysis->diagnoses, &analysis->paths.items[i]);
    json_object_set_new(result, "diagnoses",
                        diagnoses_json(&analysis->diagnoses, analysis->options.tic_rate_hz));
    json_object_set_new(result, "paths", path_list_json(&analysis->paths));
    recorder_finish(analysis->recorder, end_ns, &analysis->findings);
    if (!(json_figure_at(result, "game.tics") > 0))
        json_object_set_new(result, "game", json_null());
    forget_unseen_fates(json_object_get(result, "traffic"), drops_seen);
    size_t index;
    json_t *flow;
    json_array_foreach(json_object_get(result, "flows"), index, flow)
        forget_unseen_fates(flow, drops_seen);
}

void analysis_finish_summary(struct analysis *analysis, double duration_s)
{
    analysis_start_recording(analysis, 0);
    analysis_finish_recording(analysis, 0, false);
    analysis_put(analysis, "duration_s", duration_s);
}

void analysis_put_round_trips(struct analysis *analysis, const struct histogram *rtt)
{
    analysis_put(analysis, "rtt_min_ms", rtt->count ? time_to_ms(rtt->min) : NAN);
    analysis_put(analysis, "rtt_mean_ms", histogram_mean(rtt) / 1e6);
    analysis_put(analysis, "rtt_max_ms", rtt->count ? time_to_ms(rtt->max) : NAN);
}

void analysis_put_unread_lines(struct analysis *analysis, size_t count, size_t first_line)
{
    if (count > 0)
        warnings_add(analysis->warnings, "%zu line%s not understood, starting with line %zu", count,
                     count == 1 ? " was" : "s were", first_line);
    analysis_put_count(analysis, "lines_not_understood", count);
}

void analysis_name_flow(json_t *flow, const char *from, const char *to)
{
    json_object_set(flow, "from_endpoint", json_object_get(flow, "from"));
    json_object_set(flow, "to_endpoint", json_object_get(flow, "to"));
    json_object_set_new(flow, "from", json_text(from));
    json_object_set_new(flow, "to", json_text(to));
}

void analysis_set_kind(struct analysis *analysis, enum file_kind kind)
{
    static const char *const names[] = { "capture", "ping",  "irtt",   "trace",
                                         "route",   "table", "iperf3", "flent" };
    analysis->file.kind = kind;
    json_object_set_new(analysis->findings.result, "kind", json_string(names[kind]));
}

void analysis_put(struct analysis *analysis, const char *key, double figure)
{
    json_object_set_new(analysis->findings.result, key, json_figure(figure));
}

void analysis_put_count(struct analysis *analysis, const char *key, uint64_t count)
{
    json_object_set_new(analysis->findings.result, key, json_integer((json_int_t)count));
}
