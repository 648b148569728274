#include "probes/analyze/diagnoses/timeline.h"

#include <math.h>

struct timeline timeline_run(const struct timeline *timeline, size_t from)
{
    struct timeline run = *timeline;
    run.samples += from;
    run.count = 1;
    while (from + run.count < timeline->count && !(run.samples[run.count].flags & SAMPLE_NEW_RUN))
        run.count++;
    return run;
}

static struct times answered(const struct timeline *timeline, bool arrivals)
{
    struct times times = times_with_room(timeline->count);
    for (size_t i = 0; i < timeline->count; i++) {
        const struct sample *sample = &timeline->samples[i];
        if (!sample_lost(sample))
            times_add(&times, arrivals ? sample_arrival_ns(sample) : sample->delay_ns);
    }
    times_sort(&times);
    return times;
}

struct times timeline_delays(const struct timeline *timeline)
{
    return answered(timeline, false);
}

struct times timeline_arrivals(const struct timeline *timeline)
{
    return answered(timeline, true);
}

double surprise(double hits, double trials, double chance)
{
    if (trials <= 0 || chance >= 1 || hits <= chance * trials)
        return 0;
    double share = hits / trials, misses = trials - hits;
    return hits * log(share / chance) + (misses > 0 ? misses * log((1 - share) / (1 - chance)) : 0);
}
