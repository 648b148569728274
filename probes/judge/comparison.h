/* The runs of a sweep, with their means, intervals and verdicts: fresh, or read from a result. */
#ifndef LAGBENCH_PROBES_JUDGE_COMPARISON_H
#define LAGBENCH_PROBES_JUDGE_COMPARISON_H

#include <stdio.h>

#include "bench/core/error.h"
#include "probes/judge/boundary.h"
#include "probes/judge/long_list.h"
#include "probes/judge/priorities.h"
#include "probes/judge/recommendation.h"
#include "probes/judge/sweep_plan.h"
#include "probes/judge/verdict.h"

/* Shard `index` of `count`, from 1, holds every count-th job. A whole sweep is 1 of 1. */
struct shard {
    size_t index, count;
};

/* The long lists of its result. */
enum { LIST_VERDICTS, LIST_SUMMARY, LIST_RUNS, COMPARISON_LISTS };
extern const char *const comparison_list_keys[COMPARISON_LISTS];

/* It owns its members. */
struct comparison {
    struct sweep_plan *plan; /* a result keeps only its driver, seeds and what was skipped */
    char *command;
    struct shard shard;
    struct kept_run *runs; /* in a sweep, one for each job of the plan */
    size_t run_count;
    double wall_s;
    struct spool results; /* of a sweep's runs, in full */
    bool summary_only;    /* nothing will ask for those, so they are not kept */

    /* Only one that was read has these. */
    const struct long_list *stored; /* COMPARISON_LISTS of them, which it does not own */
    struct hash_map metrics;        /* its rows', by path */

    /* The rest is made by comparison_conclude or comparison_read. */
    size_t planned_runs, listed_runs;
    bool interrupted;
    char *axis;     /* whose values compete; NULL if nothing does */
    bool of_builds; /* that axis is a {KEY} of the user's commands */
    bool searched;  /* or --find bisected it, and there are boundaries in place of verdicts */
    struct summary_row *rows; /* for each combination with a whole run */
    size_t row_count;
    struct group_verdict *verdicts;
    size_t verdict_count;
    struct passing_values *passing;
    size_t passing_count;
    struct boundary *found;
    size_t found_count;
    struct priorities priorities;
    struct recommendation recommendation; /* its `text` is NULL if there is none */
    struct text_list notes, warnings, failures;
};

static inline bool shard_holds(struct shard shard, size_t job)
{
    return job % shard.count == shard.index - 1;
}

void comparison_start(struct comparison *comparison, const struct sweep_plan *plan,
                      const char *command, struct shard shard);
/* Keeps only these combinations, in this order, and the runs of their first `seeds` seeds. */
void comparison_keep(struct comparison *comparison, const size_t *combinations, size_t count,
                     size_t seeds);
/* Once its runs are in. False, though it is complete, if a run was not judged. */
bool comparison_conclude(struct comparison *comparison, struct error *error);
void comparison_release(struct comparison *comparison);

/* The whole result of a sweep's run, as JSON to free. NULL, with errno, if the disk fails. */
char *comparison_run_text(const struct comparison *comparison, size_t job);

/* The result of a concluded sweep, with its long lists empty. */
json_t *comparison_json(const struct comparison *comparison);
json_t *comparison_series_json(const struct comparison *comparison);
/* Writes its result with those lists filled in. False if an item could not be read back. */
bool comparison_write(const struct comparison *comparison, const json_t *result, FILE *stream);

/* Takes any JSON, since folders can be edited. The lists must last as long as the comparison. */
void comparison_read(struct comparison *comparison, const json_t *result,
                     const struct long_list *lists);
/* Frees what only reports need. What is left is each row's combination and its runs' figures. */
void comparison_trim(struct comparison *comparison);

#endif
