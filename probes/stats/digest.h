/* One number that tells two runs apart: fills the result's `digest`. */
#ifndef LAGBENCH_PROBES_STATS_DIGEST_H
#define LAGBENCH_PROBES_STATS_DIGEST_H

#include "probes/recorder.h"

struct probe *digest_new(const struct recorder_setup *setup);

#endif
