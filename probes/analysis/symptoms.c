#include "probes/analysis/symptoms.h"

#include <math.h>
#include <stdlib.h>

#define BEACON_TOLERANCE_NS (4 * NS_PER_MS) /* a beacon waits for the channel like any frame */
#define LEAST_RISE_NS (15 * NS_PER_MS)      /* half a tic: anything less goes unnoticed */
#define LEAST_WAKE_NS (50 * NS_PER_MS)
#define LEAST_QUEUE_NS (30 * NS_PER_MS)
#define IDLE_NS (2 * NS_PER_S)

enum { LEAST_ARRIVALS = 10, LEAST_QUEUE_STEPS = 7 };

/* When each batch began: the arrivals that end a silence. */
static struct times batch_starts(const struct timeline *timeline, int64_t beacon_ns)
{
    struct times arrivals = timeline_arrivals(timeline), starts = { 0 };
    for (size_t i = 1; i < arrivals.count; i++) {
        if (arrivals.ns[i] - arrivals.ns[i - 1] >= beacon_ns * 3 / 10)
            times_add(&starts, arrivals.ns[i]);
    }
    free(arrivals.ns);
    return starts;
}

/* How many batches follow the one before by a whole number of periods, and how exactly. */
static size_t count_in_step(const struct times *starts, int64_t period_ns, int64_t *drift_ns)
{
    struct times errors = { 0 };
    for (size_t i = 1; i < starts->count; i++) {
        int64_t apart_ns = starts->ns[i] - starts->ns[i - 1];
        int64_t error_ns = (apart_ns + period_ns / 2) % period_ns - period_ns / 2;
        if (apart_ns > period_ns / 2 && llabs(error_ns) <= BEACON_TOLERANCE_NS)
            times_add(&errors, error_ns);
    }
    size_t count = errors.count;
    *drift_ns = times_take_median(&errors);
    return count;
}

/* Packets that wait for the next beacon have delays spread evenly over the period. */
static bool waits_for(const struct timeline *timeline, const struct times *delays,
                      int64_t period_ns)
{
    if (timeline->kind == TIMELINE_STREAM)
        return timeline->interval_ns < period_ns * 3 / 4;
    return times_quantile(delays, 0.75) - times_quantile(delays, 0.25) >= period_ns / 4 &&
           times_quantile(delays, 0.95) - times_quantile(delays, 0.05) >= period_ns * 6 / 10;
}

static struct beacon_batches find_batches(const struct timeline *timeline,
                                          const struct times *delays, int64_t beacon_ns)
{
    struct beacon_batches found = { 0 };
    struct times starts = batch_starts(timeline, beacon_ns);
    for (int beacons = 1; beacons <= MOST_BEACONS_APART && starts.count > 1; beacons++) {
        int64_t period_ns = beacons * beacon_ns, drift_ns;
        if (!waits_for(timeline, delays, period_ns))
            continue;
        size_t in_step = count_in_step(&starts, period_ns, &drift_ns), intervals = starts.count - 1;
        /* Seen from one side, only the exact period tells 102.4 ms from a sender's 100 ms timer. */
        bool exact = timeline->kind != TIMELINE_STREAM || llabs(drift_ns) < NS_PER_MS;
        double chance = 2 * (double)BEACON_TOLERANCE_NS / (double)beacon_ns;
        if (exact && 2 * in_step >= intervals && in_step * 100 >= found.in_step * 85 &&
            surprise((double)in_step, (double)intervals, chance) >= 12)
            found = (struct beacon_batches){ beacons, beacon_ns, in_step, intervals,
                                             (double)delays->count / (double)starts.count };
    }
    free(starts.ns);
    return found;
}

static bool follows_idling(const struct timeline *timeline, size_t index)
{
    const struct sample *sample = &timeline->samples[index];
    return sample->flags & SAMPLE_AFTER_IDLE ||
           (index > 0 &&
            sample->sent_ns - sample[-1].sent_ns > time_max(IDLE_NS, 3 * timeline->interval_ns));
}

static struct slow_first find_slow_first(const struct timeline *timeline)
{
    struct times firsts = { 0 }, others = { 0 }, slow = { 0 };
    int64_t awake_ns = 0; /* what is sent before the first answer waits for the radio too */
    for (size_t i = 0; i < timeline->count; i++) {
        const struct sample *sample = &timeline->samples[i];
        if (sample_lost(sample))
            continue;
        if (follows_idling(timeline, i)) {
            times_add(&firsts, sample->delay_ns);
            awake_ns = sample_arrival_ns(sample);
        } else if (sample->sent_ns >= awake_ns) {
            times_add(&others, sample->delay_ns);
        }
    }
    times_sort(&others);
    int64_t usual_ns = times_quantile(&others, 0.5);
    int64_t spread_ns = times_quantile(&others, firsts.count < 3 ? 0.99 : 0.9) - usual_ns;
    int64_t least_ns = usual_ns + time_max(time_max(LEAST_WAKE_NS, usual_ns / 4),
                                           spread_ns * (others.count < 20 ? 5 : 2));
    for (size_t i = 0; i < firsts.count; i++) {
        if (firsts.ns[i] > least_ns)
            times_add(&slow, firsts.ns[i]);
    }
    struct slow_first found = { slow.count, firsts.count, 0 };
    found.delay_ns = times_take_median(&slow);
    bool convincing = others.count >= 2 && found.slow > 0 && 2 * found.slow >= found.starts;
    free(firsts.ns);
    free(others.ns);
    return convincing ? found : (struct slow_first){ 0 };
}

