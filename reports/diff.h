/* What changed beyond noise between two results of one kind. docs/reports.md gives the rules. */
#ifndef LAGBENCH_REPORTS_DIFF_H
#define LAGBENCH_REPORTS_DIFF_H

#include <jansson.h>
#include <stdio.h>

#include "bench/core/error.h"

/*
 * {format, compared, regressions, improvements, notes: [text], changes: [{of, metric, label,
 * before, after, threshold, verdict}]}, where a verdict is "worse", "better", "changed" or "same".
 * NULL if the two cannot be compared.
 */
json_t *diff_results(const json_t *before, const json_t *after, struct error *error);

void diff_write_text(FILE *out, const json_t *diff, const char *before_name, const char *after_name,
                     bool colour);

#endif
