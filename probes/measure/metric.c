#include "probes/measure/metric.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/core/text.h"
#include "probes/measure/flow_figures.h"
#include "probes/measure/json.h"

const char *statistic_name(enum statistic statistic)
{
    static const char *const names[] = { "count", "total", "per_second", "mean", "stddev",
                                         "min",   "p50",   "p95",        "p99",  "max" };
    return statistic ? names[__builtin_ctz(statistic)] : "";
}

struct metric metric_member(enum metric_id family, const char *member, enum statistic statistic)
{
    struct metric metric = METRIC(family, statistic);
    snprintf(metric.member, sizeof metric.member, "%s", member);
    return metric;
}

bool metric_equal(struct metric a, struct metric b)
{
    return a.id == b.id && a.statistic == b.statistic && strcmp(a.member, b.member) == 0;
}

static void append(struct metric_text *to, const char *separator, const char *part)
{
    size_t length = strlen(to->text);
    if (part && part[0])
        snprintf(to->text + length, sizeof to->text - length, "%s%s", length ? separator : "",
                 part);
}

struct metric_text metric_path(struct metric metric, enum metric_scope scope)
{
    struct metric_text path = { "" };
    append(&path, ".", scope == OF_RUN ? metric_table[metric.id].section : NULL);
    append(&path, ".", metric_table[metric.id].key);
    append(&path, ".", metric.member);
    append(&path, ".", statistic_name(metric.statistic));
    return path;
}

struct metric_text metric_label(struct metric metric)
{
    const struct metric_row *row = &metric_table[metric.id];
    struct metric_text label = { "" };
    append(&label, "", row->any_member && metric.member[0] ? NULL : row->label);
    append(&label, ": ", metric.member);
    append(&label, ", ",
           metric.statistic == STAT_P50 ? "median" : statistic_name(metric.statistic));
    return label;
}

struct metric_text metric_heading(struct metric metric)
{
    const struct metric_row *row = &metric_table[metric.id];
    struct metric_text heading = { "" };
    append(&heading, "",
           metric.member[0] ? metric.member
           : row->heading   ? row->heading
                            : row->label);
    append(&heading, " ", statistic_name(metric.statistic));
    return heading;
}

/* Moves past `step` and its dot, if the path goes on with it. */
static bool take_step(const char **path, const char *step)
{
    size_t length = strlen(step);
    if (strncmp(*path, step, length) != 0 || ((*path)[length] && (*path)[length] != '.'))
        return false;
    *path += length + ((*path)[length] == '.');
    return true;
}

static bool take_member(const char **path, const struct metric_row *row, struct metric *metric)
{
    if (!row->member && !row->any_member)
        return true;
    if (!**path)
        return row->has_total;
    snprintf(metric->member, sizeof metric->member, "%.*s", (int)strcspn(*path, "."), *path);
    bool known = row->any_member;
    for (unsigned i = 0; !known && row->member(i); i++)
        known = strcmp(row->member(i), metric->member) == 0;
    return known && take_step(path, metric->member);
}

static bool take_statistic(const char **path, const struct metric_row *row, struct metric *metric)
{
    for (unsigned statistic = 1; statistic <= row->statistics; statistic <<= 1) {
        metric->statistic = statistic;
        if (row->statistics & statistic && take_step(path, statistic_name(statistic)))
            return true;
    }
    return !row->statistics;
}

bool metric_find(const char *path, enum metric_scope scope, struct metric *metric)
{
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        const struct metric_row *row = &metric_table[id];
        const char *rest = path;
        if (!(row->scopes & scope) ||
            (scope == OF_RUN && row->section && !take_step(&rest, row->section)) ||
            !take_step(&rest, row->key))
            continue;
        *metric = METRIC(id);
        if (take_member(&rest, row, metric) && take_statistic(&rest, row, metric) && !rest[0])
            return true;
    }
    return false;
}

