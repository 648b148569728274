/* How packets arrive: fills the result's `traffic` and `flows`. */
#ifndef LAGBENCH_PROBES_MEASURE_ARRIVAL_STATS_H
#define LAGBENCH_PROBES_MEASURE_ARRIVAL_STATS_H

#include "probes/measure/recorder.h"

struct probe *arrival_stats_new(const struct recorder_setup *setup);

/* In place of the probe's callbacks of those names. */
void arrival_stats_sent(struct probe *probe, const struct packet_record *record, bool first);
void arrival_stats_fate(struct probe *probe, const struct packet_record *record);
void arrival_stats_aired(struct probe *probe);

#endif
