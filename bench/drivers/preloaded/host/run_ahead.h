/* Tells the peers how far each may run in virtual time without the driver; see shared/turns.h. */
#ifndef LAGBENCH_DRIVERS_PRELOADED_HOST_RUN_AHEAD_H
#define LAGBENCH_DRIVERS_PRELOADED_HOST_RUN_AHEAD_H

#include "bench/drivers/preloaded/host/hosted_run.h"
#include "bench/network/forecast.h"

/* Before each turn that the driver gives. */
void run_ahead_allow(struct hosted_run *run, struct forecast *forecast);

#endif
