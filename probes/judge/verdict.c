#include "probes/judge/verdict.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/judge/phrases.h"
#include "probes/judge/recommendation.h"

enum { MOST_NAMED_LOSERS = 2 };

const char *const outcome_names[] = {
    [OUTCOME_WINNER] = "winner", [OUTCOME_LEADER] = "leader",   [OUTCOME_TRADE] = "trade",
    [OUTCOME_TIE] = "tie",       [OUTCOME_UNCLEAR] = "unclear", [OUTCOME_NONE] = "none",
};

/* Ends the sentence that names the best. */
static void add_lead(struct text *out, const struct ranking *ranking)
{
    const struct row_group *beaten = &ranking->standings[STANDING_BEATEN];
    if (beaten->count > 0) {
        text_add(out, ", ahead of ");
        if (beaten->count <= MOST_NAMED_LOSERS)
            phrase_names(out, beaten, "", "");
        else
            text_add(out, "the rest");
        text_add(out, " with ");
        phrase_advantages(out, ranking->criteria.items, &ranking->standings[STANDING_BEST], beaten,
                          DIFFERENCE_REAL);
    }
    text_add(out, ".");
}

/* When players would feel no difference, the load on the network may decide. */
static void add_lightest_load(struct text *out, const struct row_group *best)
{
    for (const struct criterion *criterion = load_criteria; criterion->advantage; criterion++) {
        const struct summary_row *row = difference_leader(criterion->metric, best);
        if (!row)
            continue;
        text_add(out, " Of these, ");
        phrase_name(out, row, best->axis);
        text_add(out, " has %s (", criterion->advantage);
        phrase_range(out, criterion, &(double){ row_mean(row, criterion->metric) }, 1);
        text_add(out, ").");
        return;
    }
}

static void add_result(struct text *out, const struct ranking *ranking)
{
    const struct row_group *best = &ranking->standings[STANDING_BEST];
    switch (ranking->outcome) {
    case OUTCOME_WINNER:
    case OUTCOME_LEADER:
        phrase_names(out, best,
                     ranking->outcome == OUTCOME_WINNER ? " wins" : " leads on this seed", "");
        add_lead(out, ranking);
        break;
    case OUTCOME_TRADE:
        phrase_trade(out, ranking);
        break;
    case OUTCOME_TIE:
        phrase_names(out, best, "", " are level");
        add_lead(out, ranking);
        add_lightest_load(out, best);
        break;
    case OUTCOME_UNCLEAR:
        text_add(out, "No winner: ");
        phrase_names(out, best, "", " are too close to call");
        if (best->rows[0]->run_count > 1)
            text_add(out, " in the noise of %zu seeds", best->rows[0]->run_count);
        else
            text_add(out, " on one seed");
        add_lead(out, ranking);
        break;
    case OUTCOME_NONE:
        text_add(out, "%s", best->count ? "Nothing competes with " : "No winner");
        phrase_names(out, best, ".", ".");
        break;
    }
}

static void add_excluded(struct text *out, const struct row_group *excluded, const char *singular,
                         const char *plural)
{
    if (excluded->count == 0)
        return;
    text_add(out, " ");
    phrase_names(out, excluded, singular, plural);
}

static void add_unreported(struct text *out, const struct ranking *ranking,
                           const struct row_group *group)
{
    for (const struct criterion *criterion = ranking->criteria.items; criterion->advantage;
         criterion++) {
        for (size_t i = 0; i < group->count; i++) {
            bool lacks = false;
            for (size_t other = 0; other < group->count; other++)
                lacks |= criterion_is_lacking(criterion, group->rows[i], group->rows[other]);
            if (!lacks || group->rows[i]->check == ROW_FAILED)
                continue;
            text_add(out, " ");
            phrase_name(out, group->rows[i], group->axis);
            text_add(out, " has no figure for %s, so it cannot win.", criterion->cost);
        }
    }
}

static void add_unmeasured(struct text *out, const struct ranking *ranking,
                           const struct row_group *group)
{
    static const char *const words[YARD_COUNT] = { "input lag",  "remote lag",  "stalls",
                                                   "lost input", "corrections", "bandwidth" };
    const struct row_group *unmeasured = &ranking->standings[STANDING_UNMEASURED];
    for (size_t i = 0; i < unmeasured->count; i++) {
        text_add(out, " ");
        phrase_name(out, unmeasured->rows[i], group->axis);
        text_add(out, " leaves %s unmeasured, so it cannot win.",
                 words[ranking_unmeasured(group, unmeasured->rows[i])]);
    }
}

/* Those that were good enough to be ranked. */
static struct row_group eligible_rows(const struct ranking *ranking, const struct row_group *group)
{
    struct row_group eligible = { .axis = group->axis,
                                  .rows =
                                      allocate(group->count + 1, sizeof(struct summary_row *)) };
    for (enum standing standing = STANDING_BEST;
         !ranking->all_unplayable && standing <= STANDING_BEATEN; standing++)
        for (size_t i = 0; i < ranking->standings[standing].count; i++)
            eligible.rows[eligible.count++] = ranking->standings[standing].rows[i];
    return eligible;
}

static struct row_group group_copy(const struct row_group *group)
{
    struct row_group copy = *group;
    copy.rows = allocate(group->count + 1, sizeof(struct summary_row *));
    memcpy(copy.rows, group->rows, group->count * sizeof(struct summary_row *));
    return copy;
}

struct group_verdict verdict_for(const struct row_group *group)
{
    struct ranking ranking;
    ranking_make(&ranking, group);
    const struct row_group *standings = ranking.standings;

    struct text text = { 0 };
    add_result(&text, &ranking);
    add_excluded(&text, &standings[STANDING_TOO_SLOW], " hardly advances.", " hardly advance.");
    add_excluded(&text, &standings[STANDING_UNPLAYABLE], " is unplayable.", " are unplayable.");
    add_unmeasured(&text, &ranking, group);
    add_excluded(&text, &standings[STANDING_FAILED], " fails.", " fail.");
    add_excluded(&text, &standings[STANDING_NO_GAME],
                 group->of_builds ? " reports no tics." : " plays no game.",
                 group->of_builds ? " report no tics." : " play no game.");
    add_unreported(&text, &ranking, group);
    struct group_verdict verdict = { .heading = group_heading(group),
                                     .rivals = group_copy(group),
                                     .best = group_copy(&standings[STANDING_BEST]),
                                     .outcome = ranking.outcome,
                                     .text = text.data,
                                     .eligible = eligible_rows(&ranking, group) };
    if (group->priorities && ranking.of_game)
        recommend_for_case(&verdict, &ranking);
    ranking_release(&ranking);
    return verdict;
}

void verdict_release(struct group_verdict *verdict)
{
    combination_release(&verdict->heading);
    free(verdict->rivals.rows);
    free(verdict->best.rows);
    free(verdict->text);
    free(verdict->eligible.rows);
    free(verdict->advice);
}