enum metric_unit metric_unit(struct metric metric)
{
    /* A game or a medium has only the name of a figure in which to state its unit. */
    static const struct {
        const char *ending;
        enum metric_unit unit;
    } endings[] = {
        { "_ms", UNIT_MS },
        { "_us", UNIT_US },
        { "_kbit_s", UNIT_NONE },
        { "_s", UNIT_S },
        { "_bps", UNIT_BPS },
        { "tics_per_second", UNIT_HZ },
        { "_ratio", UNIT_SHARE },
        { "_share", UNIT_SHARE },
        { "dropped", UNIT_PACKETS },
        { "delivered", UNIT_PACKETS },
        { "duplicated", UNIT_PACKETS },
        { "corrupted", UNIT_PACKETS },
        { "in_flight", UNIT_PACKETS },
    };
    for (size_t i = 0; metric_table[metric.id].any_member && i < COUNT_OF(endings); i++)
        if (text_ends(metric.member, endings[i].ending))
            return endings[i].unit;
    return metric_table[metric.id].unit;
}

enum better metric_better(struct metric metric)
{
    return metric.better ? metric.better : metric_table[metric.id].better;
}

struct least_change metric_least_change(struct metric metric)
{
    const struct metric_row *row = &metric_table[metric.id];
    bool differs = row->least_in_tail.absolute > 0 || row->least_in_tail.relative > 0;
    return differs && metric.statistic >= STAT_P95 ? row->least_in_tail : row->least;
}

static double sum_of_members(json_t *family)
{
    double total = 0;
    const char *key;
    json_t *member;
    json_object_foreach(family, key, member)
        total += json_number_value(member);
    return total;
}

double metric_entry_value(struct metric metric, const json_t *entry)
{
    const struct metric_row *row = &metric_table[metric.id];
    if (flow_is_packed(entry))
        return packed_flow_value(entry, metric);
    if (row->derive) {
        double value = row->derive(entry);
        return isfinite(value) ? value : NAN;
    }
    json_t *at = json_at(entry, row->key);
    if (row->member && json_is_object(at) && !json_object_get(at, metric.member))
        return metric.member[0] ? 0 : sum_of_members(at);
    if (metric.member[0])
        at = row->member && json_is_array(at) ? json_array_get(at, strtoul(metric.member, NULL, 10))
                                              : json_object_get(at, metric.member);
    if (metric.statistic)
        at = json_object_get(at, statistic_name(metric.statistic));
    return json_is_number(at) ? json_number_value(at) : NAN;
}

void metric_store(json_t *entry, enum metric_id id, json_t *value)
{
    const char *key = metric_table[id].key;
    for (size_t length; key[length = strcspn(key, ".")]; key += length + 1) {
        if (!json_object_getn(entry, key, length))
            json_object_setn_new(entry, key, length, json_object());
        entry = json_object_getn(entry, key, length);
    }
    json_object_set_new(entry, key, value);
}

static const json_t *section_of(enum metric_id id, const json_t *result)
{
    return metric_table[id].section ? json_object_get(result, metric_table[id].section) : result;
}

double metric_value(struct metric metric, const json_t *result)
{
    return metric_entry_value(metric, section_of(metric.id, result));
}

json_t *metric_json(enum metric_id id, const json_t *result)
{
    return json_at(section_of(id, result), metric_table[id].key);
}

struct metric_list {
    struct metric *items;
    size_t count, capacity;
};

/* Once for each statistic, or once if there is none. A member that is listed already is skipped. */
static void add_metrics(struct metric_list *list, enum metric_id id, const char *member,
                        unsigned statistics)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].id == id && strcmp(list->items[i].member, member) == 0)
            return;
    do {
        unsigned lowest = statistics & -statistics;
        list->items = grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
        list->items[list->count++] = metric_member(id, member, lowest);
        statistics -= lowest;
    } while (statistics);
}

struct metric *metrics_of_scope(enum metric_scope scope, bool of_analysis, size_t *count)
{
    struct metric_list list = { 0 };
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        const struct metric_row *row = &metric_table[id];
        if (!(row->scopes & scope) || (row->analysis_only && !of_analysis))
            continue;
        if (!row->member || row->has_total)
            add_metrics(&list, id, row->any_member ? "*" : "", row->statistics);
        for (unsigned i = 0; row->member && row->member(i); i++)
            add_metrics(&list, id, row->member(i), row->statistics);
    }
    *count = list.count;
    return list.items;
}

struct metric *metrics_compared(size_t *count)
{
    struct metric_list list = { 0 };
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        if (metric_table[id].compared || metric_table[id].compared_statistics)
            add_metrics(&list, id, "", metric_table[id].compared_statistics);
    *count = list.count;
    return list.items;
}
