/* Amounts by reason, where few of the many reasons ever occur. */
#ifndef LAGBENCH_PROBES_MEASURE_REASON_SUMS_H
#define LAGBENCH_PROBES_MEASURE_REASON_SUMS_H

#include <stddef.h>

struct reason_sum {
    unsigned reason;
    double amount;
};

/* NULL is an empty one. Release it with free. */
struct reason_sums {
    size_t count;
    struct reason_sum items[]; /* by reason, ascending */
};

void reason_sums_add(struct reason_sums **sums, unsigned reason, double amount);
void reason_sums_merge(struct reason_sums **into, const struct reason_sums *from);

static inline size_t reason_sums_count(const struct reason_sums *sums)
{
    return sums ? sums->count : 0;
}

#endif
