/* A comparison's summary, arranged for reading: competitors across, everything else down. */
#ifndef LAGBENCH_REPORTS_GRID_H
#define LAGBENCH_REPORTS_GRID_H

#include <jansson.h>

/*
 * {axis, varying: [DIMENSION], labels: [text], groups: [{title, verdict, rows: {LABEL: ROW}}]}.
 * A dimension is "scenario", "topology", "players" or a varied setting. Each row is the summary's,
 * with `index`, `at`: {DIMENSION: text}, `smoothest` if it stalls clearly least of the unbeaten,
 * and `best` if it earns a star: it is unbeaten while some are not, or the smoothest of a trade.
 */
json_t *grid_new(const json_t *result);

/* "3g, p2p, 4 players, delay=5ms": in the listed dimensions, or all if that is NULL. Free it. */
char *combination_name(const json_t *combination, const json_t *dimensions);

/* A summary row's `part` ("mean", "low", "high") of a metric; NaN if it has none. */
double row_figure(const json_t *row, const char *metric, const char *part);
/* The greatest mean among a group's rows; NaN if none has one. */
double group_most(const json_t *group, const char *metric);
/* The result of the row's Nth run, from 0; NULL past the last. */
json_t *row_run(const json_t *result, const json_t *row, size_t index);

#endif
