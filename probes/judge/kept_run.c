#include "probes/judge/kept_run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/driver_kind.h"
#include "probes/measure/game_figures.h"

void outcome_release(struct job_outcome *outcome)
{
    json_decref(outcome->result);
    json_decref(outcome->excerpt);
    json_decref(outcome->unjudged);
    *outcome = (struct job_outcome){ 0 };
}

static char *text_of(const json_t *value)
{
    return json_is_string(value) ? text_copy(json_string_value(value)) : NULL;
}

/* One list for all runs, which point into it. */
struct compared_metrics {
    struct metric *items;
    size_t count;
    size_t places[METRIC_COUNT]; /* of the first with each id; 0 if there is none */
};

static const struct compared_metrics *compared_metrics(void)
{
    static struct compared_metrics compared;
    if (!compared.items) {
        compared.items = metrics_compared(&compared.count);
        for (size_t i = compared.count; i-- > 0;)
            compared.places[compared.items[i].id] = i;
    }
    return &compared;
}

size_t metric_usual_place(const struct metric *metric, size_t count)
{
    size_t place = compared_metrics()->places[metric->id];
    return place < count ? place : 0;
}

static void add_metric(struct kept_run *run, const struct metric *metric, const json_t *result)
{
    run->metrics[run->metric_count++] =
        (struct run_metric){ metric, metric_value(*metric, result), luck_of(*metric, result) };
}

static void read_metrics(struct kept_run *run, const json_t *result)
{
    static const enum statistic statistics[] = { STAT_MEAN, STAT_P95 };
    const struct compared_metrics *compared = compared_metrics();
    json_t *figures = metric_json(METRIC_GAME_FIGURE, result), *figure;
    size_t own = 0, most = COUNT_OF(statistics) * json_object_size(figures);
    run->metrics = allocate(compared->count + most, sizeof *run->metrics);
    run->figures = most ? allocate(most, sizeof *run->figures) : NULL;
    for (size_t i = 0; i < compared->count; i++)
        add_metric(run, &compared->items[i], result);
    const char *name;
    json_object_foreach(figures, name, figure) {
        for (size_t i = 0; i < COUNT_OF(statistics) && own < most; i++, own++) {
            run->figures[own] = game_figure_metric(result, name, statistics[i]);
            add_metric(run, &run->figures[own], result);
        }
    }
}

void kept_run_read(struct kept_run *run, const json_t *result)
{
    run->ran = true;
    run->interrupted = json_is_true(json_object_get(result, "interrupted"));
    run->overloaded = json_is_true(json_at(result, "emulator.overloaded"));
    run->expected = json_array_size(json_object_get(result, "expectations")) > 0;
    run->seed = json_integer_value(json_object_get(result, "seed"));
    run->driver = text_shared(json_string_value(json_object_get(result, "driver")));
    run->topology = text_shared(json_string_value(json_object_get(result, "topology")));
    run->command = text_of(json_object_get(result, "command"));
    run->folder = text_of(json_object_get(result, "folder"));
    run->failure = text_of(json_array_get(json_object_get(result, "failures"), 0));
    run->level = headline_level(result);
    run->headline = text_copy(headline_text(result));
    text_list_read(&run->warnings, json_object_get(result, "warnings"));
    run->dropped = RUN_VALUE(result, METRIC_DROPPED);
    read_metrics(run, result);
    kept_players_read(&run->players, result);
}

void kept_run_fill(struct kept_run *run, const struct job_outcome *outcome)
{
    kept_run_release(run);
    kept_run_read(run, outcome->result);
    run->excerpt = json_incref(outcome->excerpt);
    run->unjudged = text_of(outcome->unjudged);
}

void kept_run_release(struct kept_run *run)
{
    free(run->command);
    free(run->folder);
    free(run->failure);
    free(run->unjudged);
    free(run->headline);
    text_list_release(&run->warnings);
    free(run->metrics);
    free(run->figures);
    kept_players_release(&run->players);
    json_decref(run->excerpt);
    *run = (struct kept_run){ 0 };
}

void kept_run_trim(struct kept_run *run)
{
    free(run->command);
    free(run->headline);
    kept_players_release(&run->players);
    run->command = run->headline = NULL;
    run->players = (struct kept_players){ 0 };
}

bool kept_run_is_whole(const struct kept_run *run)
{
    return run->ran && !run->interrupted;
}

const char *kept_run_fault(const struct kept_run *run)
{
    return run->failure ? run->failure : run->unjudged;
}

bool kept_run_is_of_programs(const struct kept_run *run)
{
    return !run->topology && driver_kind_named(run->driver).has_programs;
}

bool kept_run_has_users_figures(const struct kept_run *run)
{
    const char *ending = run->topology ? strrchr(run->topology, '.') : NULL;
    return !run->topology || (ending && text_same(ending, ".lua"));
}

const struct run_metric *kept_run_metric(const struct kept_run *run, const struct metric *metric)
{
    static const struct run_metric unmeasured = { .value = NAN };
    size_t count = run->metric_count, i = metric_usual_place(metric, count);
    for (size_t tried = 0; tried < count; tried++, i = i + 1 < count ? i + 1 : 0) {
        const struct metric *own = run->metrics[i].metric;
        if (own->id == metric->id && metric_equal(*own, *metric))
            return &run->metrics[i];
    }
    return &unmeasured;
}
