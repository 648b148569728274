/* What the players felt: fills the result's `game` and `peers` from game records. */
#ifndef LAGBENCH_PROBES_STATS_GAME_STATS_H
#define LAGBENCH_PROBES_STATS_GAME_STATS_H

#include "probes/recorder.h"

struct probe *game_stats_new(const struct recorder_setup *setup);

#endif
