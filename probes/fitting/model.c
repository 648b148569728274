#include "probes/fitting/model.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"

#define SHORTEST_PHASE_NS (10 * NS_PER_MS)
#define USUAL_IDLE_NS (10 * NS_PER_S) /* a modelling choice, of the order of cellular timers */
#define MOST_DUPLICATES 0.3           /* more are the answers to a broadcast */

bool timeline_reorders(const struct timeline *timeline)
{
    /* Without exact send times, packets that came together may seem a little out of order. */
    int64_t slack_ns = time_max(2 * NS_PER_MS, timeline->interval_ns / 2), latest_ns = TIME_UNKNOWN;
    size_t early = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        const struct sample *sample = &timeline->samples[i];
        if (!sample_lost(sample)) {
            early += sample_arrival_ns(sample) + slack_ns < latest_ns;
            latest_ns = time_max(latest_ns, sample_arrival_ns(sample));
        }
    }
    return early >= 2 && early * 100 > timeline->count;
}

/* In a hold, the first packet waits longest and none waits after its end. */
static bool is_hold(const struct surges *surges, int64_t usual_ns, int64_t interval_ns)
{
    return surges->length_ns <= (surges->peak_ns - usual_ns) * 3 / 2 + 2 * interval_ns;
}

static void fit_hold(struct path_model *path, const struct timeline *timeline,
                     const struct symptoms *symptoms)
{
    const struct surges *surges = &symptoms->surges;
    if (surges->period_ns && is_hold(surges, symptoms->median_ns, timeline->interval_ns)) {
        /* The first packet to meet a hold comes half an interval into it, on average. */
        int64_t seen_ns = time_max(NS_PER_MS, surges->peak_ns - symptoms->median_ns);
        path->hold_every_ns = surges->period_ns;
        path->hold_length_ns = seen_ns + time_min(seen_ns, timeline->interval_ns / 2);
    } else if (symptoms->batches.beacons && !surges->period_ns) {
        path->hold_every_ns = path->hold_length_ns =
            symptoms->batches.beacons * symptoms->batches.beacon_ns;
    }
}

static struct draws find_draws(const struct path_model *path, const struct timeline *timeline,
                               const struct symptoms *symptoms, int64_t floor_ns)
{
    const struct surges *surges = &symptoms->surges;
    struct draws draws = { allocate(timeline->count, sizeof(struct draw)), 0, floor_ns };
    struct episode episode = { 0 };
    bool surging = surges->period_ns && surges_next_episode(timeline, surges, 0, &episode);
    int64_t latest_ns = TIME_UNKNOWN, origin_ns = timeline->samples[0].sent_ns;
    int64_t beacon_wait_ns = path->hold_length_ns == path->hold_every_ns ? path->hold_every_ns : 0;
    for (size_t i = 0; i < timeline->count; i++) {
        const struct sample *sample = &timeline->samples[i];
        if (surging && i > episode.last)
            surging = surges_next_episode(timeline, surges, i, &episode);
        if (surging && i == episode.first &&
            (i == 0 || sample->sent_ns - origin_ns > surges->period_ns / 2 ||
             sample->sent_ns == surges->first_at_ns))
            origin_ns = sample->sent_ns;
        if (sample_lost(sample))
            continue;
        bool held = surging && i >= episode.first && path->hold_every_ns;

        bool behind = !path->reorders && !beacon_wait_ns &&
                      sample->delay_ns > symptoms->median_ns &&
                      sample_arrival_ns(sample) - timeline->interval_ns / 8 < latest_ns;
        latest_ns = time_max(latest_ns, sample_arrival_ns(sample));
        bool early =
            surges->period_ns && !path->hold_every_ns && sample->sent_ns < surges->first_at_ns;
        if (held || behind || early)
            continue;
        int64_t at_ns = sample->sent_ns - origin_ns;
        draws.items[draws.count++] = (struct draw){
            surges->period_ns ? at_ns % surges->period_ns : at_ns,
            time_max(0, sample->delay_ns - floor_ns - beacon_wait_ns),
        };
    }
    return draws;
}

