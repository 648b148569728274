/*
 * What a comparison keeps of each run in memory. A result as a tree takes over 100 KB, and
 * summaries and reports need little of it.
 */
#ifndef LAGBENCH_PROBES_JUDGE_KEPT_RUN_H
#define LAGBENCH_PROBES_JUDGE_KEPT_RUN_H

#include <stdint.h>

#include "bench/core/spool.h"
#include "probes/judge/luck.h"
#include "probes/judge/players.h"
#include "probes/judge/text_list.h"
#include "probes/measure/headline.h"
#include "probes/measure/json.h"

/* What one job gave. It owns its members. */
struct job_outcome {
    json_t *result;   /* a run's result */
    json_t *excerpt;  /* for series.json; may be NULL */
    json_t *unjudged; /* text: why experiment_judge returned false; otherwise NULL */
};

struct run_metric {
    const struct metric *metric; /* lasts as long as the run */
    double value;                /* NaN if it was not measured */
    struct metric_luck luck;
};

/* Starts zeroed, which is a job that has not run. Texts that it lacks are NULL. */
struct kept_run {
    bool ran, interrupted;
    bool overloaded; /* in real time, lagbench's own lateness may have spoilt it */
    bool expected;   /* it has expectations */
    int64_t seed;
    const char *driver, *topology;
    char *command;
    char *folder;  /* within the sweep's, where one that failed has left its files */
    char *failure; /* the first */
    char *unjudged;
    enum level level;
    char *headline;
    struct text_list warnings;
    struct run_metric *metrics;
    size_t metric_count;
    struct metric *figures; /* the game's own, which the last of `metrics` point to */
    struct kept_players players;
    double dropped; /* packets */

    /* Only a sweep's own runs have these. */
    json_t *excerpt;
    struct byte_range result; /* its whole result, in the comparison's spool */
};

void outcome_release(struct job_outcome *outcome);

/* Fills a zeroed run from the result of a run or an analysis. */
void kept_run_read(struct kept_run *run, const json_t *result);
/* Replaces the run. */
void kept_run_fill(struct kept_run *run, const struct job_outcome *outcome);
void kept_run_release(struct kept_run *run);
/* Frees what only reports need: its command, headline and players. */
void kept_run_trim(struct kept_run *run);
/* Whether it ran to its end. A run that was interrupted is listed, but enters no statistic. */
bool kept_run_is_whole(const struct kept_run *run);
/* Why it did not pass: its first failure, or what could not be judged. NULL if it did. */
const char *kept_run_fault(const struct kept_run *run);
/* Whether the user's programs played it. */
bool kept_run_is_of_programs(const struct kept_run *run);
/* Whether its own figures are the user's. A built-in topology's are behind other metrics already.
 */
bool kept_run_has_users_figures(const struct kept_run *run);
/* Where to start looking for it among the `count` metrics of a run or a row. */
size_t metric_usual_place(const struct metric *metric, size_t count);
/* One that the run lacks has the value NaN. */
const struct run_metric *kept_run_metric(const struct kept_run *run, const struct metric *metric);

#endif
