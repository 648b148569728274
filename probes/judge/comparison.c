#include "probes/judge/comparison.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/judge/remarks.h"
#include "probes/judge/tuning.h"

void comparison_start(struct comparison *comparison, const struct sweep_plan *plan,
                      const char *command, struct shard shard)
{
    *comparison = (struct comparison){
        .plan = plan_copy(plan),
        .command = text_copy(command),
        .shard = shard,
        .runs = allocate(plan_job_count(plan), sizeof(struct kept_run)),
        .run_count = plan_job_count(plan),
    };
}

void comparison_release(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->run_count; i++)
        kept_run_release(&comparison->runs[i]);
    for (size_t i = 0; i < comparison->row_count; i++)
        row_release(&comparison->rows[i]);
    for (size_t i = 0; i < comparison->verdict_count; i++)
        verdict_release(&comparison->verdicts[i]);
    for (size_t i = 0; i < comparison->passing_count; i++)
        passing_release(&comparison->passing[i]);
    for (size_t i = 0; i < comparison->found_count; i++)
        boundary_release(&comparison->found[i]);
    text_list_release(&comparison->notes);
    text_list_release(&comparison->warnings);
    text_list_release(&comparison->failures);
    free(comparison->runs);
    free(comparison->rows);
    free(comparison->verdicts);
    free(comparison->passing);
    free(comparison->found);
    free(comparison->command);
    free(comparison->axis);
    free(comparison->recommendation.choice);
    free(comparison->recommendation.text);
    plan_free(comparison->plan);
    spool_release(&comparison->results);
    hash_map_free(&comparison->metrics, free);
    *comparison = (struct comparison){ 0 };
}

void comparison_trim(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->run_count; i++)
        kept_run_trim(&comparison->runs[i]);
    for (size_t i = 0; i < comparison->row_count; i++) {
        row_drop_metrics(&comparison->rows[i]);
        combination_release(&comparison->rows[i].tuned);
    }
    while (comparison->verdict_count > 0)
        verdict_release(&comparison->verdicts[--comparison->verdict_count]);
    while (comparison->passing_count > 0)
        passing_release(&comparison->passing[--comparison->passing_count]);
}

char *comparison_run_text(const struct comparison *comparison, size_t job)
{
    struct byte_range range = comparison->runs[job].result;
    char *text = allocate(range.size + 1, 1);
    if (spool_read(&comparison->results, range, text))
        return text;
    free(text);
    return NULL;
}

void comparison_keep(struct comparison *comparison, const size_t *combinations, size_t count,
                     size_t seeds)
{
    struct sweep_plan *plan = comparison->plan;
    struct combination *kept = allocate(count, sizeof *kept);
    struct kept_run *runs = allocate(count * seeds, sizeof *runs);
    for (size_t i = 0; i < count; i++) {
        struct kept_run *from = &comparison->runs[combinations[i] * plan->seeds];
        kept[i] = combination_copy(&plan->combinations[combinations[i]]);
        memcpy(&runs[i * seeds], from, seeds * sizeof *from);
        memset(from, 0, seeds * sizeof *from);
    }
    for (size_t i = 0; i < comparison->run_count; i++)
        kept_run_release(&comparison->runs[i]);
    for (size_t i = 0; i < plan->combination_count; i++)
        combination_release(&plan->combinations[i]);
    free(comparison->runs);
    free(plan->combinations);
    plan->combinations = kept;
    plan->combination_count = plan->combination_capacity = count;
    plan->seeds = seeds;
    comparison->runs = runs;
    comparison->run_count = plan_job_count(plan);
}

static bool asks_for_advice(const struct sweep_plan *plan)
{
    return plan_word_count(plan, "--genre") || plan_word_count(plan, "--priority") ||
           plan_word_count(plan, "--tune");
}

/* Topologies compete if there are several; else builds; else the last varied key; else scenarios.
 */
static const char *choose_axis(const struct sweep_plan *plan)
{
    const struct text_list *axes = &plan->axes;
    if (text_list_has(axes, "topology"))
        return "topology";
    for (size_t i = axes->count; i-- > 0;) {
        if (plan_has_placeholder(plan, axes->items[i]))
            return axes->items[i];
    }
    /* A lone design that is tuned, or held to a genre, is judged on each network in turn. */
    bool lone = asks_for_advice(plan) && plan->combinations[0].at[AXIS_TOPOLOGY].value;
    for (size_t i = axes->count; i-- > 0;) {
        if (strcmp(axes->items[i], "players") != 0 &&
            !(lone && strcmp(axes->items[i], "scenario") == 0))
            return axes->items[i];
    }
    return lone ? "topology" : NULL;
}

