/* Reads findings back, and refuses those that are incomplete, damaged or of a newer format. */
#ifndef LAGBENCH_RUN_STORED_FINDINGS_H
#define LAGBENCH_RUN_STORED_FINDINGS_H

#include "bench/core/error.h"
#include "probes/judge/comparison.h"
#include "probes/measure/recorder.h"

/* Starts zeroed, and must not move once loaded. Release it whatever happens. */
struct stored_findings {
    bool trimmed; /* may be set first, if it is for no report: see comparison_trim */
    struct findings findings;
    struct comparison *comparison; /* NULL unless it is a sweep's */

    char *path;
    struct json_file *file;
    struct long_list lists[COMPARISON_LISTS];
    bool lacks_headlines;
    struct error problem; /* the first item of a list that could not be read */
};

/* `path` is a folder, or a file that holds what --json printed. This leaves out the series. */
bool stored_result_load(struct stored_findings *stored, const char *path, struct error *error);
/* The same with a folder's series; a lone file has none. */
bool stored_findings_load(struct stored_findings *stored, const char *path, struct error *error);
/* A sweep's lists are read again when they are used. False if that has failed. */
bool stored_findings_check(const struct stored_findings *stored, struct error *error);
void stored_findings_release(struct stored_findings *stored);

#endif
