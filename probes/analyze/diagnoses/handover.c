#include "probes/analyze/diagnoses/handover.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/analyze/diagnoses/rhythm.h"

#define SURROUNDINGS_NS (2 * NS_PER_S) /* a handover disturbs less than this */
#define LEVEL_NS (5 * NS_PER_S)        /* a level is measured over this long */
#define LEAST_TOLERANCE_NS (300 * NS_PER_MS)
#define LEAST_SPIKE_MS 15.0
#define LEAST_STEP_MS 3.0

enum { LEAST_TURNS = 4 };

/* What marks a sample as the place of a handover. */
struct sign {
    double *scores;
    double least;      /* a lower score is no sign */
    double prominence; /* over the best score elsewhere in the turn */
};

/* The sample from `first` to before `end` that stands out; `end` if none does. */
static size_t peak_of(const struct sample *samples, const struct sign *sign, size_t first,
                      size_t end, int64_t reach_ns)
{
    size_t peak = first;
    double best = sign->scores[first];
    for (size_t i = first; i < end; i++) {
        if (sign->scores[i] > best)
            best = sign->scores[peak = i];
    }
    if (best < sign->least)
        return end;
    for (size_t i = first; i < end; i++) {
        int64_t apart_ns = llabs(samples[i].sent_ns - samples[peak].sent_ns);
        if (time_min(apart_ns, HANDOVER_PERIOD_NS - apart_ns) > reach_ns &&
            sign->scores[i] * sign->prominence > best)
            return end;
    }
    return peak;
}

/* Folds the run at 15 s: does each turn's peak lie where that of the turn before did? */
static struct handover fold(const struct timeline *run, const struct sign *sign, int64_t reach_ns)
{
    const struct sample *samples = run->samples;
    int64_t tolerance_ns = time_max(LEAST_TOLERANCE_NS, run->interval_ns * 11 / 10);
    int64_t before_ns = TIME_UNKNOWN;
    struct handover found = { 0 };
    struct times peaks = { 0 };
    size_t pairs = 0;
    for (size_t first = 0, end = 0; first < run->count; first = end) {
        int64_t turn = (samples[first].sent_ns - samples[0].sent_ns) / HANDOVER_PERIOD_NS;
        while (end < run->count &&
               (samples[end].sent_ns - samples[0].sent_ns) / HANDOVER_PERIOD_NS == turn)
            end++;
        size_t peak = peak_of(samples, sign, first, end, reach_ns);
        int64_t at_ns = peak < end ? samples[peak].sent_ns : TIME_UNKNOWN;
        bool paired = at_ns != TIME_UNKNOWN && before_ns != TIME_UNKNOWN;
        pairs += paired;
        found.turns++;
        if (paired && llabs(at_ns - before_ns - HANDOVER_PERIOD_NS) <= tolerance_ns) {
            found.at_ns = found.in_step++ ? found.at_ns : at_ns;
            times_add(&peaks, samples[peak].delay_ns);
        }
        before_ns = at_ns;
    }
    found.peak_ns = times_take_median(&peaks);
    double chance = (double)(2 * tolerance_ns + run->interval_ns) / (double)HANDOVER_PERIOD_NS;
    bool convincing =
        4 * found.in_step >= found.turns && 2 * found.in_step >= pairs &&
        surprise((double)found.in_step, (double)pairs, chance) >= LEAST_SURPRISE + 0.5;
    found.in_step++;
    return convincing ? found : (struct handover){ 0 };
}

/* Sums of the delays before each sample, with spikes cut down and losses filled in. */
static double *level_sums(const struct timeline *run, const struct times *delays)
{
    double *sums = allocate(run->count + 1, sizeof *sums);
    int64_t cap_ns = times_quantile(delays, 0.95), delay_ns = times_quantile(delays, 0.5);
    for (size_t i = 0; i < run->count; i++) {
        if (!sample_lost(&run->samples[i]))
            delay_ns = time_min(run->samples[i].delay_ns, cap_ns);
        sums[i + 1] = sums[i] + time_to_ms(delay_ns);
    }
    return sums;
}

static double step_ms(const struct timeline *run, const double *sums, size_t index)
{
    size_t width = (size_t)time_max(2, LEVEL_NS / run->interval_ns);
    if (index < width || index + width > run->count)
        return 0;
    return fabs(sums[index + width] - 2 * sums[index] + sums[index - width]) / (double)width;
}

/* Whether the level steps further at the handovers than half way between them. */
static bool levels_shift(const struct timeline *run, const double *sums, int64_t at_ns)
{
    double steps_ms[2] = { 0 };
    int64_t half_ns = HANDOVER_PERIOD_NS / 2;
    int64_t half = -((at_ns - run->samples[0].sent_ns) / half_ns);
    for (size_t i = 0; i < run->count; i++) {
        if (run->samples[i].sent_ns >= at_ns + half * half_ns)
            steps_ms[half++ & 1] += step_ms(run, sums, i);
    }
    return steps_ms[0] > 2 * steps_ms[1] + 1;
}

struct handover handover_find(const struct timeline *run, const struct times *delays)
{
    struct handover found = { 0 };
    if (timeline_span_ns(run) < (LEAST_TURNS - 1) * HANDOVER_PERIOD_NS ||
        run->interval_ns > SURROUNDINGS_NS)
        return found;
    double *scores = allocate_unset(run->count, sizeof *scores), *sums = level_sums(run, delays);
    int64_t median_ns = times_quantile(delays, 0.5);
    for (size_t i = 0; i < run->count; i++)
        scores[i] = time_to_ms(run->samples[i].delay_ns - median_ns);
    found = fold(run, &(struct sign){ scores, LEAST_SPIKE_MS, 1.3 }, SURROUNDINGS_NS);
    if (!found.turns) {
        for (size_t i = 0; i < run->count; i++)
            scores[i] = sample_lost(&run->samples[i]);
        found = fold(run, &(struct sign){ scores, 1, 2 }, SURROUNDINGS_NS);
    }
    /* A ping a second misses most of the spikes, but not the new level that follows each. */
    if (!found.turns) {
        for (size_t i = 0; i < run->count; i++)
            scores[i] = step_ms(run, sums, i);
        found = fold(run, &(struct sign){ scores, LEAST_STEP_MS, 1.3 }, LEVEL_NS);
    }
    found.levels_shift = found.turns && levels_shift(run, sums, found.at_ns);
    free(scores);
    free(sums);
    return found;
}
