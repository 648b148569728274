/* Reference peers in simulated time. */
#ifndef LAGBENCH_DRIVERS_SIM_H
#define LAGBENCH_DRIVERS_SIM_H

#include "bench/drivers/experiment.h"

/* Plays to the duration or an interrupt, and concludes. False if a script failed. */
bool sim_run(struct experiment *experiment, struct error *error);

#endif
