#include "probes/analyze/diagnoses/symptoms.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/analyze/diagnoses/periods.h"

#define LEAST_RISE_NS (15 * NS_PER_MS) /* half a tic: anything less goes unnoticed */
#define LEAST_WAKE_NS (50 * NS_PER_MS)
#define LEAST_QUEUE_NS (50 * NS_PER_MS)
#define LONGEST_WAKE_NS (4 * NS_PER_S) /* 3G, the slowest radio, takes about two */
#define IDLE_NS (2 * NS_PER_S)

enum { LEAST_QUEUE_STEPS = 7 };

static bool is_long_pause(const struct timeline *timeline, const struct sample *after)
{
    return after->sent_ns - after[-1].sent_ns > time_max(IDLE_NS, 3 * timeline->interval_ns);
}

bool follows_idling(const struct timeline *timeline, size_t index)
{
    const struct sample *sample = &timeline->samples[index];
    return sample->flags & SAMPLE_AFTER_IDLE || (index > 0 && is_long_pause(timeline, sample));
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
        if (firsts.ns[i] > least_ns && firsts.ns[i] <= usual_ns + LONGEST_WAKE_NS)
            times_add(&slow, firsts.ns[i]);
    }
    struct slow_first found = { slow.count, firsts.count, 0, TIME_NEVER };
    for (size_t i = 1; i < timeline->count; i++) {
        const struct sample *sample = &timeline->samples[i];
        if (sample->delay_ns > least_ns && is_long_pause(timeline, sample))
            found.idle_ns = time_min(found.idle_ns, sample->sent_ns - sample[-1].sent_ns);
    }
    found.delay_ns = times_take_median(&slow);
    bool convincing = others.count >= 2 && found.slow > 0 && 2 * found.slow >= found.starts;
    free(firsts.ns);
    free(others.ns);
    return convincing ? found : (struct slow_first){ 0 };
}

/* How far a delay typically strays from the trend of the two before, from a thousand or so. */
static int64_t noise_ns(const struct timeline *timeline)
{
    struct times changes = { 0 };
    for (size_t i = 2; i < timeline->count; i += 1 + timeline->count / 1024) {
        const struct sample *sample = &timeline->samples[i];
        if (!sample_lost(sample) && !sample_lost(sample - 1) && !sample_lost(sample - 2))
            times_add(&changes,
                      llabs(sample->delay_ns - 2 * sample[-1].delay_ns + sample[-2].delay_ns));
    }
    return times_take_median(&changes);
}

/* Either may be NULL, as for a group that was all lost. */
static const struct sample *quicker_of(const struct sample *first, const struct sample *second)
{
    return !first || (second && second->delay_ns < first->delay_ns) ? second : first;
}

