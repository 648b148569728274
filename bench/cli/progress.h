/* How far a sweep is, on standard error: with a bar, when that is a terminal. */
#ifndef LAGBENCH_CLI_PROGRESS_H
#define LAGBENCH_CLI_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bench/run/disk_forecast.h"

/* Starts zeroed, but for the first five. */
struct progress {
    bool real_time; /* then it says how long the runs will take, terminal or not */
    int64_t run_ns; /* the most that one lasts; TIME_NEVER if the programs decide */
    size_t at_once;
    bool may_end_early; /* a search may need fewer runs than it has room for */
    struct sweep_forecast disk;

    bool started, visible;
    size_t done_at_start;
    int64_t started_ns, drawn_ns;
};

/* `watcher` is a struct progress. */
void progress_show(void *watcher, size_t done, size_t total);
void progress_erase(struct progress *progress);

#endif
