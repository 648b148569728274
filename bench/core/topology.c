#include "bench/core/topology.h"

static const struct setting game_basics[] = {
    { .name = "rate",
      .kind = SETTING_FREQUENCY,
      .offset = offsetof(struct game_basics, rate_hz),
      .initial = "35",
      .least = "1",
      .most = "10000",
      .help = "Tics a second" },
};

const struct setting_table game_basics_table = SETTING_TABLE(game_basics, struct game_basics);