/* The typical change of delay from one packet to the next, from a thousand or so of them. */
static int64_t noise_ns(const struct timeline *timeline)
{
    struct times changes = { 0 };
    for (size_t i = 1; i < timeline->count; i += 1 + timeline->count / 1024) {
        const struct sample *sample = &timeline->samples[i];
        if (!sample_lost(sample) && !sample_lost(sample - 1))
            times_add(&changes, llabs(sample->delay_ns - sample[-1].delay_ns));
    }
    return times_take_median(&changes);
}

static const struct sample *quickest_of(const struct sample *samples, size_t count)
{
    const struct sample *quickest = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!sample_lost(&samples[i]) && (!quickest || samples[i].delay_ns < quickest->delay_ns))
            quickest = &samples[i];
    }
    return quickest;
}

/* Jitter leaves the quickest packet of each group alone; a queue lifts it, step by step. */
static void find_climb(const struct timeline *timeline, size_t group, int64_t least_ns,
                       struct queue_buildup *highest)
{
    const struct sample *foot = NULL, *previous = NULL;
    int64_t largest_step_ns = 0;
    size_t steps = 0;
    for (size_t i = 0; i + group <= timeline->count; i += group) {
        const struct sample *quickest = quickest_of(&timeline->samples[i], group);
        if (!quickest)
            continue;
        if (previous && quickest->delay_ns > previous->delay_ns) {
            largest_step_ns = time_max(largest_step_ns, quickest->delay_ns - previous->delay_ns);
            steps++;
        } else {
            foot = quickest;
            steps = 0;
            largest_step_ns = 0;
        }
        previous = quickest;
        int64_t rise_ns = quickest->delay_ns - foot->delay_ns;
        if (steps >= LEAST_QUEUE_STEPS && rise_ns >= least_ns &&
            5 * largest_step_ns <= 2 * rise_ns && rise_ns > highest->to_ns - highest->from_ns)
            *highest = (struct queue_buildup){ foot->sent_ns, quickest->sent_ns - foot->sent_ns,
                                               foot->delay_ns, quickest->delay_ns };
    }
}

static struct queue_buildup find_queue(const struct timeline *timeline, int64_t least_ns)
{
    struct queue_buildup highest = { 0 };
    least_ns = time_max(time_max(least_ns, LEAST_QUEUE_NS), 6 * noise_ns(timeline));
    for (size_t group = 1; group * LEAST_QUEUE_STEPS < timeline->count; group *= 2)
        find_climb(timeline, group, least_ns, &highest);
    return highest;
}

struct loss_runs loss_runs_find(const struct timeline *timeline, unsigned flags)
{
    struct loss_runs loss = { .packets = timeline->count };
    for (size_t i = 0, run = 0; i < timeline->count; i++) {
        const struct sample *sample = &timeline->samples[i];
        run = sample_lost(sample) && (!flags || sample->flags & flags) ? run + 1 : 0;
        loss.lost += run > 0;
        loss.runs += run == 1;
        loss.longest = run > loss.longest ? run : loss.longest;
    }
    /* Were losses independent, one would follow another only at the overall rate. */
    double found = surprise((double)(loss.lost - loss.runs), (double)loss.lost,
                            (double)loss.lost / (double)loss.packets);
    double by_chance = 1 / (1 - (double)loss.lost / (double)loss.packets);
    bool longer =
        loss.lost - loss.runs >= 2 && (double)loss.lost >= 1.25 * by_chance * (double)loss.runs;
    loss.bursty = longer && found >= 6;
    loss.likely_bursty = longer && found >= 3;
    return loss;
}

struct symptoms symptoms_find(const struct timeline *timeline, int64_t beacon_ns)
{
    struct times delays = timeline_delays(timeline);
    struct symptoms symptoms = { .median_ns = times_quantile(&delays, 0.5) };
    bool round_trips = timeline->kind == TIMELINE_ROUND_TRIPS;
    if (timeline->shows_loss)
        symptoms.loss = loss_runs_find(timeline, 0);
    if (round_trips)
        symptoms.first = find_slow_first(timeline);
    if (delays.count >= LEAST_ARRIVALS)
        symptoms.batches = find_batches(timeline, &delays, beacon_ns);

    /* Waiting for beacons draws saw teeth of its own, so anything else must rise above those. */
    int64_t least_ns = time_max(LEAST_RISE_NS, symptoms.batches.beacons * beacon_ns * 3 / 2);
    if (timeline->kind == TIMELINE_STREAM)
        least_ns = time_max(least_ns, time_max(2 * LEAST_RISE_NS, timeline->interval_ns * 3 / 2));
    if (delays.count >= LEAST_ARRIVALS && timeline->steady) {
        symptoms.surges = surges_find(timeline, &delays, least_ns);
        if (timeline->shows_loss)
            symptoms.queue = find_queue(timeline, least_ns);
    }
    free(delays.ns);
    return symptoms;
}
