#include "probes/measure/starved_totals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void starved_totals_merge(struct starved_totals *into, const struct starved_totals *from)
{
    into->measured |= from->measured;
    into->active_ns += from->active_ns;
    into->starved_ns += from->starved_ns;
    histogram_merge(&into->lengths, &from->lengths);
    reason_sums_merge(&into->by_cause_ns, from->by_cause_ns);
}

double starved_totals_ratio(const struct starved_totals *totals)
{
    if (!totals->measured)
        return NAN;
    return totals->starved_ns > 0 ? totals->starved_ns / totals->active_ns : 0;
}

/* Blames that have one name have one share. */
static void add_share(struct flow_figures *figures, unsigned blame, double share)
{
    struct reason_sum *item = figures->reasons + figures->drop_reasons;
    const struct reason_sum *end = item + figures->starved_causes;
    while (item < end && strcmp(blame_name(item->reason), blame_name(blame)) != 0)
        item++;
    if (item == end) {
        *item = (struct reason_sum){ blame, 0 };
        figures->starved_causes++;
    }
    item->amount = fmin(item->amount + share, 1);
}

void starved_totals_describe(const struct starved_totals *totals, struct flow_figures *figures)
{
    /* A flow that never starved has lengths of 0, so that it passes a limit on them. */
    figures->starved_ms = totals->measured && !totals->lengths.count
                              ? (struct distribution){ 0 }
                              : histogram_distribution(&totals->lengths, NS_PER_MS);
    figures->starved_ratio = starved_totals_ratio(totals);
    figures->starved_causes = 0;
    for (size_t i = 0; i < reason_sums_count(totals->by_cause_ns); i++) {
        struct reason_sum cause = totals->by_cause_ns->items[i];
        if (cause.amount > 0)
            add_share(figures, cause.reason, cause.amount / totals->starved_ns);
    }
}

void starved_totals_release(struct starved_totals *totals)
{
    histogram_release(&totals->lengths);
    free(totals->by_cause_ns);
}
