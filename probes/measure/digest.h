/* One number that tells two runs apart: fills the result's `digest`. */
#ifndef LAGBENCH_PROBES_MEASURE_DIGEST_H
#define LAGBENCH_PROBES_MEASURE_DIGEST_H

#include "probes/measure/recorder.h"

struct probe *digest_new(const struct recorder_setup *setup);
/* In place of the probe's `fate`. */
void digest_fate(struct probe *probe, const struct packet_record *record);

#endif
