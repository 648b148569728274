#include "probes/judge/recommendation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "probes/judge/phrases.h"
#include "probes/judge/priorities.h"

/* Of what is noticed: a price below this is not worth a word. */
#define LEAST_PRICE 0.25

enum { MOST_PRICES = 3, MOST_NAMED_CASES = 3 };

static void word_measure(struct text *out, const struct summary_row *row, enum yardstick measure)
{
    static const char *const around[YARD_COUNT][2] = {
        [YARD_INPUT_LAG] = { "has", "of input lag" },
        [YARD_REMOTE_LAG] = { "sees the others", "late" },
        [YARD_FROZEN] = { "is stalled", "of the time" },
        [YARD_LOST_INPUT] = { "has", "of their input lost or repeated" },
        [YARD_CORRECTIONS] = { "gets", "corrections a second" },
        [YARD_BANDWIDTH] = { "uses", "of bandwidth" },
    };
    text_add(out, "%s %s %s", around[measure][0],
             show_yardstick(measure, row_mean(row, yardstick[measure].worst)).text,
             around[measure][1]);
}

/* "the worst-placed player has 40 ms of input lag and sees the others 90 ms late", dearest first.
 */
static void word_price(struct text *out, const struct priorities *priorities,
                       const struct summary_row *row)
{
    double prices[YARD_COUNT];
    size_t count = 0;
    for (enum yardstick measure = 0; measure < YARD_COUNT; measure++) {
        prices[measure] =
            fmax(row_mean(row, yardstick[measure].worst) / priorities->of[measure].noticed, 0);
        count += prices[measure] >= LEAST_PRICE && count < MOST_PRICES;
    }
    text_add(out, "%s",
             count ? "the worst-placed player " : "no player pays a price that they could notice");
    for (size_t told = 0; told < count; told++) {
        enum yardstick dearest = 0;
        for (enum yardstick measure = 1; measure < YARD_COUNT; measure++)
            dearest = prices[measure] > prices[dearest] ? measure : dearest;
        prices[dearest] = 0;
        text_add(out, "%s", told == 0 ? "" : told + 1 < count ? ", " : " and ");
        word_measure(out, row, dearest);
    }
}

static void word_good_games(struct text *out, size_t good, size_t runs)
{
    if (runs > 1)
        text_add(out, "; everyone had a good game in %zu of %zu matches", good, runs);
}

static void word_choice(struct text *out, const struct ranking *ranking,
                        const struct summary_row *row)
{
    const struct row_group *best = &ranking->standings[STANDING_BEST];
    text_add(out, "Use ");
    phrase_name(out, row, best->axis);
    row_word_tuned(out, row);
    for (size_t i = 0; i < best->count; i++) {
        if (best->rows[i] != row &&
            criteria_lead(ranking->criteria.items, row, best->rows[i]) != DIFFERENCE_REAL) {
            text_add(out, ", though these runs cannot tell it from ");
            phrase_name(out, best->rows[i], best->axis);
            break;
        }
    }
}

static void word_none(struct text *out, const struct ranking *ranking,
                      const struct priorities *priorities)
{
    const struct row_group *unplayable = &ranking->standings[STANDING_UNPLAYABLE];
    const struct summary_row *nearest = cheapest_row(priorities, unplayable);
    if (!nearest) {
        text_add(out, "None of these can be recommended.");
        return;
    }
    text_add(out, "None of these is playable. The nearest is ");
    phrase_name(out, nearest, unplayable->axis);
    row_word_tuned(out, nearest);
    text_add(out, ", whose worst-placed player ");
    word_measure(out, nearest, row_unplayable_by(priorities, nearest));
    text_add(out, ".");
}

void recommend_for_case(struct group_verdict *verdict, const struct ranking *ranking)
{
    const struct priorities *priorities = verdict->rivals.priorities;
    const struct summary_row *row =
        ranking->all_unplayable ? NULL
                                : cheapest_row(priorities, &ranking->standings[STANDING_BEST]);
    struct text text = { 0 };
    if (row) {
        word_choice(&text, ranking, row);
        text_add(&text, ". With it, ");
        word_price(&text, priorities, row);
        word_good_games(&text, row_good_runs(priorities, row), row->run_count);
        text_add(&text, ".");
    } else {
        word_none(&text, ranking, priorities);
    }
    verdict->recommended = row;
    verdict->advice = text.data;
}

/* How one rival fares over all the cases. */
struct overall_record {
    const char *value;
    size_t playable;
    double log_cost; /* so that no one network outweighs the rest by its scale alone */
    const struct group_verdict *dearest_case;
    const struct summary_row *dearest;
    bool tuned_alike;
    bool matched; /* another is playable in as many cases */
};

