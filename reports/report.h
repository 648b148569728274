/* Renders findings: those of a run, a comparison or an analysis, told apart by their content. */
#ifndef LAGBENCH_REPORTS_REPORT_H
#define LAGBENCH_REPORTS_REPORT_H

#include <stdio.h>

#include "probes/recorder.h"

/* `findings->series` may be NULL or empty. Write errors are left in the stream. */
void report_text(FILE *out, const struct findings *findings, bool colour);
void report_html(FILE *out, const struct findings *findings);

#endif
