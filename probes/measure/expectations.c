#include "probes/measure/expectations.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/core/units.h"
#include "probes/measure/condition.h"
#include "probes/measure/json.h"
#include "probes/measure/window.h"

struct expectation {
    struct condition rule;
    char *text, *where;
    json_t *window; /* the result of its window of time, if it has one */
};

struct expectations {
    struct expectation *entries;
    size_t count, capacity;
    bool of_analysis;
};

/* The value that decides an expectation: the worst among the peers, flows or media it covers. */
struct reading {
    size_t count;
    double value; /* NaN as soon as one was not measured */
    char whose[METRIC_NAME_BYTES];
};

struct expectations *expectations_new(void)
{
    return allocate(1, sizeof(struct expectations));
}

struct expectations *expectations_new_for_analysis(void)
{
    struct expectations *expectations = expectations_new();
    expectations->of_analysis = true;
    return expectations;
}

size_t expectations_count(const struct expectations *expectations)
{
    return expectations->count;
}

void expectations_free(struct expectations *expectations)
{
    if (!expectations)
        return;
    for (size_t i = 0; i < expectations->count; i++) {
        free(expectations->entries[i].text);
        free(expectations->entries[i].where);
        json_decref(expectations->entries[i].window);
    }
    free(expectations->entries);
    free(expectations);
}

bool expectations_add(struct expectations *expectations, const char *text, const char *where,
                      struct error *error)
{
    if (expectations->count == LIMIT_EXPECTATIONS)
        return fail(error, "%s: a run takes at most %d expectations", where, LIMIT_EXPECTATIONS);
    struct condition rule;
    if (!condition_parse(text, expectations->of_analysis, &rule, error))
        return fail_at(error, "%s: '%.200s'", where, text);
    expectations->entries = grow(expectations->entries, &expectations->capacity,
                                 expectations->count + 1, sizeof(struct expectation));
    expectations->entries[expectations->count++] =
        (struct expectation){ .rule = rule, .text = text_copy(text), .where = text_copy(where) };
    return true;
}

bool expectations_check(const struct expectations *expectations, uint32_t peer_count,
                        int64_t duration_ns, struct warnings *warnings, struct error *error)
{
    for (size_t i = 0; i < expectations->count; i++) {
        const struct expectation *entry = &expectations->entries[i];
        const struct metric_selector *selector = &entry->rule.selector;
        uint32_t peer = selector->peer > selector->to ? selector->peer : selector->to;
        if (peer_count > 0 && peer > peer_count)
            return fail(error, "%s: '%s': there is no peer %u; peers count from 1 to %u",
                        entry->where, entry->text, peer, peer_count);
        if (duration_ns > 0 && entry->rule.from_ns >= duration_ns)
            return fail(error, "%s: '%s': the run ends at %s, before this window starts",
                        entry->where, entry->text, format_time(duration_ns).text);
        if (metric_unit(selector->metric) == UNIT_SHARE && entry->rule.limit > 1 &&
            !strchr(entry->text, '%'))
            warnings_add(warnings, "%s: '%s': a share is at most 1; did you mean %g%%?",
                         entry->where, entry->text, entry->rule.limit);
    }
    return true;
}

void expectations_watch(struct expectations *expectations, struct recorder *recorder)
{
    for (size_t i = 0; i < expectations->count; i++) {
        struct expectation *entry = &expectations->entries[i];
        const struct condition *rule = &entry->rule;
        if (!condition_has_window(rule))
            continue;
        for (const struct expectation *other = expectations->entries; other < entry; other++)
            if (!entry->window && other->rule.from_ns == rule->from_ns &&
                other->rule.to_ns == rule->to_ns)
                entry->window = json_incref(other->window);
        if (!entry->window) {
            entry->window = json_object();
            recorder_add(recorder, window_new(recorder_setup(recorder), rule->from_ns, rule->to_ns,
                                              entry->window));
        }
    }
}

static bool satisfies(const struct condition *rule, double value)
{
    /* Results hold twelve digits, and a limit copied from one must equal it. */
    if (fabs(value - rule->limit) <= 1e-11 * fabs(rule->limit))
        return rule->allowed & ALLOW_EQUAL;
    return !isnan(value) && rule->allowed & (value < rule->limit ? ALLOW_BELOW : ALLOW_ABOVE);
}

static bool is_worse(const struct condition *rule, double value, double than)
{
    if (isnan(than) || isnan(value))
        return !isnan(than);
    if (satisfies(rule, value) != satisfies(rule, than))
        return satisfies(rule, than);
    return rule->allowed & ALLOW_ABOVE ? value < than : value > than;
}

