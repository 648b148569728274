/* What a sweep keeps of a finished experiment, whichever driver ran it. */
#ifndef LAGBENCH_DRIVERS_SWEEP_OUTCOME_H
#define LAGBENCH_DRIVERS_SWEEP_OUTCOME_H

#include "bench/drivers/experiment.h"
#include "probes/comparison/kept_run.h"

/* Judges the experiment, and fills `result` and `unjudged`. */
void outcome_judge(struct outcome *outcome, struct experiment *experiment);

#endif
