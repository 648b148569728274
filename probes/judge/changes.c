#include "probes/judge/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/judge/difference.h"
#include "probes/measure/json.h"
#include "probes/measure/recorder.h"

const char *const change_verdict_names[CHANGE_VERDICTS] = { "same", "changed", "better", "worse" };

static const struct metric watched[] = {
    { .id = METRIC_STALL_RATIO },
    { .id = METRIC_TICS_PER_SECOND },
    { .id = METRIC_LATENCY, STAT_MEAN },
    { .id = METRIC_LATENCY, STAT_P95 },
    { .id = METRIC_REMOTE_LAG, STAT_MEAN },
    { .id = METRIC_LOST_SHARE },
    { .id = METRIC_REPEATED_SHARE },
    { .id = METRIC_REPLAYED },
    { .id = METRIC_STALENESS },
    { .id = METRIC_CUT_OFF_SHARE },
    { .id = METRIC_DROPOUT_SHARE },
    { .id = METRIC_BYSTANDER_DELAY },
    { .id = METRIC_DELAY, STAT_MEAN },
    { .id = METRIC_DELAY, STAT_P95 },
    { .id = METRIC_JITTER },
    { .id = METRIC_DROP_SHARE },
    { .id = METRIC_PACKETS_PER_TIC },
    { .id = METRIC_GOODPUT },
};

/* Gives the change its verdict. A figure that is gone must not pass for unchanged. */
static void add(struct change_list *changes, const char *metric, const char *label,
                struct figure_change change, bool real, enum better better)
{
    double gain = (change.after - change.before) * (int)better;
    change.verdict = !real && !isnan(gain)                         ? CHANGE_SAME
                     : gain < 0 || (better && isnan(change.after)) ? CHANGE_WORSE
                     : gain > 0                                    ? CHANGE_BETTER
                                                                   : CHANGE_NEUTRAL;
    change.metric = text_shared(metric);
    change.label = text_shared(label);
    changes->with_verdict[change.verdict]++;
    changes->items = grow(changes->items, &changes->capacity, changes->count + 1, sizeof change);
    changes->items[changes->count++] = change;
}

static double failed_share(const struct summary_row *row)
{
    double failed = 0;
    for (size_t i = 0; i < row->run_count; i++)
        failed += row->runs[i]->failure != NULL;
    return failed / (double)row->run_count;
}

static void compare_metric(struct change_list *changes, const char *of, struct metric metric,
                           const struct summary_row *before, const struct summary_row *after)
{
    struct difference difference = difference_between(metric, before, after);
    struct figure_change change = { .of = of,
                                    .before = row_mean(before, metric),
                                    .after = row_mean(after, metric),
                                    .threshold = difference.threshold };
    if (!isnan(change.before) || !isnan(change.after))
        add(changes, metric_path(metric, OF_RUN).text, metric_label(metric).text, change,
            difference.kind == DIFFERENCE_REAL, metric_better(metric));
}

static void compare_figures(struct change_list *changes, const char *of,
                            const struct summary_row *before, const struct summary_row *after)
{
    struct figure_set figures = { 0 };
    figure_set_add(&figures, before);
    figure_set_add(&figures, after);
    for (size_t i = 0; i < figures.count; i++) {
        compare_metric(changes, of, figures.items[i], before, after);
        figures.items[i].statistic = STAT_P95;
        compare_metric(changes, of, figures.items[i], before, after);
    }
    free(figures.items);
}

static void compare_rows(struct change_list *changes, const char *of, struct summary_row *before,
                         struct summary_row *after)
{
    row_summarise(before);
    row_summarise(after);
    changes->compared++;
    compare_figures(changes, of, before, after);
    /* Where there are tics, they show what starvation did to the game. */
    if (kept_run_is_of_programs(after->runs[0]) && isnan(ROW_MEAN(after, METRIC_STALL_RATIO)))
        compare_metric(changes, of, METRIC(METRIC_STARVED_RATIO), before, after);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        compare_metric(changes, of, watched[i], before, after);
    struct figure_change failed = { of, .before = failed_share(before),
                                    .after = failed_share(after) };
    if (failed.before > 0 || failed.after > 0)
        add(changes, "failed_share", "Runs that failed", failed, failed.before != failed.after,
            LOWER_IS_BETTER);
    row_drop_metrics(before);
    row_drop_metrics(after);
}

void changes_between_runs(struct change_list *changes, const json_t *before, const json_t *after)
{
    struct kept_run runs[2] = { 0 };
    struct summary_row rows[2];
    for (size_t i = 0; i < 2; i++) {
        kept_run_read(&runs[i], i ? after : before);
        rows[i] = (struct summary_row){ .runs = allocate(1, sizeof(void *)), .run_count = 1 };
        rows[i].runs[0] = &runs[i];
    }
    compare_rows(changes, "", &rows[0], &rows[1]);
    for (size_t i = 0; i < 2; i++) {
        row_release(&rows[i]);
        kept_run_release(&runs[i]);
    }
}

