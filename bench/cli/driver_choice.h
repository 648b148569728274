/* The flags that choose and set up a driver of programs. */
#ifndef LAGBENCH_CLI_DRIVER_CHOICE_H
#define LAGBENCH_CLI_DRIVER_CHOICE_H

#include "bench/cli/command.h"
#include "bench/drivers/namespaces/driver.h"
#include "bench/drivers/preloaded/driver.h"

extern const struct flag namespace_flags[]; /* --outside, --forward */
extern const struct flag preload_flags[];   /* --virtual-time, --journal and their kin */

union chosen_driver {
    struct driver driver;
    struct namespaces_driver namespaces;
    struct preloaded_driver preloaded;
};

/* Fills `chosen` and points the options at it. They hold the programs already. */
bool driver_choose(const struct arguments *arguments, struct experiment_options *options,
                   bool many_runs, union chosen_driver *chosen, struct error *error);

#define TIME_STEP_FLAG \
    { \
        "time-step", "TIME", \
            "In virtual time, let a peer run this far ahead: faster, but packets may be that " \
            "late", \
            false \
    }
/* Leaves `step_ns` as it is without --time-step. */
bool time_step_read(const struct arguments *arguments, int64_t *step_ns, struct error *error);
/* --watchdog, or its default. */
bool watchdog_read(const struct arguments *arguments, int64_t *watchdog_ns, struct error *error);

#endif
