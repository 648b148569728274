/* A comparison from its stored result. */
#include "probes/judge/comparison.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/json.h"

/* Whether `index` points into a list of `count`. */
static bool is_index(const json_t *index, size_t count)
{
    return json_is_integer(index) && (size_t)json_integer_value(index) < count;
}

/* One for all the rows that name it. NULL if there is no such metric. */
static const struct metric *shared_metric(struct comparison *comparison, const char *path)
{
    uint64_t key = hash_bytes(0, (const uint8_t *)path, strlen(path));
    struct metric *shared = hash_map_find(&comparison->metrics, key), metric;
    if (!shared && metric_find(path, OF_RUN, &metric)) {
        shared = allocate(1, sizeof *shared);
        *shared = metric;
        hash_map_put(&comparison->metrics, key, shared);
    }
    return shared;
}

static struct summary_row read_row(struct comparison *comparison, const json_t *json)
{
    json_t *runs = json_object_get(json, "runs"), *metrics = json_object_get(json, "metrics");
    json_t *passed = json_object_get(json, "passed"), *item;
    struct summary_row row = {
        .combination = combination_read(json),
        .runs = allocate(json_array_size(runs) + 1, sizeof(struct kept_run *)),
        .check = json_is_true(passed)    ? ROW_PASSED
                 : json_is_false(passed) ? ROW_FAILED
                                         : ROW_UNCHECKED,
        .metric_capacity = json_object_size(metrics) + 1,
        .metrics = allocate(json_object_size(metrics) + 1, sizeof(struct row_metric)),
    };
    while (is_index(item = json_array_get(runs, row.run_count), comparison->run_count))
        row.runs[row.run_count++] = &comparison->runs[json_integer_value(item)];
    const char *name;
    if (json_object_size(json_object_get(json, "tuned")) > 0)
        row.tuned = combination_new(NULL, NULL, 0);
    json_object_foreach(json_object_get(json, "tuned"), name, item)
        if (json_is_string(item))
            combination_vary(&row.tuned, name, json_string_value(item));
    json_object_foreach(metrics, name, item) {
        const struct metric *metric = shared_metric(comparison, name);
        if (metric)
            row.metrics[row.metric_count++] = (struct row_metric){
                .metric = metric,
                .count = (size_t)json_integer_value(json_object_get(item, "count")),
                .mean = json_figure_at(item, "mean"),
                .low = json_figure_at(item, "low"),
                .high = json_figure_at(item, "high"),
                .least = json_figure_at(item, "min"),
                .most = json_figure_at(item, "max"),
            };
    }
    return row;
}

static struct row_group read_group(const struct comparison *comparison, const json_t *list)
{
    struct row_group group = {
        .axis = comparison->axis,
        .rows = allocate(json_array_size(list) + 1, sizeof(struct summary_row *)),
    };
    size_t index;
    json_t *item;
    json_array_foreach(list, index, item)
        if (is_index(item, comparison->row_count))
            group.rows[group.count++] = &comparison->rows[json_integer_value(item)];
    return group;
}

static struct group_verdict read_verdict(const struct comparison *comparison, const json_t *json)
{
    struct group_verdict verdict = {
        .heading = combination_read(json),
        .rivals = read_group(comparison, json_object_get(json, "rows")),
        .best = read_group(comparison, json_object_get(json, "best")),
        .text = text_copy(json_text_at(json, "text")),
    };
    const json_t *recommended = json_object_get(json, "recommended");
    if (is_index(recommended, comparison->row_count))
        verdict.recommended = &comparison->rows[json_integer_value(recommended)];
    verdict.advice = text_copy_valid(json_string_value(json_object_get(json, "advice")));
    while (verdict.outcome != OUTCOME_NONE &&
           strcmp(outcome_names[verdict.outcome], json_text_at(json, "outcome")) != 0)
        verdict.outcome++;
    return verdict;
}

/* Rows point to runs, and verdicts to rows. An item that cannot be read ends its list. */
static void read_lists(struct comparison *comparison, const struct long_list *lists)
{
    json_t *item;
    while ((item = long_list_get(&lists[LIST_RUNS], comparison->run_count))) {
        kept_run_read(&comparison->runs[comparison->run_count++], item);
        json_decref(item);
    }
    while ((item = long_list_get(&lists[LIST_SUMMARY], comparison->row_count))) {
        comparison->rows[comparison->row_count++] = read_row(comparison, item);
        json_decref(item);
    }
    while ((item = long_list_get(&lists[LIST_VERDICTS], comparison->verdict_count))) {
        comparison->verdicts[comparison->verdict_count++] = read_verdict(comparison, item);
        json_decref(item);
    }
}

void comparison_read(struct comparison *comparison, const json_t *result,
                     const struct long_list *lists)
{
    json_t *passing = json_object_get(result, "passing"), *found = json_object_get(result, "found");
    *comparison = (struct comparison){
        .plan = plan_new(json_text_at(result, "driver"),
                         (uint64_t)json_integer_value(json_object_get(result, "first_seed")),
                         (size_t)json_integer_value(json_object_get(result, "seeds"))),
        .command = text_copy(json_text_at(result, "command")),
        .interrupted = json_is_true(json_object_get(result, "interrupted")),
        .axis = text_copy_valid(json_string_value(json_object_get(result, "axis"))),
        .of_builds = json_is_true(json_object_get(result, "builds")),
        .searched = json_is_array(found),
        .found = allocate(json_array_size(found) + 1, sizeof *comparison->found),
        .stored = lists,
        .listed_runs = lists[LIST_RUNS].count,
        .runs = allocate(lists[LIST_RUNS].count, sizeof *comparison->runs),
        .rows = allocate(lists[LIST_SUMMARY].count, sizeof *comparison->rows),
        .verdicts = allocate(lists[LIST_VERDICTS].count, sizeof *comparison->verdicts),
        .passing = allocate(json_array_size(passing) + 1, sizeof *comparison->passing),
    };
    read_lists(comparison, lists);
    json_t *item;
    json_array_foreach(passing, comparison->passing_count, item)
        comparison->passing[comparison->passing_count] =
            (struct passing_values){ .heading = combination_read(item),
                                     .text = text_copy(json_text_at(item, "text")) };
    json_array_foreach(found, comparison->found_count, item)
        comparison->found[comparison->found_count] = boundary_read(item);
    for (size_t i = 0; i < comparison->row_count; i++)
        comparison->rows[i].cases =
            comparison->axis ? comparison->verdict_count : comparison->row_count;
    if (priorities_from_json(&comparison->priorities, json_at(result, "recommendation.priorities")))
        comparison->recommendation = (struct recommendation){
            text_copy_valid(json_string_value(json_at(result, "recommendation.choice"))),
            text_copy(json_text_at(result, "recommendation.text"))
        };
    plan_read_skipped(comparison->plan, json_object_get(result, "skipped"));
    text_list_read(&comparison->notes, json_object_get(result, "notes"));
    text_list_read(&comparison->warnings, json_object_get(result, "warnings"));
    text_list_read(&comparison->failures, json_object_get(result, "failures"));
}
