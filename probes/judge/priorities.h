/* What a kind of game needs, and so what a design costs its players. docs/designs.md has the table.
 */
#ifndef LAGBENCH_PROBES_JUDGE_PRIORITIES_H
#define LAGBENCH_PROBES_JUDGE_PRIORITIES_H

#include "bench/core/error.h"
#include "bench/core/units.h"
#include "probes/judge/rows.h"

/* For one measure. INFINITY means that it does not count. */
struct tolerance {
    double noticed, unplayable;
};

struct priorities {
    const char *genre;
    bool chosen;  /* by the user, so that the cost decides who wins */
    bool changed; /* by --priority */
    struct tolerance of[YARD_COUNT];
};

/* The first is for when none is given. Ends with a NULL `genre`. */
extern const struct priorities genres[];

/* `genre` may be NULL. Each change is NAME=NOTICED[,UNPLAYABLE], or NAME=none. */
bool priorities_read(struct priorities *priorities, const char *genre, const char *const *changes,
                     size_t count, struct error *error);
json_t *priorities_json(const struct priorities *priorities);
/* False if there are none there. */
bool priorities_from_json(struct priorities *priorities, const json_t *json);
/* With its unit. */
struct quantity show_yardstick(enum yardstick measure, double value);

/* Halfway between the mean and the worst-placed player, in units of what is noticed. */
double measure_cost(const struct priorities *priorities, const struct summary_row *row,
                    enum yardstick measure);
/* Their sum. What is unmeasured adds nothing, so compare only rows that measure alike. */
double row_cost(const struct priorities *priorities, const struct summary_row *row);
/* The first of those that cost least; NULL if the group is empty. */
const struct summary_row *cheapest_row(const struct priorities *priorities,
                                       const struct row_group *group);
/* The measure by which the worst-placed player is furthest past bearing; YARD_COUNT if none is. */
enum yardstick row_unplayable_by(const struct priorities *priorities,
                                 const struct summary_row *row);
/* The runs in which no player noticed anything. */
size_t row_good_runs(const struct priorities *priorities, const struct summary_row *row);

#endif
