/* The time that flows were starved, which adds up over them, and the figures that it gives. */
#ifndef LAGBENCH_PROBES_MEASURE_STARVED_TOTALS_H
#define LAGBENCH_PROBES_MEASURE_STARVED_TOTALS_H

#include "probes/measure/flow_figures.h"

/* Starts zeroed. */
struct starved_totals {
    bool measured;
    double active_ns, starved_ns;
    struct histogram lengths;
    struct reason_sums *by_cause_ns;
};

void starved_totals_merge(struct starved_totals *into, const struct starved_totals *from);
/* NaN if it was not measured. */
double starved_totals_ratio(const struct starved_totals *totals);
/* Fills in `starved_ms`, `starved_ratio` and `starved_causes`, which follow the drops. */
void starved_totals_describe(const struct starved_totals *totals, struct flow_figures *figures);
void starved_totals_release(struct starved_totals *totals);

#endif
