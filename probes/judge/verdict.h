/* What a comparison says about a group of rows, in plain words. */
#ifndef LAGBENCH_PROBES_JUDGE_VERDICT_H
#define LAGBENCH_PROBES_JUDGE_VERDICT_H

#include "probes/judge/ranking.h"

/* As a result has them, by `enum ranking_outcome`. */
extern const char *const outcome_names[];

/* Which is best. */
struct group_verdict {
    struct combination heading;
    struct row_group rivals, best;
    enum ranking_outcome outcome;
    char *text;

    /* Only where the rivals have priorities. */
    struct row_group eligible;             /* not read back */
    const struct summary_row *recommended; /* NULL if none is playable */
    char *advice;
};

struct group_verdict verdict_for(const struct row_group *group);
void verdict_release(struct group_verdict *verdict);

/* Which values of an axis meet the expectations. Only `heading` and `text` are read back. */
struct passing_values {
    struct combination heading;
    const char *axis;
    struct text_list passed, failed;
    const char *smallest, *largest; /* that passed; NULL if none did, or they have no order */
    char *text;
};

/* False, with nothing filled, if there are no expectations to meet. */
bool passing_for(const struct row_group *group, struct passing_values *passing);
void passing_release(struct passing_values *passing);

#endif
