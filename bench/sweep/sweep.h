/*
 * Many runs in worker processes, whole or as one shard, kept on disk as they finish so that a
 * killed sweep can continue. It knows only that job i gives an outcome.
 */
#ifndef LAGBENCH_SWEEP_SWEEP_H
#define LAGBENCH_SWEEP_SWEEP_H

#include "bench/core/error.h"
#include "bench/sweep/search.h"

/*
 * Called in a worker process, which is asked to stop with SIGTERM (see interrupt.h). Fills a
 * zeroed outcome. False ends the sweep with that error.
 */
typedef bool sweep_job(void *context, size_t job, struct job_outcome *outcome, struct error *error);

struct sweep {
    const struct sweep_plan *plan; /* see sweep_plan.h */
    const char *command;
    sweep_job *run;
    void *context;
    bool fresh_workers; /* a new process for each job: for jobs that enter namespaces */
    bool seed_by_seed;  /* rivals take turns, so that a busy spell of the machine hits all alike */
    bool jobs_name_themselves;   /* in their errors, as the plan does not say what each plays */
    struct sweep_search *search; /* NULL to run every job */

    size_t workers;
    struct shard shard;
    const char *folder; /* NULL for none */
    bool force;
    bool resume;
    bool summary_only; /* nothing will ask for the runs' whole results */
    /* Called at the start, where `done` counts what was resumed, and after each job. */
    void (*progress)(void *watcher, size_t done, size_t total);
    void *watcher;
};

/* Fills a zeroed comparison; release it either way. After an interrupt it holds the runs so far. */
bool sweep_run(const struct sweep *sweep, struct comparison *comparison, struct error *error);

#endif