void path_model_fit(struct path_model *path, const struct timeline *timeline,
                    const struct symptoms *symptoms, int64_t floor_ns, bool reorders)
{
    *path = (struct path_model){ .reorders = reorders, .loss = path->loss };
    fit_hold(path, timeline, symptoms);
    struct draws draws = find_draws(path, timeline, symptoms, floor_ns);
    int64_t loop_ns = symptoms->surges.period_ns
                          ? symptoms->surges.period_ns
                          : timeline_span_ns(timeline) + timeline->interval_ns;
    bool phased = !path->hold_every_ns &&
                  (symptoms->surges.period_ns || symptoms->queue.to_ns || draws_drift(&draws));
    int64_t slot_ns = phased ? time_max(timeline->interval_ns, SHORTEST_PHASE_NS) : loop_ns;
    path->phase_count = phases_of(&draws, loop_ns, slot_ns,
                                  reorders ? TIME_NEVER : timeline->interval_ns, path->phases);
    /* A long run of one delay would make a short test a matter of luck. */
    if (path->phase_count == 1 && !symptoms->batches.beacons)
        path->correlation = fmin(draws_persistence(&draws, 1), 0.8);
    path->hold_length_ns = time_min(path->hold_length_ns, path->hold_every_ns * 999 / 1000);
    free(draws.items);
}

static struct loss_fit fit_loss(struct loss_runs runs, double share)
{
    return (struct loss_fit){ share,
                              runs.likely_bursty ? (double)runs.lost / (double)runs.runs : 0 };
}

void model_fit_loss(struct model *model, const struct timeline *timeline)
{
    struct loss_runs all = loss_runs_find(timeline, 0);
    struct loss_runs up = loss_runs_find(timeline, SAMPLE_LOST_UPSTREAM);
    struct loss_runs down = loss_runs_find(timeline, SAMPLE_LOST_DOWNSTREAM);
    double count = (double)timeline->count, arrived = 1 - (double)all.lost / count;
    if (timeline->kind != TIMELINE_ROUND_TRIPS) {
        model->down.loss = fit_loss(all, 1 - arrived);
    } else if (up.lost + down.lost == 0 || arrived == 0) {
        model->down.loss = model->up.loss = fit_loss(all, 1 - sqrt(arrived));
    } else {
        double up_share = (1 - arrived) * (double)up.lost / (double)(up.lost + down.lost);
        model->up.loss = fit_loss(up, up_share);
        model->down.loss = fit_loss(down, fmax(0, 1 - arrived / (1 - up_share)));
    }

    double duplicates = 0;
    for (size_t i = 0; i < timeline->count; i++)
        duplicates += timeline->samples[i].duplicates;
    if (duplicates > 0 && duplicates <= MOST_DUPLICATES * arrived * count)
        model->duplicate = duplicates / (arrived * count);
}

void model_fit_waking(struct model *model, struct timeline *timeline,
                      const struct symptoms *symptoms)
{
    const struct slow_first *first = &symptoms->first;
    if (!first->slow)
        return;
    int64_t awake_ns = 0;
    size_t kept = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        struct sample sample = timeline->samples[i];
        if (!sample_lost(&sample) && follows_idling(timeline, i))
            awake_ns = sample_arrival_ns(&sample);

        if (sample.sent_ns >= awake_ns)
            timeline->samples[kept++] = sample;
    }
    timeline->count = kept;
    struct times delays = timeline_delays(timeline);
    model->wake_ns = time_max(0, first->delay_ns - times_take_median(&delays));
    model->idle_ns =
        time_max(2 * timeline->interval_ns, time_min(USUAL_IDLE_NS, first->idle_ns / 2));
}

static int64_t one_way_ns(const struct sample *sample, bool upstream)
{
    return upstream ? sample->upstream_ns : sample->delay_ns - sample->upstream_ns;
}

bool timeline_one_way(const struct timeline *round_trips, bool upstream, struct timeline *one_way)
{
    int64_t least_ns = TIME_NEVER;
    for (size_t i = 0; i < round_trips->count; i++) {
        const struct sample *sample = &round_trips->samples[i];
        if (!sample_lost(sample) && sample->upstream_ns == TIME_UNKNOWN)
            return false;
        if (!sample_lost(sample))
            least_ns = time_min(least_ns, one_way_ns(sample, upstream));
    }
    if (least_ns == TIME_NEVER)
        return false;
    *one_way = *round_trips;
    one_way->samples = allocate(round_trips->count, sizeof(struct sample));
    for (size_t i = 0; i < round_trips->count; i++) {
        struct sample *sample = &one_way->samples[i];
        *sample = round_trips->samples[i];
        if (!sample_lost(sample))
            sample->delay_ns = time_min(one_way_ns(sample, upstream) - least_ns, LONGEST_DELAY_NS);
    }
    return true;
}
