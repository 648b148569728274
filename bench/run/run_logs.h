/*
 * The logs in a run's folder, and the room for them. A full disk costs the logs their end, but
 * never the run its result: they stop while there is room for that, and the run goes on.
 */
#ifndef LAGBENCH_RUN_RUN_LOGS_H
#define LAGBENCH_RUN_RUN_LOGS_H

#include "bench/run/disk_forecast.h"
#include "bench/run/log_file.h"

struct run_logs;

/*
 * `forecast` says which run they are of. `warn`, which may be NULL, is told at once that the disk
 * will be full, or is.
 */
struct run_logs *run_logs_new(struct run_forecast forecast, bool real_time,
                              void (*warn)(const char *message));
/* Removes those that were not closed. It may be NULL. */
void run_logs_free(struct run_logs *logs);

/* `name` leads from the folder. The log lasts as long as `logs`. NULL on error. */
struct log_file *run_logs_add(struct run_logs *logs, const char *name, struct error *error);
/* For a file that is written in some other way, and is not whole. */
void run_logs_note_cut(struct run_logs *logs, const char *message);

/* Call it several times in each second of the run. */
void run_logs_watch_disk(struct run_logs *logs, int64_t now_ns);

/*
 * Closes them, and makes room for the findings. If any is not whole, the result gets a warning,
 * which `error` gets too, and `logs_cut`; it then returns false.
 */
bool run_logs_close(struct run_logs *logs, struct findings *findings, struct error *error);

#endif