/* With no stall there is no length, and with no cut no time; but nothing is unknown. */
static double read_value(struct metric metric, const json_t *holder,
                         double (*read)(struct metric, const json_t *))
{
    double value = read(metric, holder);
    if (metric.id == METRIC_STALL_LENGTH && read(METRIC(METRIC_STALL_COUNT), holder) == 0)
        return 0;
    if (metric.id == METRIC_CUT_OFF && isnan(value))
        return isnan(read(METRIC(METRIC_STARVED_RATIO), holder)) ? NAN : 0;
    return value;
}

static void read_holder(const struct condition *rule, const json_t *holder, const char *whose,
                        struct reading *reading)
{
    double (*read)(struct metric, const json_t *) =
        rule->selector.scope == OF_RUN ? metric_value : metric_entry_value;
    double value = read_value(rule->selector.metric, holder, read);
    if (rule->of_sent)
        value /= read(METRIC(METRIC_SENT), holder);
    if (reading->count++ == 0 || is_worse(rule, value, reading->value)) {
        reading->value = value;
        snprintf(reading->whose, sizeof reading->whose, "%s", whose);
    }
}

static bool names_peer(uint32_t wanted, double peer)
{
    return wanted == 0 || wanted == peer;
}

/* An analysis has addresses in `from` and `to`, and their numbers beside them. */
static bool covers_flow(const struct metric_selector *selector, const json_t *flow,
                        char whose[METRIC_NAME_BYTES])
{
    const char *sender = json_string_value(json_object_get(flow, "from"));
    const char *receiver = json_string_value(json_object_get(flow, "to"));
    bool named = sender && receiver;
    double from = named ? json_figure_at(flow, "from_endpoint") : ENTRY_VALUE(flow, METRIC_FROM);
    double to = named ? json_figure_at(flow, "to_endpoint") : ENTRY_VALUE(flow, METRIC_TO);
    if (named)
        snprintf(whose, METRIC_NAME_BYTES, " from %s to %s", sender, receiver);
    else
        snprintf(whose, METRIC_NAME_BYTES, " from peer %.0f to peer %.0f", from, to);
    return names_peer(selector->peer, from) && names_peer(selector->to, to);
}

/* How many peers may lack a figure because they do not play: a dedicated host, a real server. */
static double count_idle_peers(const json_t *result)
{
    if (!json_is_string(json_object_get(result, "topology")))
        return 1;
    return (double)json_array_size(json_object_get(result, "peers")) -
           RUN_VALUE(result, METRIC_PLAYERS);
}

static struct reading read_metric(const struct condition *rule, const json_t *result,
                                  double idle_peers)
{
    static const char *const lists[] = {
        [OF_RUN] = "", [OF_PEER] = "peers", [OF_FLOW] = "flows", [OF_MEDIUM] = "media"
    };
    const struct metric_selector *selector = &rule->selector;
    struct reading reading = { .value = NAN };
    if (selector->scope == OF_RUN)
        read_holder(rule, result, "", &reading);

    size_t index;
    json_t *holder;
    json_array_foreach(json_object_get(result, lists[selector->scope]), index, holder) {
        char whose[METRIC_NAME_BYTES];
        bool covered, measured = !isnan(read_value(selector->metric, holder, metric_entry_value));
        if (selector->scope == OF_PEER) {
            double peer = ENTRY_VALUE(holder, METRIC_PEER);
            covered = selector->peer ? selector->peer == peer : measured || peer > idle_peers;
            const char *address = json_string_value(json_object_get(holder, "address"));
            snprintf(whose, sizeof whose, " for peer %.0f%s%s", peer, address ? " at " : "",
                     address ? address : "");
        } else if (selector->scope == OF_FLOW) {
            covered = covers_flow(selector, holder, whose);
        } else {
            const char *name = json_string_value(json_object_get(holder, "name"));
            covered = name && (selector->medium[0] ? text_same(name, selector->medium) : measured);
            snprintf(whose, sizeof whose, " on %s", covered ? name : "");
        }
        if (covered)
            read_holder(rule, holder, whose, &reading);
    }
    return reading;
}

static void add_quantity(struct text *out, const struct condition *rule, double value)
{
    static const char *const units[UNIT_COUNT] = { [UNIT_MS] = " ms",
                                                   [UNIT_US] = " us",
                                                   [UNIT_S] = " s",
                                                   [UNIT_BPS] = " bit/s",
                                                   [UNIT_SHARE] = "%" };
    enum metric_unit unit = rule->of_sent ? UNIT_SHARE : metric_unit(rule->selector.metric);
    text_add(out, fabs(value) < 1e3 ? "%.4g%s" : "%.0f%s", unit == UNIT_SHARE ? 100 * value : value,
             units[unit] ? units[unit] : "");
    if (unit == UNIT_SHARE && !rule->of_sent)
        text_add(out, " (%.4g)", value);
}

