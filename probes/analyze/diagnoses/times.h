/* A list of times, and its quantiles. */
#ifndef LAGBENCH_PROBES_ANALYZE_DIAGNOSES_TIMES_H
#define LAGBENCH_PROBES_ANALYZE_DIAGNOSES_TIMES_H

#include <stdint.h>

#include "bench/core/memory.h"

/* Starts zeroed; free `ns`. */
struct times {
    int64_t *ns;
    size_t count, capacity;
};

/* An empty list, for when the most that it will hold is known. */
struct times times_with_room(size_t capacity);

static inline void times_add(struct times *times, int64_t ns)
{
    if (times->count == times->capacity)
        times->ns = grow(times->ns, &times->capacity, times->count + 1, sizeof ns);
    times->ns[times->count++] = ns;
}

void times_sort(struct times *times);
/* Of sorted times, nearest-rank; 0 if there are none. */
int64_t times_quantile(const struct times *sorted, double share);
/* The same of times in any order, which it changes. Quicker than sorting, for one or two. */
int64_t times_select(struct times *times, double share);
/* The median; then frees them. */
int64_t times_take_median(struct times *times);

#endif
