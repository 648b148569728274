/* What repeats at regular times. Each run is searched alone, as runs keep no common beat. */
#ifndef LAGBENCH_PROBES_ANALYZE_DIAGNOSES_PERIODS_H
#define LAGBENCH_PROBES_ANALYZE_DIAGNOSES_PERIODS_H

#include "probes/analyze/diagnoses/symptoms.h"

/* Sets `surges`, `dropouts` and `handover`, where runs with a third of the samples agree. */
void periods_find(const struct timeline *timeline, const struct times *delays,
                  int64_t least_rise_ns, struct symptoms *symptoms);

#endif
