#include <stdlib.h>
#include <string.h>

#include "probes/measure/driver_kind.h"
#include "probes/measure/json.h"
#include "reports/metric_display.h"
#include "reports/outline.h"

enum { MOST_MEDIA = 24, MOST_EVENTS = 12, LONGEST_VALUE = 200, LONGEST_SETTINGS = 1000 };

static void add_title(struct document *document, const json_t *result)
{
    const char *topology = json_text_at(result, "topology"),
               *driver = driver_kind_named(json_text_at(result, "driver")).label;
    double players = RUN_VALUE(result, METRIC_PLAYERS);
    document->title = text_format("%s on %s", topology[0] ? topology : "Real programs",
                                  json_text_at(result, "scenario"));
    text_add(&document->subtitle, "%s %s%s, %s, %s, seed %" JSON_INTEGER_FORMAT,
             show_number(players).text, topology[0] ? "player" : "peer", plural(players),
             SHOW_RUN(result, METRIC_DURATION), driver,
             json_integer_value(json_object_get(result, "seed")));
    double step_ms = json_figure_at(result, "emulator.time_step_ms");
    if (step_ms > 0)
        text_add(&document->subtitle, ", time step %g ms", step_ms);
    /* Those of media have a table of their own. */
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(result, "settings"), key, value)
        if (json_is_string(value) && (text_starts(key, "game.") || !strchr(key, '.')))
            text_add(&document->subtitle, ", %s=%s", key, json_string_value(value));
}

/* A trace or a replay written inline can run to megabytes; scenario.lua has it. */
static void list_settings(struct text *text, json_t *settings)
{
    const char *key;
    json_t *value;
    json_object_foreach(settings, key, value) {
        if (text->length > LONGEST_SETTINGS) {
            text_add(text, ", …");
            return;
        }
        const char *shown =
            json_string_length(value) > LONGEST_VALUE ? "…" : json_string_value(value);
        text_add(text, "%s%s = %s", text->length ? ", " : "", key, shown ? shown : "");
    }
}

static void add_media(struct document *document, const json_t *media)
{
    static const struct metric_column columns[] = {
        COLUMN(IN_ALL, METRIC_AIRTIME),
        COLUMN(IN_ALL, METRIC_AIR_FRAMES),
        { 0 },
    };
    struct block *table = document_block(document, BLOCK_TABLE, IN_PAGES);
    block_column(table, "Medium", false, IN_ALL);
    table_add_columns(table, columns, media);
    block_column(table, "Settings", false, IN_ALL);
    for (size_t i = 0; i < json_array_size(media) && i < MOST_MEDIA; i++) {
        const json_t *medium = json_array_get(media, i);
        struct text settings = { 0 };
        list_settings(&settings, json_object_get(medium, "settings"));
        struct cell *name = block_add(table, "%s", json_text_at(medium, "name"));
        if (strcmp(name->text, json_text_at(medium, "kind")) != 0)
            name->detail = text_copy(json_text_at(medium, "kind"));
        table_add_metrics(table, columns, medium);
        block_add(table, "%s", settings.length ? settings.data : "the defaults");
        free(settings.data);
    }
}

static struct quantity show_medium_figure(const json_t *medium, const char *name)
{
    return show_of_entry(metric_member(METRIC_MEDIUM_FIGURE, name, STAT_NONE), medium);
}

/* What only some media measure, such as the harm that a game does to bystanders. */
static void add_media_figures(struct document *document, const json_t *media)
{
    for (size_t i = 0; i < json_array_size(media) && i < MOST_MEDIA; i++) {
        const json_t *medium = json_array_get(media, i);
        const char *name = json_text_at(medium, "name"), *key;
        json_t *figures = metric_json(METRIC_MEDIUM_FIGURE, medium), *value;
        struct text line = { 0 };
        json_object_foreach(figures, key, value)
            if (json_number_value(value) != 0)
                text_add(&line, "%s%s %s", line.data ? ", " : "", key,
                         show_medium_figure(medium, key).text);
        if (json_is_number(json_object_get(figures, "bystander_delay_ms")))
            document_say(
                document, BLOCK_TEXT, IN_ALL,
                "Bystanders on %s: %s of delay and %s lost, against %s and %s without the game.",
                name, show_medium_figure(medium, "bystander_delay_ms").text,
                show_medium_figure(medium, "bystander_loss_share").text,
                show_medium_figure(medium, "bystander_alone_delay_ms").text,
                show_medium_figure(medium, "bystander_alone_loss_share").text);
        if (line.data)
            document_say(document, BLOCK_NOTE, IN_PAGES, "%s: %s.", name, line.data);
        free(line.data);
    }
}

static void add_events(struct document *document, const json_t *events)
{
    struct block *list = document_block(document, BLOCK_LIST, IN_PAGES);
    size_t others = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        bool marked = json_is_true(json_object_get(event, "mark"));
        if (!marked && ++others > MOST_EVENTS)
            continue;
        char who[32];
        snprintf(who, sizeof who, "%s", marked ? "Marked: " : "");
        if (json_is_integer(json_object_get(event, "peer")))
            snprintf(who, sizeof who, "peer %.0f: ", json_figure_at(event, "peer"));
        block_add(list, "%s%s", who, json_text_at(event, "text"))->detail =
            text_copy(show_with_unit(json_figure_at(event, "at_s"), " s").text);
    }
    if (others > MOST_EVENTS)
        document_say(document, BLOCK_NOTE, IN_PAGES, "And %zu more events.", others - MOST_EVENTS);
}

void outline_run(struct document *document, const struct findings *findings)
{
    const json_t *result = findings->result;
    add_title(document, result);
    section_verdict(document, result);
    section_checks(document, result);
    document_say(document, BLOCK_HEADING, IN_PAGES, "The network");
    document_say(document, BLOCK_PLOT, IN_HTML, "network");
    add_media(document, json_object_get(result, "media"));
    add_media_figures(document, json_object_get(result, "media"));
    add_events(document, json_object_get(result, "events"));
    section_stalls(document, result);
    section_routes(document, result);
    section_players(document, findings);
    section_starvation(document, result);
    section_sparklines(document, findings->series);
    section_arrival_strip(document, findings);
    section_traffic(document, findings);
    section_drops(document, findings);
    section_command(document, result);
    document->plots = timeline_plot_data(findings);
}
