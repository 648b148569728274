#include "probes/judge/tuning.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"

#define CHOOSING_SEEDS "--tune's seeds"
/* Where a value changes nothing that matters, the first that was listed stays. */
#define LEAST_GAIN 0.02

enum { LEAST_CHOOSING_SEEDS = 3, MOST_CHOOSING_SEEDS = 10 };

void tuning_plan(struct sweep_plan *plan, const char *const *keys, size_t count)
{
    size_t more = plan->seeds < LEAST_CHOOSING_SEEDS  ? LEAST_CHOOSING_SEEDS
                  : plan->seeds > MOST_CHOOSING_SEEDS ? MOST_CHOOSING_SEEDS
                                                      : plan->seeds;
    char *word = text_format("%zu", more);
    plan_note_words(plan, "--tune", keys, count);
    plan_note_words(plan, CHOOSING_SEEDS, (const char *[]){ word }, 1);
    plan->seeds += more;
    free(word);
}

struct candidate {
    size_t combination;
    int flaws; /* failing is worse than being unplayable */
    double cost;
};

static struct candidate try_value(const struct comparison *comparison,
                                  const struct priorities *priorities, size_t combination,
                                  size_t first_seed)
{
    size_t seeds = comparison->plan->seeds;
    struct summary_row row = { .runs = allocate(seeds, sizeof(struct kept_run *)) };
    for (size_t seed = first_seed; seed < seeds; seed++)
        row.runs[row.run_count++] = &comparison->runs[combination * seeds + seed];
    row_summarise(&row);
    struct candidate candidate = { combination,
                                   2 * (row.check == ROW_FAILED) +
                                       (row_unplayable_by(priorities, &row) != YARD_COUNT),
                                   row_cost(priorities, &row) };
    row_release(&row);
    return candidate;
}

/* The same values, either on the tuned keys or on all the other axes. */
static struct combination part_of(const struct combination *whole, const struct text_list *keys,
                                  bool tuned)
{
    struct combination part = combination_new(NULL, NULL, 0);
    for (size_t i = 0; i < AXIS_FIRST_VARIED && !tuned; i++)
        part.at[i].value = whole->at[i].value;
    for (size_t i = AXIS_FIRST_VARIED; i < whole->count; i++)
        if (text_list_has(keys, whole->at[i].axis) == tuned)
            combination_vary(&part, whole->at[i].axis, whole->at[i].value);
    return part;
}

/* Fills `kept` with each rival's best combination, and returns their number. */
static size_t choose(const struct comparison *comparison, const struct priorities *priorities,
                     size_t first_seed, size_t *kept)
{
    const struct sweep_plan *plan = comparison->plan;
    struct candidate *best = allocate(plan->combination_count, sizeof *best);
    struct text_list rivals = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < plan->combination_count; i++) {
        struct combination rival =
            part_of(&plan->combinations[i], plan_words(plan, "--tune"), false);
        char *name = combination_describe(&rival);
        size_t r = text_list_intern(&rivals, name);
        struct candidate tried = try_value(comparison, priorities, i, first_seed);
        if (r == count || tried.flaws < best[r].flaws ||
            (tried.flaws == best[r].flaws && tried.cost < best[r].cost * (1 - LEAST_GAIN)))
            best[r] = tried;
        kept[r] = best[r].combination;
        count = rivals.count;
        free(name);
        combination_release(&rival);
    }
    text_list_release(&rivals);
    free(best);
    return count;
}

static struct combination *take_keys_off(struct sweep_plan *plan)
{
    const struct text_list *keys = plan_words(plan, "--tune");
    struct combination *tuned = allocate(plan->combination_count, sizeof *tuned);
    for (size_t i = 0; i < plan->combination_count; i++) {
        struct combination whole = plan->combinations[i];
        tuned[i] = part_of(&whole, keys, true);
        plan->combinations[i] = part_of(&whole, keys, false);
        combination_release(&whole);
    }
    struct text_list axes = { 0 };
    for (size_t i = 0; i < plan->axes.count; i++)
        if (!text_list_has(keys, plan->axes.items[i]))
            text_list_add(&axes, "%s", plan->axes.items[i]);
    text_list_release(&plan->axes);
    plan->axes = axes;
    return tuned;
}

struct combination *tuning_choose(struct comparison *comparison,
                                  const struct priorities *priorities)
{
    struct sweep_plan *plan = comparison->plan;
    const struct text_list *word = plan_words(plan, CHOOSING_SEEDS);
    size_t choosing = word->count ? strtoul(word->items[0], NULL, 10) : 0;
    if (choosing == 0 || choosing >= plan->seeds)
        return NULL;
    size_t reported = plan->seeds - choosing;
    size_t *kept = allocate(plan->combination_count, sizeof *kept);
    comparison_keep(comparison, kept, choose(comparison, priorities, reported, kept), reported);
    free(kept);
    text_list_add(&comparison->notes,
                  "Each tuned value was chosen on seeds %" PRIu64 " to %" PRIu64
                  ", which the figures leave out.",
                  plan->first_seed + reported, plan->first_seed + reported + choosing - 1);
    return take_keys_off(plan);
}
