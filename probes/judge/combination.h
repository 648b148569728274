/* One point of a sweep: a value on each axis. */
#ifndef LAGBENCH_PROBES_JUDGE_COMBINATION_H
#define LAGBENCH_PROBES_JUDGE_COMBINATION_H

#include <stdint.h>

#include "probes/judge/text_list.h"

/* Every combination has the first three axes; its varied keys follow. */
enum { AXIS_SCENARIO, AXIS_TOPOLOGY, AXIS_PLAYERS, AXIS_FIRST_VARIED };
extern const char *const fixed_axes[AXIS_FIRST_VARIED];

struct axis_value {
    const char *axis;
    const char *value; /* NULL where it is left open */
};

/* It owns the list. The texts are from text_shared. */
struct combination {
    struct axis_value *at;
    size_t count, capacity;
};

/* NULL and 0 leave an axis open. */
struct combination combination_new(const char *scenario, const char *topology, uint32_t players);
void combination_vary(struct combination *combination, const char *key, const char *value);
struct combination combination_copy(const struct combination *combination);
void combination_release(struct combination *combination);

bool combination_varies(const struct combination *combination, const char *key);
/* NULL if it has none. */
const char *combination_value(const struct combination *combination, const char *axis);
/* That value as a reader would name it: "p2p", "4 players", "game.rate=20". Free it. */
char *combination_label(const struct combination *combination, const char *axis);
/* "3g, p2p, 4 players, game.rate=20": on the listed axes, or on all if that is NULL. Free it. */
char *combination_name(const struct combination *combination, const struct text_list *axes);
/* Its whole name, or "all runs" if it leaves every axis open. Free it. */
char *combination_describe(const struct combination *combination);

/* {scenario, topology, players, vary}, with the members of `more`, which it takes; may be NULL. */
json_t *combination_json(const struct combination *combination, json_t *more);
/* What is missing or of the wrong type is left open. */
struct combination combination_read(const json_t *json);

#endif
