/* A comparison has a row for each combination; anything else, a row for each figure. */
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/json.h"
#include "reports/escape.h"
#include "reports/metric_display.h"
#include "reports/report.h"

static void write_value(FILE *out, const json_t *value)
{
    if (json_is_string(value))
        write_csv_field(out, json_string_value(value));
    else if (json_is_integer(value))
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        fprintf(out, "%.12g", json_real_value(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "true" : "false", out);
}

/* Peers, flows and media are named as in an expectation; other lists count from 0. */
static char *item_path(const char *list, const json_t *item, size_t index)
{
    if (strcmp(list, "peers") == 0)
        return text_format("peers.%s", SHOW_ENTRY(item, METRIC_PEER));
    if (strcmp(list, "media") == 0)
        return text_format("media.%s", json_text_at(item, "name"));
    if (strcmp(list, "flows") == 0 && json_is_integer(json_object_get(item, "from")))
        return text_format("flows.%s.%s", SHOW_ENTRY(item, METRIC_FROM),
                           SHOW_ENTRY(item, METRIC_TO));
    return text_format("%s.%zu", list, index);
}

static void write_figures(FILE *out, const char *path, json_t *value)
{
    const char *key;
    size_t index;
    json_t *item;
    json_object_foreach(value, key, item) {
        char *inner = text_format("%s%s%s", path, path[0] ? "." : "", key);
        write_figures(out, inner, item);
        free(inner);
    }
    json_array_foreach(value, index, item) {
        char *inner = item_path(path, item, index);
        write_figures(out, inner, item);
        free(inner);
    }
    if (json_is_object(value) || json_is_array(value))
        return;
    write_csv_field(out, path);
    fputc(',', out);
    write_value(out, value);
    fputc('\n', out);
}

static void write_heading_or_value(FILE *out, const json_t *row, const char *heading,
                                   const char *ending, const json_t *value)
{
    fputc(',', out);
    if (row) {
        write_value(out, value);
        return;
    }
    char *name = text_format("%s%s", heading, ending);
    write_csv_field(out, name);
    free(name);
}

/* The columns are those of `first`. A NULL row writes their headings. */
static void write_row(FILE *out, const json_t *first, const json_t *row)
{
    static const char *const keys[] = { "topology", "players", "seeds", "passed" };
    static const char *const parts[][2] = { { "mean", "" },
                                            { "low", ".low" },
                                            { "high", ".high" } };
    write_csv_field(out, row ? json_text_at(row, "scenario") : "scenario");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        write_heading_or_value(out, row, keys[i], "", json_object_get(row, keys[i]));
    const char *key;
    json_t *unused;
    json_object_foreach(json_object_get(first, "vary"), key, unused)
        write_heading_or_value(out, row, key, "",
                               json_object_get(json_object_get(row, "vary"), key));
    json_object_foreach(json_object_get(first, "metrics"), key, unused) {
        const json_t *estimate = json_object_get(json_object_get(row, "metrics"), key);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            write_heading_or_value(out, row, key, parts[i][1],
                                   json_object_get(estimate, parts[i][0]));
    }
    /* Every row has the whole comparison's, so that it survives sorting and filtering. */
    json_t *part;
    json_object_foreach(json_object_get(first, "headline"), key, part)
        write_heading_or_value(out, row, "headline.", key, part);
    fputc('\n', out);
}

/* Each build may report figures of its own, so every row has a say. */
static json_t *columns_of(const json_t *result, const struct long_list *summary)
{
    json_t *metrics = json_object(), *row;
    json_t *columns =
        json_pack("{so sO?}", "metrics", metrics, "headline", json_object_get(result, "headline"));
    for (size_t i = 0; (row = long_list_get(summary, i)); i++) {
        if (i == 0)
            json_object_set(columns, "vary", json_object_get(row, "vary"));
        json_object_update_missing(metrics, json_object_get(row, "metrics"));
        json_decref(row);
    }
    return columns;
}

void report_csv(FILE *out, const struct findings *findings, const struct comparison *comparison)
{
    if (!comparison) {
        fputs("metric,value\n", out);
        write_figures(out, "", findings->result);
        return;
    }
    const struct long_list *summary = &comparison->stored[LIST_SUMMARY];
    json_t *columns = columns_of(findings->result, summary), *row;
    write_row(out, columns, NULL);
    for (size_t i = 0; (row = long_list_get(summary, i)); i++) {
        write_row(out, columns, row);
        json_decref(row);
    }
    json_decref(columns);
}
