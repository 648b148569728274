/* A progress bar on standard error, when that is a terminal. */
#ifndef LAGBENCH_CLI_PROGRESS_H
#define LAGBENCH_CLI_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct progress {
    bool started, visible;
    size_t done_at_start;
    int64_t started_ns, drawn_ns;
};

/* `watcher` is a struct progress. */
void progress_show(void *watcher, size_t done, size_t total);
void progress_erase(struct progress *progress);

#endif
