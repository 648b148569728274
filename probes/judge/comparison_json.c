/* A comparison's result.json (docs/compare.md) and series.json (docs/reports.md). */
#include "probes/judge/comparison.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/json.h"
#include "probes/measure/recorder.h"

const char *const comparison_list_keys[COMPARISON_LISTS] = { "verdicts", "summary", "runs" };

static json_t *estimate_json(const struct row_metric *metric)
{
    if (metric->count == 0)
        return json_null();
    return json_pack("{so so so so so sI}", "mean", json_figure(metric->mean), "low",
                     json_figure(metric->low), "high", json_figure(metric->high), "min",
                     json_figure(metric->least), "max", json_figure(metric->most), "count",
                     (json_int_t)metric->count);
}

static json_t *tuned_json(const struct summary_row *row)
{
    json_t *tuned = json_object();
    for (size_t i = AXIS_FIRST_VARIED; i < row->tuned.count; i++)
        json_object_set_new(tuned, row->tuned.at[i].axis, json_text(row->tuned.at[i].value));
    return tuned;
}

static json_t *players_json(const struct summary_row *row)
{
    json_t *list = json_array();
    for (size_t i = 0; i < row->runs[0]->players.count; i++) {
        json_t *player = json_pack("{sI}", "player", (json_int_t)i + 1);
        for (enum yardstick measure = 0; measure < YARD_COUNT; measure++)
            json_object_set_new(player, yardstick[measure].name,
                                json_figure(row_player_mean(row, i, measure)));
        json_array_append_new(list, player);
    }
    return list;
}

/* Null for a row that leaves some of the yardstick unmeasured: nobody knows that it was good. */
static json_t *good_share_json(const struct comparison *comparison, const struct summary_row *row)
{
    for (enum yardstick measure = 0; measure < YARD_COUNT; measure++)
        if (!row_metric(row, yardstick[measure].worst)->count)
            return json_null();
    return json_figure((double)row_good_runs(&comparison->priorities, row) /
                       (double)row->run_count);
}

/* `places` gives each job's index in the result's `runs`. */
static json_t *row_json(const struct comparison *comparison, const struct summary_row *row,
                        const size_t *places)
{
    json_t *runs = json_array(), *metrics = json_object();
    for (size_t i = 0; i < row->run_count; i++)
        json_array_append_new(runs,
                              json_integer((json_int_t)places[row->runs[i] - comparison->runs]));
    for (size_t i = 0; i < row->metric_count; i++)
        json_object_set_new(metrics, metric_path(*row->metrics[i].metric, OF_RUN).text,
                            estimate_json(&row->metrics[i]));
    char *label = comparison->axis ? combination_label(&row->combination, comparison->axis)
                                   : combination_describe(&row->combination);
    json_t *more =
        json_pack("{ss sI sI so so? so}", "label", label, "seeds", (json_int_t)row->run_count,
                  "overloaded_seeds", (json_int_t)row_overloaded_runs(row), "runs", runs, "passed",
                  row->check == ROW_UNCHECKED ? NULL : json_boolean(row->check == ROW_PASSED),
                  "metrics", metrics);
    json_object_update_new(more, json_pack("{so so so}", "tuned", tuned_json(row), "good_share",
                                           good_share_json(comparison, row), "each_player",
                                           players_json(row)));
    free(label);
    return combination_json(&row->combination, more);
}

static json_t *titled(const struct combination *heading, json_t *more)
{
    char *title = combination_describe(heading);
    json_t *json = combination_json(heading, json_pack("{ss}", "title", title));
    json_object_update_new(json, more);
    free(title);
    return json;
}

static json_t *positions(const struct comparison *comparison, const struct row_group *group)
{
    json_t *list = json_array();
    for (size_t i = 0; i < group->count; i++)
        json_array_append_new(list, json_integer(group->rows[i] - comparison->rows));
    return list;
}

static json_t *verdict_json(const struct comparison *comparison,
                            const struct group_verdict *verdict)
{
    char *winner = verdict->outcome == OUTCOME_WINNER
                       ? combination_label(&verdict->best.rows[0]->combination, comparison->axis)
                       : NULL;
    json_t *more = json_pack("{so ss ss? so ss}", "rows", positions(comparison, &verdict->rivals),
                             "outcome", outcome_names[verdict->outcome], "winner", winner, "best",
                             positions(comparison, &verdict->best), "text", verdict->text);
    json_t *recommended =
        verdict->recommended ? json_integer(verdict->recommended - comparison->rows) : NULL;
    json_object_update_new(
        more, json_pack("{so? ss?}", "recommended", recommended, "advice", verdict->advice));
    free(winner);
    return titled(&verdict->heading, more);
}

/* Player counts are stored as numbers, and varied values as they were typed. */
static json_t *value_json(const char *value, bool is_count)
{
    return value && is_count ? json_integer(strtol(value, NULL, 10)) : json_text(value);
}

static json_t *values_json(const struct text_list *values, bool are_counts)
{
    json_t *list = json_array();
    for (size_t i = 0; i < values->count; i++)
        json_array_append_new(list, value_json(values->items[i], are_counts));
    return list;
}

