#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "probes/json.h"
#include "reports/comparison_tables.h"
#include "reports/figures.h"
#include "reports/grid.h"
#include "reports/outline.h"

enum { MOST_NAMED = 6, MOST_PLOTTED_ROWS = 1000, MOST_LISTED = 40 };

static const char *axis_noun(const json_t *grid)
{
    const char *axis = text_at(grid, "axis");
    return strcmp(axis, "topology") == 0 || strcmp(axis, "scenario") == 0 ? axis : "value";
}

static void add_title(struct document *document, const json_t *result, const json_t *grid)
{
    const json_t *first = json_array_get(json_object_get(result, "summary"), 0);
    const json_t *varying = json_object_get(grid, "varying");
    struct text title = { 0 };
    json_t *fixed = json_pack("[sss]", "scenario", "topology", "players");
    for (size_t i = 0; i < json_array_size(varying); i++) {
        const json_t *dimension = json_array_get(varying, i);
        text_add(&title, "%s%s",
                 !i                                 ? "Comparison by "
                 : i + 1 < json_array_size(varying) ? ", "
                                                    : " and ",
                 json_string_value(dimension));
        for (size_t f = 0; f < json_array_size(fixed); f++)
            if (json_equal(json_array_get(fixed, f), dimension))
                json_array_remove(fixed, f);
    }
    document->title = title.data ? title.data : text_copy("Comparison of seeds");

    const json_t *runs = json_object_get(result, "runs");
    char *shared = combination_name(first, fixed);
    json_int_t seed = json_integer_value(json_object_get(result, "first_seed"));
    json_int_t seeds = json_integer_value(json_object_get(result, "seeds"));
    text_add(&document->subtitle, "%s%s%zu run%s", shared, shared[0] ? ", " : "",
             json_array_size(runs), plural((double)json_array_size(runs)));
    if (seeds > 1)
        text_add(&document->subtitle, ", %" JSON_INTEGER_FORMAT " seeds from", seeds);
    text_add(&document->subtitle, "%s seed %" JSON_INTEGER_FORMAT, seeds > 1 ? "" : ",", seed);
    free(shared);
    json_decref(fixed);
}

/* In how many groups the label is among the best. */
static size_t count_wins(const json_t *groups, const char *label)
{
    size_t wins = 0, index;
    json_t *group;
    json_array_foreach(groups, index, group)
        wins += json_is_true(json_at(json_object_get(json_at(group, "rows"), label), "best"));
    return wins;
}

static size_t count_outcomes(const json_t *groups, const char *outcome)
{
    size_t count = 0, index;
    json_t *group;
    json_array_foreach(groups, index, group)
        count += strcmp(text_at(group, "verdict.outcome"), outcome) == 0;
    return count;
}

/* The label that is the one best in every group; NULL if there is none. */
static const char *sole_best(const json_t *grid)
{
    const json_t *groups = json_object_get(grid, "groups");
    size_t index, count = json_array_size(groups);
    json_t *label;
    if (count_outcomes(groups, "winner") + count_outcomes(groups, "leader") < count)
        return NULL;
    json_array_foreach(json_object_get(grid, "labels"), index, label)
        if (count_wins(groups, json_string_value(label)) == count)
            return json_string_value(label);
    return NULL;
}

static void list_labels(struct text *text, const json_t *rows, bool best)
{
    const char *label, *comma = "";
    json_t *row;
    json_object_foreach((json_t *)rows, label, row) {
        if (json_is_true(json_object_get(row, "best")) == best) {
            text_add(text, "%s%s", comma, label);
            comma = " or ";
        }
    }
}

/* Where nothing wins outright, says which stalls least, and at what price. */
static void word_smoothest(struct text *text, const json_t *rows)
{
    const char *label, *smoothest = NULL;
    double least = INFINITY, least_lag_ms = INFINITY;
    json_t *row;
    json_object_foreach((json_t *)rows, label, row) {
        double stalled = row_figure(row, "game.stall_ratio", "mean");
        smoothest = stalled < least ? label : smoothest;
        least = fmin(least, stalled);
        least_lag_ms = fmin(least_lag_ms, row_figure(row, "game.input_latency_ms.mean", "mean"));
    }
    if (!smoothest)
        return;
    row = json_object_get(rows, smoothest);
    double lost = row_figure(row, "lost_share", "mean");
    double lag_ms = row_figure(row, "game.input_latency_ms.mean", "mean");
    text_add(text, ". %s stalls least", smoothest);
    if (tone_of_share(lost) > TONE_GOOD)
        text_add(text, ", but loses %.0f%% of input", 100 * lost);
    else if (lag_ms - least_lag_ms >= 5)
        text_add(text, ", but adds %.0f ms of lag", lag_ms - least_lag_ms);
}