static bool needs_tics(const struct metric_selector *selector)
{
    const struct metric_row *row = &metric_table[selector->metric.id];
    return selector->scope == OF_PEER ||
           (row->section ? strcmp(row->section, "game") == 0 : row->derive && !row->whole_run_only);
}

static const char *why_unmeasured(const struct expectation *entry, const struct reading *reading,
                                  const json_t *result)
{
    const struct metric_selector *selector = &entry->rule.selector;
    if (RUN_VALUE(result, METRIC_DELIVERED) == 0)
        return "no packet crossed";
    if (entry->window && json_object_size(entry->window) == 0)
        return "the run ended before the window began";
    if (reading->count == 0 && selector->scope == OF_FLOW)
        return "no packet was sent that way";
    if (reading->count == 0 && selector->scope == OF_MEDIUM)
        return "no medium of that name has that figure";
    if (reading->count == 0 && selector->peer)
        return "there is no such peer";
    if (selector->metric.id == METRIC_GOT_IN)
        return "it never got in";
    if (json_object_get(result, "kind"))
        return "this file cannot show it; --json has the figures that it does";
    if (needs_tics(selector) && isnan(RUN_VALUE(result, METRIC_TICS_PER_SECOND)))
        return "no tics were seen; a real game needs a --dissector, or must print '@lagbench TIC'";
    if (metric_table[selector->metric.id].any_member)
        return "this run has no such figure; --json shows those that it has";
    return "it is null in this run's result";
}

static bool was_interrupted(const json_t *result)
{
    return json_is_true(json_object_get(result, "interrupted"));
}

static char *describe(const struct expectation *entry, const struct reading *reading,
                      const json_t *result)
{
    const struct condition *rule = &entry->rule;
    struct text message = { 0 };
    if (was_interrupted(result))
        return text_format("expected %s, " UNJUDGED_BY_INTERRUPTION, entry->text);
    if (isnan(reading->value)) {
        text_add(&message, "expected %s, but %s was not measured%s: %s", entry->text, rule->name,
                 reading->whose, why_unmeasured(entry, reading, result));
        return message.data;
    }
    text_add(&message, "expected %s, %s ", entry->text,
             satisfies(rule, reading->value) ? "and it was" : "but it was");
    add_quantity(&message, rule, reading->value);
    text_add(&message, "%s", reading->whose);
    return message.data;
}

static struct reading read_entry(const struct expectations *expectations,
                                 const struct expectation *entry, const json_t *result)
{
    double idle_peers = count_idle_peers(result);
    struct reading whole = read_metric(&entry->rule, result, idle_peers);
    /* What a file cannot show, such as a capture's drops, no part of it shows either. */
    if (!entry->window || (expectations->of_analysis && isnan(whole.value)))
        return whole;
    /* Derived metrics need what the run was set to. */
    static const enum metric_id given[] = { METRIC_PLAYERS, METRIC_TIC_RATE };
    for (size_t i = 0; i < COUNT_OF(given) && json_object_size(entry->window) > 0; i++)
        json_object_set(entry->window, metric_table[given[i]].key, metric_json(given[i], result));
    return read_metric(&entry->rule, entry->window, idle_peers);
}

bool expectations_judge(struct expectations *expectations, json_t *result, struct error *error)
{
    bool all_judged = true;
    json_t *list = json_array();
    for (size_t i = 0; i < expectations->count; i++) {
        const struct expectation *entry = &expectations->entries[i];
        struct reading reading = read_entry(expectations, entry, result);
        if (was_interrupted(result))
            reading.value = NAN;
        char *message = describe(entry, &reading, result);
        json_array_append_new(
            list,
            json_pack("{so so so so so sb so}", "text", json_text(entry->text), "where",
                      json_text(entry->where), "metric", json_text(entry->rule.name), "limit",
                      json_figure(entry->rule.limit), "value", json_figure(reading.value), "passed",
                      satisfies(&entry->rule, reading.value), "message", json_text(message)));
        if (!satisfies(&entry->rule, reading.value))
            json_array_append_new(json_object_get(result, "failures"), json_text(message));
        if (isnan(reading.value) && all_judged) {
            bool cut_short = RUN_VALUE(result, METRIC_DELIVERED) == 0 || was_interrupted(result);
            all_judged = fail_with(error, cut_short ? EXIT_FAILED : EXIT_BAD_INPUT, "%s: %s",
                                   entry->where, message);
        }
        free(message);
    }
    json_object_set_new(result, "expectations", list);
    return all_judged;
}