static const struct summary_row *row_at(const struct row_group *group, const char *value)
{
    for (size_t i = 0; i < group->count; i++) {
        const char *own = combination_value(&group->rows[i]->combination, group->axis);
        if (own && value && strcmp(own, value) == 0)
            return group->rows[i];
    }
    return NULL;
}

static bool are_tuned_alike(const struct summary_row *a, const struct summary_row *b)
{
    bool alike = a->tuned.count == b->tuned.count;
    for (size_t i = AXIS_FIRST_VARIED; alike && i < a->tuned.count; i++)
        alike = strcmp(a->tuned.at[i].value, b->tuned.at[i].value) == 0;
    return alike;
}

static struct overall_record record_of(const char *value, const struct group_verdict *verdicts,
                                       size_t count)
{
    struct overall_record record = { .value = value, .tuned_alike = true };
    for (const struct group_verdict *verdict = verdicts; verdict < verdicts + count; verdict++) {
        const struct priorities *priorities = verdict->rivals.priorities;
        const struct summary_row *row = row_at(&verdict->rivals, value);
        if (!row)
            continue;
        double cost = row_cost(priorities, row);
        record.log_cost += log1p(cost);
        record.tuned_alike &= !record.dearest || are_tuned_alike(row, record.dearest);
        if (!row_at(&verdict->eligible, value))
            continue;
        record.playable++;
        if (!record.dearest || cost > row_cost(priorities, record.dearest)) {
            record.dearest = row;
            record.dearest_case = verdict;
        }
    }
    return record;
}

static void word_case(struct text *out, const struct group_verdict *verdict,
                      const struct text_list *axes)
{
    char *name = combination_name(&verdict->heading, axes);
    text_add(out, "%s", name);
    free(name);
}

static void word_exceptions(struct text *out, const struct overall_record *record,
                            const struct group_verdict *verdicts, size_t count,
                            const struct text_list *axes)
{
    size_t left = count - record->playable;
    if (left > MOST_NAMED_CASES) {
        text_add(out, ", though it will not do in %zu of the %zu cases", left, count);
        return;
    }
    bool none_will = true;
    for (size_t i = 0; i < count; i++)
        none_will &= row_at(&verdicts[i].eligible, record->value) || !verdicts[i].recommended;
    const char *before =
        none_will ? ", though none of these will do on " : ", though it will not do on ";
    for (size_t i = 0; i < count; i++) {
        if (row_at(&verdicts[i].eligible, record->value))
            continue;
        text_add(out, "%s", before);
        word_case(out, &verdicts[i], axes);
        before = " or ";
    }
}

static char *word_overall(const struct overall_record *record, const struct group_verdict *verdicts,
                          size_t count, const struct text_list *axes)
{
    struct text text = { 0 };
    text_add(&text, "Overall, use ");
    phrase_name(&text, record->dearest, verdicts->rivals.axis);
    if (record->tuned_alike)
        row_word_tuned(&text, record->dearest);
    else
        text_add(&text, ", tuned for each network");
    if (record->playable == count && !record->matched && verdicts->rivals.count > 1)
        text_add(&text, ", the only one that is playable in every case");
    word_exceptions(&text, record, verdicts, count, axes);
    text_add(&text, ". On ");
    word_case(&text, record->dearest_case, axes);
    text_add(&text, ", where it costs most, ");
    word_price(&text, verdicts->rivals.priorities, record->dearest);
    text_add(&text, ".");
    return text.data;
}

void recommend_overall(struct recommendation *overall, const struct group_verdict *verdicts,
                       size_t count, const struct text_list *axes)
{
    struct overall_record best = { 0 };
    struct text_list values = { 0 };
    bool advised = count > 0;
    for (const struct group_verdict *verdict = verdicts; verdict < verdicts + count; verdict++) {
        advised &= verdict->advice != NULL;
        const struct row_group *rivals = &verdict->eligible;
        for (size_t i = 0; verdict->advice && i < rivals->count; i++)
            text_list_intern(&values,
                             combination_value(&rivals->rows[i]->combination, rivals->axis));
    }
    for (size_t i = 0; advised && i < values.count; i++) {
        struct overall_record record = record_of(values.items[i], verdicts, count);
        bool level = record.playable == best.playable;
        if (record.playable > best.playable || (level && record.log_cost < best.log_cost))
            best = record;
        best.matched |= level;
    }
    if (advised && count == 1) {
        const struct summary_row *row = verdicts->recommended;
        overall->choice =
            row ? text_copy(combination_value(&row->combination, verdicts->rivals.axis)) : NULL;
        overall->text = text_copy(verdicts->advice);
    } else if (advised) {
        overall->choice = best.dearest ? text_copy(best.value) : NULL;
        overall->text = best.dearest ? word_overall(&best, verdicts, count, axes)
                                     : text_copy("None of these is playable in any of the cases.");
    }
    text_list_release(&values);
}
