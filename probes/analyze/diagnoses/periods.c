#include "probes/analyze/diagnoses/periods.h"

#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/analyze/diagnoses/rhythm.h"

enum { MOST_DROPOUTS = 256 };

/* Of the runs that lose `least` packets or more. `*evidence` is how surprising their rhythm is. */
static struct dropouts find_dropouts_of(const struct timeline *timeline, size_t least,
                                        double *evidence)
{
    struct dropouts found = { 0 };
    struct times starts = { 0 };
    for (size_t i = 0, run = 0; i < timeline->count; i++) {
        if (sample_lost(&timeline->samples[i])) {
            run++;
            continue;
        }
        if (run >= least && starts.count < MOST_DROPOUTS) {
            times_add(&starts, timeline->samples[i - run].sent_ns);
            found.length_ns += (int64_t)run * timeline->interval_ns;
        }
        run = 0;
    }
    struct rhythm rhythm = rhythm_find(&starts, timeline->interval_ns);
    found.period_ns = rhythm.period_ns;
    found.count = starts.count;
    found.in_step = rhythm.repeats + 1;
    found.length_ns /= time_max(1, (int64_t)starts.count);
    *evidence = rhythm.surprise;
    free(starts.ns);
    return found;
}

/* Chance losses come in between, so ever longer runs are tried. */
static struct dropouts find_dropouts(const struct timeline *timeline, size_t longest)
{
    struct dropouts best = { 0 };
    double strongest = 0, evidence;
    for (size_t least = 2; least <= longest; least += (least + 1) / 2) {
        struct dropouts found = find_dropouts_of(timeline, least, &evidence);
        if (found.period_ns && evidence > strongest) {
            strongest = evidence;
            best = found;
        }
    }
    return best;
}

enum pattern { PATTERN_SURGES, PATTERN_DROPOUTS, PATTERN_HANDOVER };

struct run_periods {
    size_t samples;
    struct surges surges;
    struct dropouts dropouts;
    struct handover handover;
};

static struct run_periods search_run(const struct timeline *run, const struct times *delays,
                                     int64_t least_rise_ns, const struct symptoms *whole)
{
    struct run_periods found = { .samples = run->count };
    if (whole->loss.likely_bursty)
        found.dropouts = find_dropouts(run, whole->loss.longest);
    if (delays->count >= LEAST_ARRIVALS && run->steady) {
        found.surges = surges_find(run, delays, least_rise_ns);
        if (!whole->batches.beacons && run->kind != TIMELINE_TRACE)
            found.handover = handover_find(run, delays);
    }
    /* A quicker rhythm that is as high only happens to fit into 15 s. */
    if (found.surges.period_ns && found.surges.period_ns < HANDOVER_PERIOD_NS * 9 / 10 &&
        found.handover.turns) {
        if (found.handover.peak_ns > found.surges.peak_ns * 3 / 2)
            found.surges = (struct surges){ 0 };
        else
            found.handover = (struct handover){ 0 };
    }
    return found;
}

static int64_t period_of(const struct run_periods *run, enum pattern pattern)
{
    if (pattern == PATTERN_HANDOVER)
        return run->handover.turns ? HANDOVER_PERIOD_NS : 0;
    return pattern == PATTERN_SURGES ? run->surges.period_ns : run->dropouts.period_ns;
}

/* Among hundreds of runs, one is bound to show some period by chance. */
static const struct run_periods *agreed(const struct run_periods *runs, size_t count,
                                        enum pattern pattern)
{
    static const struct run_periods none;
    const struct run_periods *best = &none;
    size_t most = 0, total = 0;
    for (const struct run_periods *run = runs; run < runs + count; run++) {
        int64_t period_ns = period_of(run, pattern);
        size_t support = 0;
        for (size_t i = 0; period_ns && i < count; i++) {
            if (llabs(period_of(&runs[i], pattern) - period_ns) <= period_ns / 20)
                support += runs[i].samples;
        }
        total += run->samples;
        if (support > most || (support && support == most && run->samples > best->samples)) {
            most = support;
            best = run;
        }
    }
    return 3 * most >= total ? best : &none;
}

void periods_find(const struct timeline *timeline, const struct times *delays,
                  int64_t least_rise_ns, struct symptoms *symptoms)
{
    struct run_periods *runs = NULL;
    size_t count = 0, capacity = 0;
    struct timeline run;
    for (size_t from = 0; from < timeline->count; from += run.count) {
        run = timeline_run(timeline, from);
        if (run.count < LEAST_ARRIVALS)
            continue;
        runs = grow(runs, &capacity, count + 1, sizeof *runs);
        bool is_whole = run.count == timeline->count;
        struct times own = is_whole ? (struct times){ 0 } : timeline_delays(&run);
        runs[count++] = search_run(&run, is_whole ? delays : &own, least_rise_ns, symptoms);
        free(own.ns);
    }
    if (!runs)
        return;
    symptoms->surges = agreed(runs, count, PATTERN_SURGES)->surges;
    symptoms->dropouts = agreed(runs, count, PATTERN_DROPOUTS)->dropouts;
    symptoms->handover = agreed(runs, count, PATTERN_HANDOVER)->handover;
    free(runs);
}
