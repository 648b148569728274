/* What a comparison keeps of each player of a run: where it sat, and its yardstick. */
#ifndef LAGBENCH_PROBES_JUDGE_PLAYERS_H
#define LAGBENCH_PROBES_JUDGE_PLAYERS_H

#include <stdint.h>

#include "probes/measure/yardstick.h"

enum { MOST_KEPT_PLAYERS = 32 };

struct kept_player {
    const char *media; /* their names; empty for one that is wired to the bridge */
    double values[YARD_COUNT];
};

/* Starts zeroed. The first of them, counting from the first peer that plays. */
struct kept_players {
    struct kept_player *items;
    size_t count;
    bool hosted; /* peer 1 does not play */
};

void kept_players_read(struct kept_players *players, const json_t *result);
void kept_players_release(struct kept_players *players);
/* The first player, from 1, that is on other media in the one than in the other; 0 if none is. */
size_t kept_players_misplaced(const struct kept_players *a, const struct kept_players *b);

#endif
