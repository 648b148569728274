/* The folder that a run, a sweep or an analysis writes. */
#ifndef LAGBENCH_RUN_FOLDER_H
#define LAGBENCH_RUN_FOLDER_H

#include <stdio.h>

#include "bench/run/packet_log.h"
#include "probes/judge/comparison.h"
#include "probes/measure/recorder.h"

/*
 * Makes the folder and its parents, and has what is written there recorded. One that holds anything
 * is refused unless `force`, or it lies in a folder that this command prepared. Then what lagbench
 * and its runs left there is removed, result.json first, and nothing else. It is always refused,
 * untouched, if another lagbench is using it, or if an input or a user's file would be replaced.
 */
bool folder_prepare(const char *path, bool force, struct error *error);
/* The same, for a folder that will also hold a scenario and a run's logs. */
bool folder_prepare_for_run(const char *path, bool force, enum packet_log_form form,
                            struct error *error);
/* Has what is written in an existing folder recorded, and removes nothing. */
bool folder_continue(const char *path, struct error *error);
/* Makes a new folder runs/DATE-TIME-LABEL and returns its path, to free; NULL on error. */
char *folder_make_fresh(const char *label, struct error *error);

/* Whole or not at all. The flags are those of json_write. */
bool folder_write_json(const char *folder, const char *name, const json_t *json, size_t flags,
                       struct error *error);
/*
 * Writes report.html and then result.json, which marks the folder as whole. A sweep gives its
 * `comparison`; others, NULL.
 */
bool findings_save(const char *folder, const struct findings *findings,
                   const struct comparison *comparison, struct error *error);

#endif
