#include "probes/judge/phrases.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/judge/student.h"

enum { MOST_NAMES = 6, MOST_SIDES = 6 };

void phrase_name(struct text *out, const struct summary_row *row, const char *axis)
{
    char *label = combination_label(&row->combination, axis);
    text_add(out, "%s", label);
    free(label);
}

void phrase_names(struct text *out, const struct row_group *group, const char *singular,
                  const char *plural)
{
    size_t shown = group->count > MOST_NAMES ? MOST_NAMES - 1 : group->count;
    for (size_t i = 0; i < shown; i++) {
        text_add(out, "%s", i == 0 ? "" : i + 1 == group->count ? " and " : ", ");
        phrase_name(out, group->rows[i], group->axis);
    }
    if (shown < group->count)
        text_add(out, " and %zu more", group->count - shown);
    text_add(out, "%s", group->count == 1 ? singular : plural);
}

static double round_for_show(const struct criterion *criterion, double mean)
{
    double value = mean * criterion->scale;
    /* Only the game knows how small its own figures are. */
    if (criterion->metric.id == METRIC_GAME_FIGURE && value != 0 && fabs(value) < 100) {
        double step = pow(10, floor(log10(fabs(value))) - 2);
        return round(value / step) * step;
    }
    return value < 10 ? round(value * 10) / 10 : round(value);
}

void phrase_range(struct text *out, const struct criterion *criterion, const double *means,
                  size_t count)
{
    struct estimate range = estimate_mean(means, count);
    double least = round_for_show(criterion, range.least);
    double most = round_for_show(criterion, range.most);
    if (least < most)
        text_add(out, "%.7g to ", least);
    text_add(out, "%.7g%s", most, criterion->unit);
}

static bool any_has_lead(const struct criterion *criterion, const struct row_group *side,
                         const struct summary_row *rival, enum difference_kind lead)
{
    for (size_t i = 0; i < side->count; i++) {
        if (difference_lead(criterion->metric, side->rows[i], rival) == lead)
            return true;
    }
    return false;
}

/* The worst-placed player is worth a mention only where the mean hides it. */
static bool repeats(const struct criterion *criterion, const struct criterion *last_told)
{
    return criterion->of_worst && last_told == criterion - 1;
}

static size_t count_outside(const struct row_group *group, const struct row_group *side)
{
    size_t count = group->count;
    for (size_t i = 0; i < group->count; i++)
        for (size_t k = 0; k < side->count; k++)
            count -= group->rows[i] == side->rows[k];
    return count;
}

/* A figure that holds for only some of the rivals must not pass for that of all. */
static void add_whose(struct text *out, const struct row_group *behind, size_t rival_count)
{
    if (behind->count >= rival_count)
        return;
    text_add(out, " for ");
    if (behind->count == 1)
        phrase_names(out, behind, "", "");
    else
        text_add(out, "%zu of them", behind->count);
}

size_t phrase_advantages(struct text *out, const struct criterion *criteria,
                         const struct row_group *side, const struct row_group *rivals,
                         enum difference_kind lead)
{
    double *means = allocate(side->count + rivals->count, sizeof *means);
    struct row_group behind = { .axis = rivals->axis,
                                .rows = allocate(rivals->count + 1, sizeof(struct summary_row *)) };
    size_t listed = 0;
    const struct criterion *last = NULL;
    for (const struct criterion *criterion = criteria; criterion->advantage; criterion++) {
        behind.count = 0;
        for (size_t i = 0; i < side->count; i++)
            means[i] = row_mean(side->rows[i], criterion->metric);
        for (size_t i = 0; i < rivals->count; i++) {
            if (!any_has_lead(criterion, side, rivals->rows[i], lead))
                continue;
            means[side->count + behind.count] = row_mean(rivals->rows[i], criterion->metric);
            behind.rows[behind.count++] = rivals->rows[i];
        }
        if (behind.count == 0 || repeats(criterion, last))
            continue;
        last = criterion;
        text_add(out, "%s%s (", listed++ ? ", " : "", criterion->advantage);
        phrase_range(out, criterion, means, side->count);
        text_add(out, " against ");
        phrase_range(out, criterion, means + side->count, behind.count);
        add_whose(out, &behind, count_outside(rivals, side));
        text_add(out, ")");
    }
    free(behind.rows);
    free(means);
    return listed;
}

static size_t add_costs(struct text *out, const struct criterion *criteria,
                        const struct row_group *side, const struct row_group *rivals)
{
    double *means = allocate(side->count, sizeof *means);
    size_t listed = 0;
    const struct criterion *last = NULL;
    for (const struct criterion *criterion = criteria; criterion->advantage; criterion++) {
        bool pays = false;
        for (size_t i = 0; i < side->count; i++) {
            means[i] = row_mean(side->rows[i], criterion->metric);
            pays |= any_has_lead(criterion, rivals, side->rows[i], DIFFERENCE_REAL);
        }
        if (!pays || repeats(criterion, last))
            continue;
        last = criterion;
        text_add(out, "%s%s (", listed++ ? ", " : "", criterion->cost);
        phrase_range(out, criterion, means, side->count);
        text_add(out, ")");
    }
    free(means);
    return listed;
}

/* Rows that cannot be told apart make one side of a trade. */
static bool fits_side(const struct criterion *criteria, const struct row_group *side,
                      const struct summary_row *row)
{
    for (size_t i = 0; i < side->count; i++) {
        if (criteria_lead(criteria, side->rows[i], row) == DIFFERENCE_REAL ||
            criteria_lead(criteria, row, side->rows[i]) == DIFFERENCE_REAL)
            return false;
    }
    return true;
}

/* Two sides are told by what each gains. With more, what each pays is the shorter list. */
static void add_side(struct text *out, const struct ranking *ranking, const struct row_group *side,
                     size_t side_count)
{
    const struct row_group *best = &ranking->standings[STANDING_BEST];
    if (side_count > 2) {
        phrase_names(out, side, " pays in ", " pay in ");
        if (!add_costs(out, ranking->criteria.items, side, best))
            text_add(out, "nothing beyond the noise");
        return;
    }
    phrase_names(out, side, " has ", " have ");
    if (phrase_advantages(out, ranking->criteria.items, side, best, DIFFERENCE_REAL))
        return;
    bool noisy = phrase_advantages(out, ranking->criteria.items, side, best, DIFFERENCE_NOISY);
    text_add(out, "%s", noisy ? ", though within the noise" : "no advantage of note");
}

void phrase_trade(struct text *out, const struct ranking *ranking)
{
    const struct row_group *best = &ranking->standings[STANDING_BEST];
    const struct summary_row **rows =
        allocate(MOST_SIDES * best->count, sizeof(struct summary_row *));
    struct row_group sides[MOST_SIDES];
    for (size_t s = 0; s < MOST_SIDES; s++)
        sides[s] = (struct row_group){ .axis = best->axis, .rows = rows + s * best->count };

    size_t side_count = 0, untold = 0;
    for (size_t i = 0; i < best->count; i++) {
        size_t s = 0;
        while (s < MOST_SIDES && !fits_side(ranking->criteria.items, &sides[s], best->rows[i]))
            s++;
        if (s == MOST_SIDES) {
            untold++;
            continue;
        }
        side_count += sides[s].count == 0;
        sides[s].rows[sides[s].count++] = best->rows[i];
    }

    for (size_t s = 0; s < side_count; s++) {
        text_add(out, "%s", s ? "; " : "A trade: ");
        add_side(out, ranking, &sides[s], side_count);
    }
    if (untold)
        text_add(out, "; and so on for %zu more", untold);
    text_add(out, ".");
    free(rows);
}
