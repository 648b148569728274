/* Files compiled into the binary: built-in scenarios and dissectors, and the reports' assets. */
#ifndef LAGBENCH_CORE_EMBEDDED_H
#define LAGBENCH_CORE_EMBEDDED_H

#include <stddef.h>

struct embedded_file {
    const char *path; /* in the source tree: "scenarios/lan.lua" */
    const char *text; /* NUL-terminated */
    size_t size;
};

/* Sorted by path; ends with a NULL path. */
extern const struct embedded_file embedded_files[];

/* NULL if there is none. */
const struct embedded_file *embedded_find(const char *path);

#endif