static void word_group(struct text *text, const json_t *group)
{
    const json_t *rows = json_object_get(group, "rows");
    const char *outcome = text_at(group, "verdict.outcome");
    size_t best = json_array_size(json_at(group, "verdict.best")), count = json_object_size(rows);
    if (strcmp(outcome, "trade") == 0 || strcmp(outcome, "unclear") == 0) {
        text_add(text, outcome[0] == 't' ? "A trade" : "No sure winner");
        word_smoothest(text, rows);
    } else if (best == 0) {
        text_add(text, "No winner");
    } else if (best == count) {
        text_add(text, "All are level");
    } else {
        text_add(text, 2 * best > count ? "Any but " : "Best is ");
        list_labels(text, rows, 2 * best <= count);
    }
}

static void word_across_groups(struct block *verdict, const json_t *grid)
{
    const json_t *groups = json_object_get(grid, "groups");
    size_t count = json_array_size(groups), traded = count_outcomes(groups, "trade");
    size_t led = count_outcomes(groups, "leader"), won = led + count_outcomes(groups, "winner");
    if (sole_best(grid)) {
        block_add(verdict, "%s %s in all %zu cases.", sole_best(grid), led ? "leads" : "wins",
                  count);
        return;
    }
    block_add(verdict, won + traded ? "No %s wins everywhere." : "No %s stands out.",
              axis_noun(grid));
    for (size_t i = 0; i < count && count <= MOST_NAMED; i++) {
        struct text line = { 0 };
        word_group(&line, json_array_get(groups, i));
        block_add(verdict, "%s.", line.data)->detail =
            text_copy(text_at(json_array_get(groups, i), "title"));
        free(line.data);
    }
}

static void add_verdict(struct document *document, const json_t *result, const json_t *grid)
{
    const json_t *verdicts = json_object_get(result, "verdicts");
    const json_t *row = json_array_get(json_object_get(result, "summary"), 0);
    struct block *verdict = document_block(document, BLOCK_VERDICT, IN_ALL);
    if (json_array_size(verdicts) > 1) {
        word_across_groups(verdict, grid);
    } else if (json_array_size(verdicts) == 1) {
        const char *text = text_at(json_array_get(verdicts, 0), "text"), *end = strstr(text, ". ");
        block_add(verdict, "%.*s", (int)(end ? (size_t)(end + 1 - text) : strlen(text)), text);
        if (end)
            block_add(verdict, "%s", end + 2);
    } else if (!row) {
        block_add(verdict, "No run finished.")->tone = TONE_BAD;
    } else if (json_array_size(json_object_get(result, "summary")) == 1 &&
               row_figure(row, "game.stall_ratio", "mean") >= 0) {
        double stalled = row_figure(row, "game.stall_ratio", "mean");
        block_add(verdict, "The game stalled %s of the time on average, and %s at worst.",
                  show_share(stalled).text,
                  show_share(row_figure(row, "game.stall_ratio", "max")).text)
            ->tone = tone_of_share(stalled);
    }
}

/* A list of `items`' texts, each tagged with its title, or with what it is a combination of. */
static void add_titled(struct document *document, const char *heading, const json_t *items,
                       const char *key, unsigned shown)
{
    if (json_array_size(items) == 0)
        return;
    document_say(document, BLOCK_HEADING, shown, "%s", heading);
    struct block *list = document_block(document, BLOCK_LIST, shown);
    for (size_t i = 0; i < json_array_size(items) && i < MOST_LISTED; i++) {
        char *name = combination_name(json_array_get(items, i), NULL);
        block_add(list, "%s: %s", name, text_at(json_array_get(items, i), key));
        free(name);
    }
    if (json_array_size(items) > MOST_LISTED)
        block_add(list, "and %zu more, in the JSON result", json_array_size(items) - MOST_LISTED);
}

static void add_reasons(struct document *document, const json_t *grid)
{
    const json_t *groups = json_object_get(grid, "groups");
    struct block *list = document_block(document, BLOCK_LIST, IN_PAGES);
    for (size_t i = 0;
         json_array_size(groups) > 1 && i < json_array_size(groups) && i < MOST_LISTED; i++) {
        const json_t *group = json_array_get(groups, i);
        if (text_at(group, "verdict.text")[0])
            block_add(list, "%s", text_at(group, "verdict.text"))->detail =
                text_copy(text_at(group, "title"));
    }
}