/* NULL if none of the combination's runs is whole. */
static const struct summary_row *add_row(struct comparison *comparison, size_t combination)
{
    size_t seeds = comparison->plan->seeds;
    struct summary_row row = { .runs = allocate(seeds, sizeof(struct kept_run *)) };
    for (size_t job = combination * seeds; job < (combination + 1) * seeds; job++) {
        if (kept_run_is_whole(&comparison->runs[job]))
            row.runs[row.run_count++] = &comparison->runs[job];
    }
    if (row.run_count == 0) {
        row_release(&row);
        return NULL;
    }
    row.combination = combination_copy(&comparison->plan->combinations[combination]);
    row_summarise(&row);
    if (!comparison->searched)
        remark_on_failures(comparison, &row);
    comparison->rows[comparison->row_count] = row;
    return &comparison->rows[comparison->row_count++];
}

/* The same number for the combinations that differ on `axis` alone, counting from 0. */
static size_t group_number(struct text_list *keys, const struct sweep_plan *plan,
                           size_t combination, const char *axis)
{
    struct text key = { 0 };
    text_add(&key, "at");
    for (size_t i = 0; i < plan->axes.count; i++) {
        const char *value =
            combination_value(&plan->combinations[combination], plan->axes.items[i]);
        if (value && strcmp(plan->axes.items[i], axis) != 0)
            text_add(&key, " %zu:%s", strlen(value), value);
    }
    size_t number = text_list_intern(keys, key.data);
    free(key.data);
    return number;
}

typedef void group_judge(struct comparison *comparison, const struct row_group *group);

/* `rows` has an entry for each combination. Groups with runs to come are left out. */
static void judge_groups(struct comparison *comparison, const struct summary_row **rows,
                         const char *axis, group_judge *judge)
{
    const struct sweep_plan *plan = comparison->plan;
    bool of_builds = plan_has_placeholder(plan, axis);
    bool advises =
        strcmp(axis, "topology") == 0 || (asks_for_advice(plan) && strcmp(axis, "scenario") != 0);
    struct text_list keys = { 0 };
    struct {
        struct row_group group;
        size_t capacity;
        bool unfinished;
    } *groups = allocate(plan->combination_count, sizeof *groups);
    for (size_t i = 0; i < plan->combination_count; i++) {
        size_t g = group_number(&keys, plan, i, axis);
        struct row_group *group = &groups[g].group;
        group->axis = axis;
        group->of_builds = of_builds;
        group->priorities = advises ? &comparison->priorities : NULL;
        group->rows =
            grow(group->rows, &groups[g].capacity, group->count + 1, sizeof(struct summary_row *));
        group->rows[group->count++] = rows[i];
        groups[g].unfinished |= !rows[i] || rows[i]->run_count < plan->seeds;
    }
    for (size_t g = 0; g < keys.count; g++) {
        if (!groups[g].unfinished)
            judge(comparison, &groups[g].group);
        free(groups[g].group.rows);
    }
    free(groups);
    text_list_release(&keys);
}

static void add_verdict(struct comparison *comparison, const struct row_group *group)
{
    comparison->verdicts[comparison->verdict_count++] = verdict_for(group);
}

static void add_passing(struct comparison *comparison, const struct row_group *group)
{
    comparison->passing_count +=
        passing_for(group, &comparison->passing[comparison->passing_count]);
}

/* A search looks for failures, so they count against it only where it finds nothing else. */
static void add_boundary(struct comparison *comparison, const struct row_group *group)
{
    struct boundary boundary = boundary_for(group);
    comparison->found[comparison->found_count++] = boundary;
    if (!boundary.last_pass)
        remark_on_failures(comparison, group->rows[0]);
}

static void add_boundaries(struct comparison *comparison, const struct summary_row **rows)
{
    comparison->found = allocate(comparison->plan->combination_count, sizeof *comparison->found);
    judge_groups(comparison, rows, comparison->axis, add_boundary);
}

