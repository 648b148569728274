#include "bench/sweep/find.h"

#include <stdlib.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"

/* Step S of case C is combination C * most_steps + S of the plan. */
struct bisection {
    int64_t points[FIND_MOST_STEPS];
    size_t steps;
};

bool finder_read(struct finder *finder, const char *range, struct axis *axis, struct error *error)
{
    axis->searched = true;
    return range_read(&finder->range, range, error) &&
           axis_add(axis, range_value(&finder->range, finder->range.low).text, error) &&
           axis_add(axis, range_value(&finder->range, finder->range.high).text, error);
}

static void set_last_value(struct combination *combination, const char *value)
{
    combination->at[combination->count - 1].value = text_shared(value);
}

static size_t combination_of(const struct finder *finder, const struct bisection *bisection,
                             size_t step)
{
    return (size_t)(bisection - finder->cases) * finder->most_steps + step;
}

/* Gives the next step its value, and adds its jobs to the list. */
static void add_step(struct finder *finder, struct bisection *bisection, int64_t point,
                     size_t *jobs, size_t *count)
{
    struct sweep_plan *plan = finder->grid->plan;
    size_t combination = combination_of(finder, bisection, bisection->steps);
    const struct quantity value = range_value(&finder->range, point);
    bisection->points[bisection->steps++] = point;
    finder->grid->points[combination].value = text_copy(value.text);
    set_last_value(&plan->combinations[combination], value.text);
    for (size_t seed = 0; seed < plan->seeds; seed++)
        jobs[(*count)++] = combination * plan->seeds + seed;
}

/* A value passes when every seed does. Unchecked while one has yet to run. */
static enum row_check check_of(const struct comparison *comparison, size_t combination)
{
    size_t seeds = comparison->plan->seeds;
    enum row_check check = ROW_PASSED;
    for (size_t job = combination * seeds; job < (combination + 1) * seeds; job++) {
        if (!kept_run_is_whole(&comparison->runs[job]))
            return ROW_UNCHECKED;
        if (kept_run_fault(&comparison->runs[job]))
            check = ROW_FAILED;
    }
    return check;
}

/* The point halfway between the nearest pass and failure. False if there is none to try. */
static bool next_point(const struct finder *finder, const struct bisection *bisection,
                       const struct comparison *comparison, int64_t *point)
{
    enum row_check at_low = check_of(comparison, combination_of(finder, bisection, 0));
    int64_t low = finder->range.low, high = finder->range.high;
    for (size_t step = 0; step < bisection->steps; step++) {
        enum row_check check = check_of(comparison, combination_of(finder, bisection, step));
        if (check == ROW_UNCHECKED)
            return false;
        *(check == at_low ? &low : &high) = bisection->points[step];
    }
    *point = low + (high - low) / 2;
    return *point > low && bisection->steps < finder->most_steps;
}

static size_t choose(struct sweep_search *search, const struct comparison *comparison, size_t *jobs)
{
    struct finder *finder = CONTAINER_OF(search, struct finder, search);
    size_t count = 0;
    for (size_t i = 0; i < finder->case_count; i++) {
        struct bisection *bisection = &finder->cases[i];
        int64_t point;
        if (bisection->steps == 0) {
            add_step(finder, bisection, finder->range.low, jobs, &count);
            add_step(finder, bisection, finder->range.high, jobs, &count);
        } else if (next_point(finder, bisection, comparison, &point)) {
            add_step(finder, bisection, point, jobs, &count);
        }
    }
    return count;
}

/* Keeps the steps that were chosen, each case's from its lowest value to its highest. */
static void conclude(struct sweep_search *search, struct comparison *comparison)
{
    struct finder *finder = CONTAINER_OF(search, struct finder, search);
    size_t *kept = allocate(comparison->run_count, sizeof *kept), count = 0;
    /* A case that an interrupt caught between two steps must not look finished. */
    choose(search, comparison, kept);
    for (size_t i = 0; i < finder->case_count; i++) {
        const struct bisection *bisection = &finder->cases[i];
        for (size_t step = 0; step < bisection->steps; step++) {
            size_t combination = combination_of(finder, bisection, step), lower = 0;
            for (size_t other = 0; other < bisection->steps; other++)
                lower += bisection->points[other] < bisection->points[step];
            kept[count + lower] = combination;
            set_last_value(&comparison->plan->combinations[combination],
                           finder->grid->points[combination].value);
        }
        count += bisection->steps;
    }
    comparison_keep(comparison, kept, count, comparison->plan->seeds);
    free(kept);
}

static size_t steps_needed(const struct value_range *range)
{
    size_t steps = 2;
    for (int64_t gap = range->high - range->low; gap > 1 && steps < FIND_MOST_STEPS; steps++)
        gap -= gap / 2;
    return steps;
}

/* A case is a cell at LOW and the next at HIGH. One with an end that cannot run is left out. */
static void plan_steps(struct finder *finder)
{
    struct sweep_plan *plan = finder->grid->plan;
    struct combination *ends = plan->combinations;
    struct grid_point *cells = finder->grid->points;
    size_t count = plan->combination_count;
    plan->combinations = NULL;
    plan->combination_count = plan->combination_capacity = 0;
    finder->grid->points = allocate(count * finder->most_steps, sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        bool runs =
            cells[i].cell % 2 == 0 && i + 1 < count && cells[i + 1].cell == cells[i].cell + 1;
        for (size_t step = 0; runs && step < finder->most_steps; step++) {
            finder->grid->points[plan->combination_count].cell = cells[i].cell;
            plan_add(plan, combination_copy(&ends[i]));
        }
        finder->case_count += runs;
        combination_release(&ends[i]);
    }
    free(ends);
    free(cells);
}

bool finder_start(struct finder *finder, struct grid *grid, struct error *error)
{
    struct sweep_plan *plan = grid->plan;
    const struct axis *axis = &grid->axes[grid->axis_count - 1];
    finder->search = (struct sweep_search){ choose, conclude };
    finder->grid = grid;
    finder->most_steps = steps_needed(&finder->range);
    plan_note_words(plan, "--find", (const char *[]){ axis->key, axis->values[0], axis->values[1] },
                    3);
    plan_steps(finder);
    finder->cases = allocate(finder->case_count + 1, sizeof *finder->cases);
    if (finder->case_count == 0)
        return fail(error, "--find: one end of the range cannot run: %s", plan->skipped[0].reason);
    if (!grid->has_expectations && !grid->base->scenario.real_programs)
        return fail(error, "--find looks for where expectations start to fail, and there are none; "
                           "add one, such as --expect 'game.stall_ratio < 1%%'");
    return plan_job_count(plan) <= LIMIT_SWEEP_RUNS ||
           fail(error,
                "--find may need %zu runs, past the limit of %d in a sweep; use fewer --seeds",
                plan_job_count(plan), LIMIT_SWEEP_RUNS);
}

void finder_release(struct finder *finder)
{
    free(finder->cases);
}
