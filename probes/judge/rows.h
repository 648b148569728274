/* A combination's runs as one row of figures, and groups of rows that differ on one axis. */
#ifndef LAGBENCH_PROBES_JUDGE_ROWS_H
#define LAGBENCH_PROBES_JUDGE_ROWS_H

#include "probes/judge/combination.h"
#include "probes/judge/kept_run.h"

/* Over a row's runs. `low` and `high` bound the 95% interval. What is unknown is NaN. */
struct row_metric {
    const struct metric *metric; /* lasts as long as the row */
    size_t count;
    double mean, low, high, least, most;
};

enum row_check { ROW_UNCHECKED, ROW_PASSED, ROW_FAILED };

struct summary_row {
    struct combination combination;
    const struct kept_run **runs; /* those that ran to their end, by seed */
    size_t run_count;
    struct combination tuned; /* only varied keys: the values that --tune chose */
    size_t cases;             /* that its comparison judges, each a chance of a false winner */
    enum row_check check;     /* unchecked if it has neither expectations nor failures */
    struct row_metric *metrics;
    size_t metric_count, metric_capacity;
};

/* Makes `check` and `metrics` from its runs. */
void row_summarise(struct summary_row *row);
/* Frees `metrics`, which row_summarise can make again. */
void row_drop_metrics(struct summary_row *row);
void row_release(struct summary_row *row);
size_t row_failed_runs(const struct summary_row *row);
size_t row_overloaded_runs(const struct summary_row *row);
/* One that the row lacks has no count, and NaN for each figure. */
const struct row_metric *row_metric(const struct summary_row *row, struct metric metric);
double row_mean(const struct summary_row *row, struct metric metric);
#define ROW_MEAN(row, ...) row_mean(row, METRIC(__VA_ARGS__))

/* The mean over its runs for one player, from 0; NaN if it was not measured. */
double row_player_mean(const struct summary_row *row, size_t player, enum yardstick measure);
/* " with game.buffer=2 and game.window=8", or nothing. */
void row_word_tuned(struct text *out, const struct summary_row *row);

/* A set of the figures that users' games and topologies name for themselves. Starts zeroed. */
struct figure_set {
    struct metric *items;
    size_t count, capacity;
};

/* Adds the mean of each that the row has. Higher is better if any row says so. Free `items`. */
void figure_set_add(struct figure_set *figures, const struct summary_row *row);

struct priorities;

struct row_group {
    const char *axis;
    bool of_builds; /* the axis is a {KEY} of the user's commands */
    const struct summary_row **rows;
    size_t count;
    const struct priorities *priorities; /* NULL unless one of them is to be recommended */
};

/* What its rows have in common. */
struct combination group_heading(const struct row_group *group);

#endif