/* With one combination, as when seeds alone are swept, each seed is worth a line. */
static void add_seeds(struct document *document, const json_t *result)
{
    static const struct field fields[] = {
        { "Stalled", "game.stall_ratio", IN_ALL },
        { "Tics/s", "game.tics_per_second", IN_ALL },
        { "Lag p95", "game.input_latency_ms.p95", IN_ALL },
        { "Delay p95", "traffic.delay_ms.p95", IN_ALL },
        { "Dropped", "traffic.dropped", IN_ALL },
        { NULL, NULL, 0 },
    };
    const json_t *runs = json_object_get(result, "runs");
    if (json_array_size(json_object_get(result, "summary")) != 1 || json_array_size(runs) < 2)
        return;
    document_say(document, BLOCK_HEADING, IN_PAGES, "Seed by seed, failures first");
    struct block *table = document_block(document, BLOCK_TABLE, IN_PAGES);
    block_column(table, "Seed", false, IN_ALL);
    table_add_fields(table, fields, runs);
    block_column(table, "Failure", false, IN_ALL);
    for (size_t i = 0, count = json_array_size(runs), listed = 0; i < 2 * count; i++) {
        const json_t *run = json_array_get(runs, i % count);
        const char *failure = json_string_value(json_array_get(json_at(run, "failures"), 0));
        if ((failure != NULL) != (i < count) || listed++ >= MOST_LISTED)
            continue;
        block_add(table, "%" JSON_INTEGER_FORMAT, json_integer_value(json_at(run, "seed")));
        table_add_values(table, fields, run);
        block_add(table, "%s", failure ? failure : "")->tone = TONE_BAD;
    }
}

static json_t *plotted_row(const json_t *row, const char *group, const char *label)
{
    static const char *const metrics[] = {
        "game.stall_ratio",
        "game.input_latency_ms.mean",
        "game.tics_per_second",
        "lost_share",
        "traffic.delay_ms.mean",
        "traffic.jitter_ms",
        "traffic.goodput_bps",
        "drop_share",
        NULL,
    };
    json_t *figures = json_object();
    for (const char *const *metric = metrics; *metric; metric++)
        json_object_set_new(figures, *metric,
                            json_pack("[ooo]", json_figure(row_figure(row, *metric, "mean")),
                                      json_figure(row_figure(row, *metric, "low")),
                                      json_figure(row_figure(row, *metric, "high"))));
    return json_pack("{sO sO ss ss so}", "index", json_at(row, "index"), "at", json_at(row, "at"),
                     "group", group, "label", label, "figures", figures);
}

static json_t *plot_data(const struct findings *findings, const json_t *grid)
{
    json_t *rows = json_array(), *group, *row;
    size_t index;
    const char *label;
    json_array_foreach(json_object_get(grid, "groups"), index, group)
        json_object_foreach(json_object_get(group, "rows"), label, row)
            if (json_array_size(rows) < MOST_PLOTTED_ROWS)
                json_array_append_new(rows, plotted_row(row, text_at(group, "title"), label));
    return json_pack("{sO sO sO so sO?}", "axis", json_at(grid, "axis"), "varying",
                     json_at(grid, "varying"), "labels", json_at(grid, "labels"), "rows", rows,
                     "excerpts", json_object_get(findings->series, "excerpts"));
}

static void add_notes(struct document *document, const json_t *result)
{
    bool intervals = json_figure_at(result, "seeds") > 1;
    bool judged = json_array_size(json_object_get(result, "verdicts")) > 0;
    document_say(document, BLOCK_NOTE, IN_TEXT, "%s%sInput lag and one-way delay are means.",
                 judged ? "* unbeaten. " : "", intervals ? "± is the 95% interval. " : "");
    document_say(document, BLOCK_NOTE, IN_PAGES,
                 "%sLag is the mean time from a player's input until the game runs it; lost is "
                 "input that it never ran.",
                 judged ? "★ marks those that no other beats, unless that is all of them. " : "");
    size_t index;
    json_t *note;
    json_array_foreach(json_object_get(result, "notes"), index, note)
        if (json_is_string(note))
            document_say(document, BLOCK_TEXT, IN_ALL, "%s", json_string_value(note));
}

void outline_comparison(struct document *document, const struct findings *findings)
{
    const json_t *result = findings->result;
    json_t *grid = grid_new(result);
    add_title(document, result, grid);
    add_verdict(document, result, grid);
    comparison_add_matrix(document, grid);
    comparison_add_groups(document, grid);
    add_notes(document, result);
    if (json_array_size(json_object_get(result, "verdicts")) > 1)
        document_say(document, BLOCK_HEADING, IN_PAGES, "Case by case");
    add_reasons(document, grid);
    add_titled(document, "Which values pass", json_object_get(result, "passing"), "text", IN_ALL);
    section_checks(document, result);
    add_titled(document, "Skipped", json_object_get(result, "skipped"), "reason", IN_ALL);
    add_seeds(document, result);

    static const char *const plots[] = { "intervals", "curves", "trade", "sideBySide", NULL };
    for (const char *const *plot = plots; *plot; plot++)
        document_say(document, BLOCK_PLOT, IN_HTML, "%s", *plot);
    document_say(document, BLOCK_HEADING, IN_PAGES, "All figures");
    if (json_figure_at(result, "seeds") > 1)
        document_say(document, BLOCK_NOTE, IN_PAGES, "Means over the seeds, ± the 95%% interval.");
    comparison_add_table(document, grid);
    section_command(document, result);
    document->plots = plot_data(findings, grid);
    json_decref(grid);
}