/* Jitter leaves the quickest packet of each group alone; a queue lifts it, step by step. */
static void find_climb(const struct timeline *timeline, const struct sample *const *groups,
                       size_t count, int64_t least_ns, struct queue_buildup *highest)
{
    /* From one side, a gentler climb could be a slight change in the sender's own pace. */
    double least_slope = timeline->kind == TIMELINE_STREAM ? 0.15 : 0;
    const struct sample *foot = NULL, *previous = NULL;
    int64_t largest_step_ns = 0;
    size_t steps = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sample *quickest = groups[i];
        if (!quickest)
            continue;
        if (previous && (double)(quickest->delay_ns - previous->delay_ns) >
                            least_slope * (double)(quickest->sent_ns - previous->sent_ns)) {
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

/* In groups of 1, 2, 4 and so on, each known by its quickest packet. */
static void find_climbs(const struct timeline *run, int64_t least_ns, struct queue_buildup *highest)
{
    const struct sample **groups = allocate_unset(run->count, sizeof(struct sample *));
    for (size_t i = 0; i < run->count; i++)
        groups[i] = sample_lost(&run->samples[i]) ? NULL : &run->samples[i];
    for (size_t size = 1; size * LEAST_QUEUE_STEPS < run->count; size *= 2) {
        size_t count = run->count / size;
        find_climb(run, groups, count, least_ns, highest);
        for (size_t i = 0; i < count / 2; i++)
            groups[i] = quicker_of(groups[2 * i], groups[2 * i + 1]);
    }
    free((void *)groups);
}

static struct queue_buildup find_queue(const struct timeline *timeline, const struct times *delays,
                                       int64_t least_ns)
{
    struct queue_buildup highest = { 0 };
    least_ns = time_max(least_ns, LEAST_QUEUE_NS);
    if (times_quantile(delays, 1) - times_quantile(delays, 0) < least_ns)
        return highest;
    least_ns = time_max(least_ns, 7 * noise_ns(timeline));
    struct timeline run;
    for (size_t from = 0; from < timeline->count; from += run.count) {
        run = timeline_run(timeline, from);
        find_climbs(&run, least_ns, &highest);
    }
    return highest;
}

bool wakes_radio(const struct timeline *timeline, const struct symptoms *symptoms, size_t index)
{
    return symptoms->first.slow && follows_idling(timeline, index) &&
           timeline->samples[index].delay_ns <= symptoms->usual_ns + LONGEST_WAKE_NS;
}

/* A stall begins at once: the packet before it was not held up. */
static struct long_stalls find_stalls(const struct timeline *timeline,
                                      const struct symptoms *symptoms, int64_t least_ns)
{
    struct long_stalls stalls = { 0 };
    int64_t before_ns = symptoms->usual_ns;
    for (size_t i = 0; i < timeline->count; i++) {
        const struct sample *sample = &timeline->samples[i];
        if (sample_lost(sample))
            continue;
        int64_t length_ns = sample->delay_ns - before_ns;
        before_ns = sample->delay_ns;
        if (length_ns < least_ns || wakes_radio(timeline, symptoms, i))
            continue;
        stalls.count++;
        stalls.total_ns += length_ns;
        if (length_ns > stalls.longest_ns) {
            stalls.longest_ns = length_ns;
            stalls.longest_at_ns = sample->sent_ns;
        }
    }
    return stalls;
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

/* Not the median, which a long stall at the start of a short log would set. */
static int64_t usual_delay_ns(const struct times *delays)
{
    int64_t low_ns = times_quantile(delays, 0.1);
    struct times calm = *delays;
    while (calm.count > 0 && calm.ns[calm.count - 1] > low_ns + time_max(3 * SPIKE_NS, low_ns))
        calm.count--;
    return times_quantile(&calm, 0.5);
}

struct symptoms symptoms_find(const struct timeline *timeline, int64_t beacon_ns)
{
    struct times delays = timeline_delays(timeline);
    struct symptoms symptoms = { .median_ns = times_quantile(&delays, 0.5),
                                 .usual_ns = usual_delay_ns(&delays),
                                 .p99_ns = times_quantile(&delays, 0.99) };
    bool enough = delays.count >= LEAST_ARRIVALS, trace = timeline->kind == TIMELINE_TRACE;
    if (timeline->shows_loss)
        symptoms.loss = loss_runs_find(timeline, 0);
    if (timeline->kind == TIMELINE_ROUND_TRIPS)
        symptoms.first = find_slow_first(timeline);
    if (enough)
        symptoms.batches = beacon_batches_find(timeline, &delays, beacon_ns);

    /* Waiting for beacons draws saw teeth of its own, so anything else must rise above those. */
    int64_t least_ns = time_max(LEAST_RISE_NS, symptoms.batches.beacons * beacon_ns * 3 / 2);
    if (timeline->kind == TIMELINE_STREAM)
        least_ns = time_max(least_ns, time_max(2 * LEAST_RISE_NS, timeline->interval_ns * 3 / 2));
    periods_find(timeline, &delays, least_ns, &symptoms);
    if (enough && timeline->steady && !trace)
        symptoms.queue = find_queue(timeline, &delays, least_ns);
    free(delays.ns);
    /* What a surge or a queue could reach is no stall. */
    least_ns = time_max(least_ns, 2 * time_max(symptoms.surges.peak_ns, symptoms.queue.to_ns));
    if (enough && !trace && (timeline->steady || (timeline->shows_loss && !timeline->erratic)))
        symptoms.stalls = find_stalls(timeline, &symptoms, time_max(LEAST_STALL_NS, least_ns));
    return symptoms;
}
