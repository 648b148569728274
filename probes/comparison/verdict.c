#include "probes/comparison/verdict.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/comparison/contest.h"
#include "probes/json.h"

enum { MOST_NAMES = 6, MOST_NAMED_LOSERS = 2, MOST_SIDES = 5 };

static const char *const result_names[] = {
    [CONTEST_WINNER] = "winner", [CONTEST_LEADER] = "leader",   [CONTEST_TRADE] = "trade",
    [CONTEST_TIE] = "tie",       [CONTEST_UNCLEAR] = "unclear", [CONTEST_NONE] = "none",
};

static void add_name(struct text *out, const struct row *row, const char *axis)
{
    char *label = combination_label(row->combination, axis);
    text_add(out, "%s", label);
    free(label);
}

/* "a, b and c", then whichever ending agrees with their number. */
static void add_names(struct text *out, const struct group *group, const char *singular,
                      const char *plural)
{
    size_t shown = group->count > MOST_NAMES ? MOST_NAMES - 1 : group->count;
    for (size_t i = 0; i < shown; i++) {
        text_add(out, "%s", i == 0 ? "" : i + 1 == group->count ? " and " : ", ");
        add_name(out, group->rows[i], group->axis);
    }
    if (shown < group->count)
        text_add(out, " and %zu more", group->count - shown);
    text_add(out, "%s", group->count == 1 ? singular : plural);
}

static double round_for_show(double value)
{
    return value < 10 ? round(value * 10) / 10 : round(value);
}

/* "12 ms" or "12 to 30 ms". */
static void add_range(struct text *out, const struct criterion *criterion, const double *means,
                      size_t count)
{
    struct estimate range = estimate_mean(means, count);
    double least = round_for_show(range.least * criterion->scale);
    double most = round_for_show(range.most * criterion->scale);
    if (least < most)
        text_add(out, "%.7g to ", least);
    text_add(out, "%.7g%s", most, criterion->unit);
}

static bool any_has_edge(const struct criterion *criterion, const struct group *side,
                         const struct row *rival, enum edge edge)
{
    for (size_t i = 0; i < side->count; i++) {
        if (criterion_edge(criterion, side->rows[i], rival) == edge)
            return true;
    }
    return false;
}

/* "fewer stalls (0% against 4 to 9%) and less ...": where `side` is ahead of some of `rivals`. */
static size_t add_advantages(struct text *out, const struct criterion *criteria,
                             const struct group *side, const struct group *rivals, enum edge edge)
{
    double *means = allocate(side->count + rivals->count, sizeof *means);
    size_t listed = 0;
    for (const struct criterion *criterion = criteria; criterion->advantage; criterion++) {
        size_t count = 0;
        for (size_t i = 0; i < side->count; i++)
            means[count++] = side->rows[i]->estimates[criterion->metric].mean;
        for (size_t i = 0; i < rivals->count; i++) {
            if (any_has_edge(criterion, side, rivals->rows[i], edge))
                means[count++] = rivals->rows[i]->estimates[criterion->metric].mean;
        }
        if (count == side->count)
            continue;
        text_add(out, "%s%s (", listed++ ? ", " : "", criterion->advantage);
        add_range(out, criterion, means, side->count);
        text_add(out, " against ");
        add_range(out, criterion, means + side->count, count - side->count);
        text_add(out, ")");
    }
    free(means);
    return listed;
}

/* Ends the sentence that names the best. */
static void add_lead(struct text *out, const struct contest *contest)
{
    const struct group *beaten = &contest->standings[STANDING_BEATEN];
    if (beaten->count > 0) {
        text_add(out, ", ahead of ");
        if (beaten->count <= MOST_NAMED_LOSERS)
            add_names(out, beaten, "", "");
        else
            text_add(out, "the rest");
        text_add(out, " with ");
        add_advantages(out, contest->criteria, &contest->standings[STANDING_BEST], beaten,
                       EDGE_CERTAIN);
    }
    text_add(out, ".");
}

/* Rows that cannot be told apart make one side of a trade. */
static bool fits_side(const struct criterion *criteria, const struct group *side,
                      const struct row *row)
{
    for (size_t i = 0; i < side->count; i++) {
        if (criteria_edge(criteria, side->rows[i], row) == EDGE_CERTAIN ||
            criteria_edge(criteria, row, side->rows[i]) == EDGE_CERTAIN)
            return false;
    }
    return true;
}