static json_t *passing_json(const struct passing_values *passing)
{
    bool counts = !combination_varies(&passing->heading, passing->axis);
    return titled(&passing->heading,
                  json_pack("{ss so so so so ss}", "key", passing->axis, "passed",
                            values_json(&passing->passed, counts), "failed",
                            values_json(&passing->failed, counts), "smallest",
                            value_json(passing->smallest, counts), "largest",
                            value_json(passing->largest, counts), "text", passing->text));
}

/* Null if there was no search. */
static json_t *found_json(const struct comparison *comparison)
{
    json_t *list = comparison->searched ? json_array() : json_null();
    for (size_t i = 0; i < comparison->found_count; i++) {
        const struct boundary *found = &comparison->found[i];
        json_array_append_new(list,
                              titled(&found->heading, boundary_json(found, comparison->axis)));
    }
    return list;
}

static json_t *recommendation_json(const struct comparison *comparison)
{
    const struct recommendation *overall = &comparison->recommendation;
    if (!overall->text)
        return json_null();
    return json_pack("{so so so}", "choice", json_text(overall->choice), "text",
                     json_text(overall->text), "priorities",
                     priorities_json(&comparison->priorities));
}

json_t *comparison_json(const struct comparison *comparison)
{
    const struct sweep_plan *plan = comparison->plan;
    json_t *varied = json_array(), *passing = json_array(), *shard = NULL;
    if (comparison->shard.count > 1)
        shard = json_pack("{sI sI}", "index", (json_int_t)comparison->shard.index, "count",
                          (json_int_t)comparison->shard.count);
    for (size_t i = AXIS_FIRST_VARIED; i < plan->combinations[0].count; i++)
        json_array_append_new(varied, json_string(plan->combinations[0].at[i].axis));
    for (size_t i = 0; i < comparison->passing_count; i++)
        json_array_append_new(passing, passing_json(&comparison->passing[i]));

    return json_pack(
        "{si ss so so sI sI sI sb so? so ss? sb so so s[] so so so so so s[] s[]}", "format",
        RESULT_FORMAT, "driver", plan->driver, "command", json_text(comparison->command), "wall_s",
        json_figure(comparison->wall_s), "seeds", (json_int_t)plan->seeds, "first_seed",
        (json_int_t)plan->first_seed, "planned_runs", (json_int_t)comparison->planned_runs,
        "interrupted", comparison->interrupted, "shard", shard, "varied", varied, "axis",
        comparison->axis, "builds", comparison->of_builds, "found", found_json(comparison),
        "recommendation", recommendation_json(comparison), "verdicts", "passing", passing,
        "skipped", plan_skipped_json(plan), "notes", text_list_json(&comparison->notes), "warnings",
        text_list_json(&comparison->warnings), "failures", text_list_json(&comparison->failures),
        "summary", "runs");
}

json_t *comparison_series_json(const struct comparison *comparison)
{
    json_t *excerpts = json_array();
    for (size_t i = 0; i < comparison->row_count; i++) {
        if (!comparison->rows[i].runs[0]->excerpt)
            continue;
        json_t *excerpt = json_pack("{sI}", "row", (json_int_t)i);
        json_object_update(excerpt, comparison->rows[i].runs[0]->excerpt);
        json_array_append_new(excerpts, excerpt);
    }
    return json_pack("{si so}", "format", RESULT_FORMAT, "excerpts", excerpts);
}

/* A result lists only the jobs that ran. */
struct listing {
    const struct comparison *comparison;
    size_t *jobs;   /* by place in that list */
    size_t *places; /* by job */
};

static json_t *verdict_item(const struct long_list *list, size_t index)
{
    const struct listing *listing = list->owner;
    return verdict_json(listing->comparison, &listing->comparison->verdicts[index]);
}

static json_t *row_item(const struct long_list *list, size_t index)
{
    const struct listing *listing = list->owner;
    return row_json(listing->comparison, &listing->comparison->rows[index], listing->places);
}

static char *run_item(const struct long_list *list, size_t index)
{
    const struct listing *listing = list->owner;
    return comparison_run_text(listing->comparison, listing->jobs[index]);
}

bool comparison_write(const struct comparison *comparison, const json_t *result, FILE *stream)
{
    if (comparison->stored)
        return long_lists_write(result, comparison->stored, COMPARISON_LISTS, stream);

    struct listing listing = { comparison, allocate(comparison->run_count, sizeof(size_t)),
                               allocate(comparison->run_count, sizeof(size_t)) };
    size_t listed = 0;
    for (size_t job = 0; job < comparison->run_count; job++) {
        listing.places[job] = listed;
        if (comparison->runs[job].ran)
            listing.jobs[listed++] = job;
    }
    const char *const *keys = comparison_list_keys;
    const struct long_list lists[] = {
        { keys[LIST_VERDICTS], comparison->verdict_count, &listing, .item = verdict_item },
        { keys[LIST_SUMMARY], comparison->row_count, &listing, .item = row_item },
        { keys[LIST_RUNS], listed, &listing, .text = run_item },
    };
    bool whole = long_lists_write(result, lists, COUNT_OF(lists), stream);
    free(listing.jobs);
    free(listing.places);
    return whole;
}
