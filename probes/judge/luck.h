/* How far luck alone can move a metric, judged from one run. docs/diff.md gives the reasons. */
#ifndef LAGBENCH_PROBES_JUDGE_LUCK_H
#define LAGBENCH_PROBES_JUDGE_LUCK_H

#include "probes/measure/metric.h"

enum { NOISE_DEVIATIONS = 3 };

/* Each is 0 where nothing is known. */
struct metric_luck {
    double deviation;      /* standard, from the run's own counts and spread */
    double other_seed;     /* how much further it can move on another seed */
    double other_topology; /* how far it can move when another topology meets the same seed */
};

struct metric_luck luck_of(struct metric metric, const json_t *result);
/* What another seed can change in any case, as a share of the figure. */
double luck_share(struct metric metric);

#endif
