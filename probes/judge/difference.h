/* The one test of whether a difference is real. docs/diff.md explains it. */
#ifndef LAGBENCH_PROBES_JUDGE_DIFFERENCE_H
#define LAGBENCH_PROBES_JUDGE_DIFFERENCE_H

#include "probes/judge/rows.h"

enum difference_kind {
    DIFFERENCE_SMALL, /* too small to matter, or not measured in both */
    DIFFERENCE_NOISY, /* it would matter, but luck could explain it */
    DIFFERENCE_REAL
};

struct difference {
    enum difference_kind kind;
    double threshold; /* the larger of the noise and the least change that matters */
};

/* Between the means of two rows. Their order makes no difference. */
struct difference difference_between(struct metric metric, const struct summary_row *a,
                                     const struct summary_row *b);
/* How far `a` is ahead of `b`; small if it is behind. Where neither way is better, less is. */
enum difference_kind difference_lead(struct metric metric, const struct summary_row *a,
                                     const struct summary_row *b);
/* The row with a real lead over each of the others; NULL if there is none. */
const struct summary_row *difference_leader(struct metric metric, const struct row_group *group);

#endif
