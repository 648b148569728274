/* Renders findings: those of a run, a comparison or an analysis, told apart by their content. */
#ifndef LAGBENCH_REPORTS_REPORT_H
#define LAGBENCH_REPORTS_REPORT_H

#include <stdio.h>

#include "probes/judge/comparison.h"
#include "probes/measure/recorder.h"

enum report_kind { REPORT_RUN, REPORT_COMPARISON, REPORT_ANALYSIS, REPORT_HUNT };

enum report_kind report_kind(const json_t *result);
/* With its article: "a run". */
const char *report_kind_name(enum report_kind kind);

/*
 * In all that follows, `comparison` is that of a sweep's result, and NULL for any other kind. Write
 * errors are left in the stream, and `findings->series` may be NULL or empty.
 */

/* Gives a result the headline that it lacks, as one stored by 1.0.0 does. */
void report_add_headline(json_t *result, const struct comparison *comparison);

void report_text(FILE *out, const struct findings *findings, const struct comparison *comparison,
                 bool colour);
void report_html(FILE *out, const struct findings *findings, const struct comparison *comparison);
void report_markdown(FILE *out, const struct findings *findings,
                     const struct comparison *comparison);
/* As result.json holds it. False if a sweep's runs cannot be read back. */
bool report_json(FILE *out, const struct findings *findings, const struct comparison *comparison,
                 struct error *error);
/* For these two, a comparison must be one that was read. */
void report_csv(FILE *out, const struct findings *findings, const struct comparison *comparison);
void report_junit(FILE *out, const struct findings *findings, const struct comparison *comparison);

#endif