static void add_trade(struct text *out, const struct contest *contest)
{
    const struct group *best = &contest->standings[STANDING_BEST];
    struct group side = { .axis = best->axis, .rows = allocate(best->count, sizeof(struct row *)) };
    bool *placed = allocate(best->count, sizeof *placed);
    size_t sides = 0;
    text_add(out, "A trade");
    for (size_t i = 0; i < best->count && sides <= MOST_SIDES; i++) {
        if (placed[i])
            continue;
        side.count = 0;
        for (size_t j = i; j < best->count; j++) {
            if (placed[j] || !fits_side(contest->criteria, &side, best->rows[j]))
                continue;
            placed[j] = true;
            side.rows[side.count++] = best->rows[j];
        }
        text_add(out, "%s", sides ? "; " : ": ");
        if (sides++ == MOST_SIDES) {
            text_add(out, "and so on, among %zu in all", best->count);
            break;
        }
        add_names(out, &side, " has ", " have ");
        if (add_advantages(out, contest->criteria, &side, best, EDGE_CERTAIN))
            continue;
        bool noisy = add_advantages(out, contest->criteria, &side, best, EDGE_NOISY);
        text_add(out, "%s", noisy ? ", though within the noise" : "no advantage of note");
    }
    text_add(out, ".");
    free(placed);
    free(side.rows);
}

/* The row that is ahead of all the others; NULL if there is none. */
static const struct row *lowest(const struct group *group, const struct criterion *criterion)
{
    const struct row *low = group->rows[0];
    for (size_t i = 1; i < group->count; i++) {
        if (group->rows[i]->estimates[criterion->metric].mean <
            low->estimates[criterion->metric].mean)
            low = group->rows[i];
    }
    for (size_t i = 0; i < group->count; i++) {
        if (group->rows[i] != low && criterion_edge(criterion, low, group->rows[i]) != EDGE_CERTAIN)
            return NULL;
    }
    return low;
}

/* When players would feel no difference, the load on the network may decide. */
static void add_thriftiest(struct text *out, const struct group *best)
{
    for (const struct criterion *criterion = load_criteria; criterion->advantage; criterion++) {
        const struct row *row = lowest(best, criterion);
        if (!row)
            continue;
        text_add(out, " Of these, ");
        add_name(out, row, best->axis);
        text_add(out, " has %s (", criterion->advantage);
        add_range(out, criterion, &row->estimates[criterion->metric].mean, 1);
        text_add(out, ").");
        return;
    }
}

static void add_result(struct text *out, const struct contest *contest)
{
    const struct group *best = &contest->standings[STANDING_BEST];
    switch (contest->result) {
    case CONTEST_WINNER:
    case CONTEST_LEADER:
        add_names(out, best, contest->result == CONTEST_WINNER ? " wins" : " leads on this seed",
                  "");
        add_lead(out, contest);
        break;
    case CONTEST_TRADE:
        add_trade(out, contest);
        break;
    case CONTEST_TIE:
        add_names(out, best, "", " are level");
        add_lead(out, contest);
        add_thriftiest(out, best);
        break;
    case CONTEST_UNCLEAR:
        text_add(out, "No winner: ");
        add_names(out, best, "", " are too close to call");
        if (best->rows[0]->seeds > 1)
            text_add(out, " in the noise of %zu seeds", best->rows[0]->seeds);
        text_add(out, ".");
        break;
    case CONTEST_NONE:
        text_add(out, "%s", best->count ? "Nothing competes with " : "No winner");
        add_names(out, best, ".", ".");
        break;
    }
}

static void add_excluded(struct text *out, const struct group *excluded, const char *singular,
                         const char *plural)
{
    if (excluded->count == 0)
        return;
    text_add(out, " ");
    add_names(out, excluded, singular, plural);
}

static json_t *positions(const struct group *group)
{
    json_t *list = json_array();
    for (size_t i = 0; i < group->count; i++)
        json_array_append_new(list, json_integer((json_int_t)group->rows[i]->position));
    return list;
}

json_t *verdict_best(const struct group *group)
{
    struct contest contest;
    contest_hold(&contest, group);
    const struct group *standings = contest.standings;

    struct text text = { 0 }, winner = { 0 };
    add_result(&text, &contest);
    add_excluded(&text, &standings[STANDING_CRAWLS], " hardly advances.", " hardly advance.");
    add_excluded(&text, &standings[STANDING_FAILED], " fails.", " fail.");
    add_excluded(&text, &standings[STANDING_NO_GAME], " plays no game.", " play no game.");
    if (contest.result == CONTEST_WINNER)
        add_names(&winner, &standings[STANDING_BEST], "", "");

    json_t *verdict = group_heading(group);
    json_object_update_new(
        verdict, json_pack("{so ss so so ss}", "rows", positions(group), "outcome",
                           result_names[contest.result], "winner", json_text(winner.data), "best",
                           positions(&standings[STANDING_BEST]), "text", text.data));
    free(text.data);
    free(winner.data);
    contest_release(&contest);
    return verdict;
}
