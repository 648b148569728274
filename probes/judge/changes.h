/* What changed between two results of one kind, for `diff`. docs/diff.md gives the rules. */
#ifndef LAGBENCH_PROBES_JUDGE_CHANGES_H
#define LAGBENCH_PROBES_JUDGE_CHANGES_H

#include "probes/judge/comparison.h"

enum change_verdict { CHANGE_SAME, CHANGE_NEUTRAL, CHANGE_BETTER, CHANGE_WORSE, CHANGE_VERDICTS };
extern const char *const change_verdict_names[CHANGE_VERDICTS];

struct figure_change {
    const char *of; /* the combination; "" for lone runs */
    const char *metric, *label;
    double before, after; /* means; NaN if not measured */
    double threshold;
    enum change_verdict verdict;
};

/* Starts zeroed. */
struct change_list {
    struct figure_change *items;
    size_t count, capacity;
    size_t with_verdict[CHANGE_VERDICTS];
    size_t compared; /* combinations that both have */
    struct text_list notes, combinations;
};

/* Notes how the two were set up differently. */
void changes_note_setups(struct change_list *changes, const json_t *before, const json_t *after);
/* Between two lone runs or analyses. */
void changes_between_runs(struct change_list *changes, const json_t *before, const json_t *after);
/* Matches their rows by combination, and summarises each afresh from its runs. */
void changes_between_comparisons(struct change_list *changes, struct comparison *before,
                                 struct comparison *after);
/* With `changes` empty, since it is a long list. */
json_t *changes_json(const struct change_list *changes);
/* Writes that with the list filled in. */
void changes_write(const struct change_list *changes, const json_t *diff, FILE *stream);
void changes_release(struct change_list *changes);

#endif