static void add_verdicts(struct comparison *comparison, const struct summary_row **rows)
{
    const struct sweep_plan *plan = comparison->plan;
    comparison->verdicts = allocate(plan->combination_count, sizeof *comparison->verdicts);
    comparison->passing =
        allocate(plan->combination_count * plan->axes.count + 1, sizeof *comparison->passing);
    if (comparison->axis)
        judge_groups(comparison, rows, comparison->axis, add_verdict);
    if (!comparison->interrupted)
        recommend_overall(&comparison->recommendation, comparison->verdicts,
                          comparison->verdict_count, &plan->axes);
    for (size_t i = 0; i < plan->axes.count; i++) {
        const char *axis = plan->axes.items[i];
        if (strcmp(axis, "players") == 0 || combination_varies(plan->combinations, axis))
            judge_groups(comparison, rows, axis, add_passing);
    }
}

static bool check_judged(const struct comparison *comparison, struct error *error)
{
    /* Past its breaking point a game may leave nothing to measure, which is no mistake. */
    for (size_t i = 0; i < comparison->found_count; i++) {
        if (comparison->found[i].last_pass)
            return true;
    }
    for (size_t job = 0; job < comparison->run_count; job++) {
        const struct kept_run *run = &comparison->runs[job];
        if (!kept_run_is_whole(run) || !run->unjudged)
            continue;
        char *title = combination_describe(plan_job_combination(comparison->plan, job));
        error_set(error, EXIT_BAD_INPUT, "%s: %s", title, run->unjudged);
        free(title);
        return false;
    }
    return true;
}

/* Returns whether any has expectations. */
static bool count_runs(struct comparison *comparison)
{
    size_t whole = 0;
    bool has_expectations = plan_word_count(comparison->plan, "--expect") > 0;
    comparison->planned_runs = comparison->listed_runs = 0;
    for (size_t job = 0; job < comparison->run_count; job++) {
        const struct kept_run *run = &comparison->runs[job];
        comparison->planned_runs += shard_holds(comparison->shard, job);
        comparison->listed_runs += run->ran;
        whole += kept_run_is_whole(run);
        has_expectations |= kept_run_is_whole(run) && run->expected;
    }
    comparison->interrupted = whole < comparison->planned_runs;
    return has_expectations;
}

/* The command line was checked, so only a ledger that was edited is left with the usual ones. */
static void read_priorities(struct comparison *comparison)
{
    const struct text_list *genre = plan_words(comparison->plan, "--genre");
    const struct text_list *changes = plan_words(comparison->plan, "--priority");
    comparison->priorities = genres[0];
    priorities_read(&comparison->priorities, genre->count ? genre->items[0] : NULL,
                    (const char *const *)changes->items, changes->count, &(struct error){ 0 });
}

static size_t count_cases(const struct sweep_plan *plan, const char *axis)
{
    struct text_list keys = { 0 };
    for (size_t i = 0; i < plan->combination_count; i++)
        group_number(&keys, plan, i, axis ? axis : "");
    size_t count = keys.count;
    text_list_release(&keys);
    return count;
}

bool comparison_conclude(struct comparison *comparison, struct error *error)
{
    const struct sweep_plan *plan = comparison->plan;
    read_priorities(comparison);
    count_runs(comparison);
    struct combination *tuned = comparison->interrupted || comparison->shard.count > 1
                                    ? NULL
                                    : tuning_choose(comparison, &comparison->priorities);
    bool has_expectations = count_runs(comparison);
    comparison->searched = plan_word_count(plan, "--find") > 0 && plan->axes.count > 0;
    comparison->axis = text_copy_valid(comparison->searched ? plan->axes.items[plan->axes.count - 1]
                                                            : choose_axis(plan));
    comparison->of_builds = comparison->axis && plan_has_placeholder(plan, comparison->axis);

    const struct summary_row **rows =
        allocate(plan->combination_count, sizeof(struct summary_row *));
    comparison->rows = allocate(plan->combination_count, sizeof *comparison->rows);
    for (size_t i = 0; i < plan->combination_count; i++)
        rows[i] = add_row(comparison, i);
    size_t cases = count_cases(plan, comparison->axis);
    for (size_t i = 0; i < comparison->row_count; i++) {
        comparison->rows[i].cases = cases;
        comparison->rows[i].tuned = tuned ? tuned[i] : (struct combination){ 0 };
    }
    free(tuned);
    if (comparison->searched)
        add_boundaries(comparison, rows);
    else if (comparison->shard.count == 1)
        add_verdicts(comparison, rows);
    free(rows);
    remark_on_sweep(comparison, has_expectations);
    return check_judged(comparison, error);
}
