/* A Mahimahi trace, as one flow with an arrival for each delivery opportunity. */
#ifndef LAGBENCH_PROBES_ANALYSIS_TRACE_ANALYSIS_H
#define LAGBENCH_PROBES_ANALYSIS_TRACE_ANALYSIS_H

#include "probes/analysis/analysis.h"
#include "probes/readers/text_source.h"

/* Reads the trace and completes the result. Unless NULL, `kept` receives its times. */
bool trace_analyse(struct text_source *text, struct analysis *analysis, struct times *kept,
                   struct error *error);

#endif
