/* The runs of a sweep in; means, confidence intervals and verdicts out. */
#ifndef LAGBENCH_PROBES_COMPARISON_COMPARISON_H
#define LAGBENCH_PROBES_COMPARISON_COMPARISON_H

#include "bench/core/error.h"
#include "probes/comparison/plan.h"
#include "probes/recorder.h"

/* What one job gave. It owns its members. */
struct outcome {
    json_t *result;   /* a run's result; NULL if the job has not run */
    json_t *excerpt;  /* for series.json; may be NULL */
    json_t *unjudged; /* text: why experiment_judge returned false; otherwise NULL */
};

/* Shard `index` of `count`, from 1, holds every count-th job. A whole sweep is 1 of 1. */
struct shard {
    size_t index, count;
};

/* It owns its members. */
struct comparison {
    json_t *plan;
    char *command;
    struct shard shard;
    struct outcome *outcomes; /* one for each job of the plan */
    double wall_s;
};

static inline bool shard_holds(struct shard shard, size_t job)
{
    return job % shard.count == shard.index - 1;
}

/* Whether it ran to its end. A run that was interrupted is listed, but enters no statistic. */
bool outcome_is_whole(const struct outcome *outcome);
void outcome_release(struct outcome *outcome);

void comparison_start(struct comparison *comparison, const json_t *plan, const char *command,
                      struct shard shard);
void comparison_release(struct comparison *comparison);

/* Makes both objects of `findings`. False, though they are complete, if a run was not judged. */
bool comparison_conclude(const struct comparison *comparison, struct findings *findings,
                         struct error *error);

#endif
