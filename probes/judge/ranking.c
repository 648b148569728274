#include "probes/judge/ranking.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/judge/priorities.h"

#define LEAST_SPEED 0.25
#define CLEARLY_DEARER 1.1

static bool plays(const struct summary_row *row)
{
    return row_metric(row, METRIC(METRIC_SPEED))->count > 0;
}

static void add_row(struct row_group *group, const struct summary_row *row)
{
    group->rows[group->count++] = row;
}

/* A disadvantage counts even within the noise: too few seeds must not hide a trade. */
static bool beats(const struct ranking *ranking, const struct summary_row *a,
                  const struct summary_row *b)
{
    return criteria_lead(ranking->criteria.items, a, b) == DIFFERENCE_REAL &&
           criteria_lead(ranking->criteria.items, b, a) == DIFFERENCE_SMALL;
}

static bool beaten_by_any(const struct ranking *ranking, const struct summary_row *row,
                          const struct row_group *rivals)
{
    for (size_t i = 0; i < rivals->count; i++) {
        if (beats(ranking, rivals->rows[i], row))
            return true;
    }
    return false;
}

/* Thresholds make beating intransitive, so only a row that nobody beats may put another out. */
static void rank(struct ranking *ranking, const struct row_group *eligible)
{
    struct row_group unbeaten = { .rows =
                                      allocate(eligible->count + 1, sizeof(struct summary_row *)) };
    for (size_t i = 0; i < eligible->count; i++) {
        if (!beaten_by_any(ranking, eligible->rows[i], eligible))
            add_row(&unbeaten, eligible->rows[i]);
    }
    for (size_t i = 0; i < eligible->count; i++) {
        bool beaten = beaten_by_any(ranking, eligible->rows[i], &unbeaten);
        add_row(&ranking->standings[beaten ? STANDING_BEATEN : STANDING_BEST], eligible->rows[i]);
    }
    free(unbeaten.rows);
}

static enum ranking_outcome classify(const struct ranking *ranking, const struct row_group *group)
{
    const struct row_group *best = &ranking->standings[STANDING_BEST];
    size_t unjudged =
        ranking->standings[STANDING_NO_GAME].count + ranking->standings[STANDING_UNMEASURED].count;
    if (best->count == 0 || group->count - unjudged == 1)
        return OUTCOME_NONE;
    if (best->count == 1)
        return best->rows[0]->run_count > 1 ? OUTCOME_WINNER : OUTCOME_LEADER;

    enum ranking_outcome result = OUTCOME_TIE;
    for (size_t i = 0; i < best->count; i++) {
        for (size_t j = 0; j < i; j++) {
            enum difference_kind one =
                criteria_lead(ranking->criteria.items, best->rows[i], best->rows[j]);
            enum difference_kind other =
                criteria_lead(ranking->criteria.items, best->rows[j], best->rows[i]);
            if (one != DIFFERENCE_SMALL && other != DIFFERENCE_SMALL &&
                (one == DIFFERENCE_REAL || other == DIFFERENCE_REAL))
                return OUTCOME_TRADE;
            if (one != DIFFERENCE_SMALL || other != DIFFERENCE_SMALL)
                result = OUTCOME_UNCLEAR;
        }
    }
    return result;
}

/* Among the best alone: traffic saved makes up for nothing that players would feel. */
static void break_tie(struct ranking *ranking, const struct row_group *group)
{
    struct row_group level = ranking->standings[STANDING_BEST];
    ranking->standings[STANDING_BEST].rows = allocate(group->count, sizeof(struct summary_row *));
    ranking->standings[STANDING_BEST].count = 0;
    criteria_add_bandwidth(&ranking->criteria);
    rank(ranking, &level);
    free(level.rows);
    ranking->outcome = classify(ranking, group);
}

enum yardstick ranking_unmeasured(const struct row_group *group, const struct summary_row *row)
{
    for (enum yardstick measure = 0; group->priorities && measure < YARD_COUNT; measure++) {
        struct metric metric = yardstick[measure].mean;
        for (size_t i = 0; !row_metric(row, metric)->count && i < group->count; i++)
            if (row_metric(group->rows[i], metric)->count &&
                isfinite(group->priorities->of[measure].noticed))
                return measure;
    }
    return YARD_COUNT;
}

/* Players of that kind of game would give up the other's advantages for this one's. */
static bool suits_better(const struct ranking *ranking, const struct priorities *priorities,
                         const struct summary_row *a, const struct summary_row *b)
{
    return criteria_lead(ranking->criteria.items, a, b) == DIFFERENCE_REAL &&
           row_cost(priorities, a) * CLEARLY_DEARER < row_cost(priorities, b);
}

/* With priorities of the user's choosing, a trade goes to the side that costs clearly less. */
static void settle_trade(struct ranking *ranking, const struct row_group *group)
{
    struct row_group *best = &ranking->standings[STANDING_BEST];
    const struct summary_row *cheapest = cheapest_row(group->priorities, best);
    size_t count = best->count;
    best->count = 0;
    for (size_t i = 0; i < count; i++) {
        bool beaten = suits_better(ranking, group->priorities, cheapest, best->rows[i]);
        add_row(beaten ? &ranking->standings[STANDING_BEATEN] : best, best->rows[i]);
    }
    ranking->outcome = classify(ranking, group);
}

void ranking_make(struct ranking *ranking, const struct row_group *group)
{
    bool game = false;
    for (size_t i = 0; i < group->count; i++)
        game |= plays(group->rows[i]);
    ranking->of_game = game;
    ranking->criteria = criteria_for(group, game);
    for (size_t s = 0; s < STANDING_COUNT; s++) {
        ranking->standings[s] = (struct row_group){
            .axis = group->axis,
            .rows = allocate(group->count, sizeof(struct summary_row *)),
        };
    }

    struct row_group eligible = { .rows = allocate(group->count, sizeof(struct summary_row *)) };
    for (size_t i = 0; i < group->count; i++) {
        const struct summary_row *row = group->rows[i];
        if (row->check == ROW_FAILED)
            add_row(&ranking->standings[STANDING_FAILED], row);
        else if (game && !plays(row))
            add_row(&ranking->standings[STANDING_NO_GAME], row);
        else if (ROW_MEAN(row, METRIC_SLOWEST_SPEED) < LEAST_SPEED)
            add_row(&ranking->standings[STANDING_TOO_SLOW], row);
        else if (group->priorities && row_unplayable_by(group->priorities, row) != YARD_COUNT)
            add_row(&ranking->standings[STANDING_UNPLAYABLE], row);
        else if (ranking_unmeasured(group, row) != YARD_COUNT)
            add_row(&ranking->standings[STANDING_UNMEASURED], row);
        else
            add_row(&eligible, row);
    }
    struct row_group *unplayable = &ranking->standings[STANDING_UNPLAYABLE];
    ranking->all_unplayable = eligible.count == 0 && unplayable->count > 0;
    rank(ranking, ranking->all_unplayable ? unplayable : &eligible);
    ranking->outcome = classify(ranking, group);
    if (ranking->outcome == OUTCOME_TIE && group->of_builds && !game)
        break_tie(ranking, group);
    if (ranking->outcome == OUTCOME_TRADE && game && group->priorities && group->priorities->chosen)
        settle_trade(ranking, group);
    free(eligible.rows);
}

void ranking_release(struct ranking *ranking)
{
    criteria_release(&ranking->criteria);
    for (size_t s = 0; s < STANDING_COUNT; s++)
        free(ranking->standings[s].rows);
}
