/* Real programs behind the preload library: in virtual time, or on the real clock. */
#ifndef LAGBENCH_DRIVERS_PRELOADED_HOST_RUN_H
#define LAGBENCH_DRIVERS_PRELOADED_HOST_RUN_H

#include "bench/programs/plan.h"
#include "bench/run/experiment.h"
#include "bench/run/status.h"

struct preload_options {
    bool virtual_time;
    bool journal;
    int64_t time_step_ns;       /* in virtual time, how late a packet may be; 0 is exact */
    int64_t watchdog_ns;        /* of real time, for peers that take turns */
    status_shower *show_status; /* on the real clock; may be NULL */
};

/* Plays until the peers exit, the duration, an interrupt or the watchdog, and concludes. */
bool preload_run(struct experiment *experiment, const struct peer_plan *plan,
                 const struct preload_options *options, struct error *error);

#endif