static bool has_one_scenario(const struct comparison *comparison)
{
    for (size_t i = 1; i < comparison->row_count; i++) {
        const char *first = comparison->rows[0].combination.at[AXIS_SCENARIO].value;
        const char *other = comparison->rows[i].combination.at[AXIS_SCENARIO].value;
        if (!first || !other || strcmp(first, other) != 0)
            return false;
    }
    return true;
}

/* Puts each row that has runs in `by_name`, at the position of its name in `names`. */
static void name_rows(struct comparison *comparison, bool name_scenario, struct text_list *names,
                      struct summary_row **by_name)
{
    for (size_t i = 0; i < comparison->row_count; i++) {
        struct combination combination = combination_copy(&comparison->rows[i].combination);
        if (!name_scenario)
            combination.at[AXIS_SCENARIO].value = NULL;
        char *name = combination_name(&combination, NULL);
        if (comparison->rows[i].run_count > 0)
            by_name[text_list_intern(names, name)] = &comparison->rows[i];
        free(name);
        combination_release(&combination);
    }
}

void changes_between_comparisons(struct change_list *changes, struct comparison *before,
                                 struct comparison *after)
{
    /* With one scenario each, they may be two versions of it under different names. */
    bool name_scenario = !has_one_scenario(before) || !has_one_scenario(after);
    size_t most = before->row_count + after->row_count + 1;
    struct summary_row **old = allocate(2 * most, sizeof(struct summary_row *)), **new = old + most;
    name_rows(before, name_scenario, &changes->combinations, old);
    name_rows(after, name_scenario, &changes->combinations, new);
    for (size_t i = 0; i < changes->combinations.count; i++) {
        const char *name = changes->combinations.items[i];
        if (!old[i])
            text_list_add(&changes->notes, "Only in the second: %s.", name);
        else if (new[i])
            compare_rows(changes, name, old[i], new[i]);
        else
            add(changes, "runs", "Runs",
                (struct figure_change){ name, .before = (double)old[i]->run_count }, true,
                HIGHER_IS_BETTER);
    }
    free(old);
}

void changes_note_setups(struct change_list *changes, const json_t *before, const json_t *after)
{
    static const char *const keys[] = { "scenario", "topology",   "players", "settings",   "seed",
                                        "seeds",    "first_seed", "driver",  "duration_s", NULL };
    struct text_list *notes = &changes->notes;
    struct text names = { 0 };
    for (const char *const *key = keys; *key; key++) {
        const json_t *a = json_object_get(before, *key), *b = json_object_get(after, *key);
        if (a && b && !json_equal(a, b))
            text_add(&names, "%s%s", names.data ? ", " : "", *key);
    }
    if (names.data)
        text_list_add(notes, "They differ in: %s.", names.data);
    free(names.data);
    if (json_object_get(before, "seed") &&
        !json_equal(json_object_get(before, "seed"), json_object_get(after, "seed")))
        text_list_add(notes, "One run of each, on different seeds, can mistake luck for change: "
                             "use one seed, or compare --seeds 10.");
    if (json_text_at(before, "digest")[0] &&
        strcmp(json_text_at(before, "digest"), json_text_at(after, "digest")) == 0)
        text_list_add(notes, "Their digests are equal: every packet met the same fate.");
    if (json_is_true(json_object_get(before, "interrupted")))
        text_list_add(notes, "The first was interrupted.");
    if (json_is_true(json_object_get(after, "interrupted")))
        text_list_add(notes, "The second was interrupted.");
}

json_t *changes_json(const struct change_list *changes)
{
    return json_pack("{si sI sI sI so s[]}", "format", RESULT_FORMAT, "compared",
                     (json_int_t)changes->compared, "regressions",
                     (json_int_t)changes->with_verdict[CHANGE_WORSE], "improvements",
                     (json_int_t)changes->with_verdict[CHANGE_BETTER], "notes",
                     text_list_json(&changes->notes), "changes");
}

static json_t *change_item(const struct long_list *list, size_t index)
{
    const struct figure_change *change = (const struct figure_change *)list->owner + index;
    return json_pack("{ss? ss ss so so so ss}", "of", change->of[0] ? change->of : NULL, "metric",
                     change->metric, "label", change->label, "before", json_figure(change->before),
                     "after", json_figure(change->after), "threshold",
                     json_figure(change->threshold), "verdict",
                     change_verdict_names[change->verdict]);
}

void changes_write(const struct change_list *changes, const json_t *diff, FILE *stream)
{
    struct long_list list = { "changes", changes->count, changes->items, .item = change_item };
    long_lists_write(diff, &list, 1, stream);
    fputc('\n', stream);
}

void changes_release(struct change_list *changes)
{
    free(changes->items);
    text_list_release(&changes->notes);
    text_list_release(&changes->combinations);
}
