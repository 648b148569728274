#include "probes/judge/priorities.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/time.h"
#include "probes/measure/json.h"
#include "probes/measure/wording.h"

#define NONE INFINITY

/* Modelling choices: input lag, remote lag, stalls, lost input, corrections and bandwidth. */
const struct priorities genres[] = {
    { "general", .of = { { 100, 750 },
                         { 200, 1000 },
                         { 0.02, 0.25 },
                         { 0.02, 0.25 },
                         { 5, NONE },
                         { 1e6, NONE } } },
    { "fighting", .of = { { 50, 200 },
                          { 100, 400 },
                          { 0.01, 0.15 },
                          { 0.005, 0.1 },
                          { 20, NONE },
                          { 1e6, NONE } } },
    { "shooter", .of = { { 30, 250 },
                         { 250, 750 },
                         { 0.02, 0.15 },
                         { 0.01, 0.15 },
                         { 2, NONE },
                         { 1e6, NONE } } },
    { "strategy", .of = { { 500, 2000 },
                          { 1000, 3000 },
                          { 0.05, 0.3 },
                          { 0.001, 0.1 },
                          { 0.5, NONE },
                          { 1e6, NONE } } },
    { 0 },
};

static bool parse_limit(enum yardstick measure, const char *text, double *limit,
                        struct error *error)
{
    int64_t whole = 0;
    enum metric_unit unit = metric_unit(yardstick[measure].worst);
    bool parsed = true;
    if (text_same(text, "none")) {
        *limit = INFINITY;
    } else if (unit == UNIT_MS) {
        parsed = parse_time(text, &whole, error);
        *limit = time_to_ms(whole);
    } else if (unit == UNIT_BPS) {
        parsed = parse_rate(text, &whole, error);
        *limit = (double)whole;
    } else {
        parsed =
            unit == UNIT_SHARE ? parse_share(text, limit, error) : parse_number(text, limit, error);
    }
    return parsed && (*limit > 0 || fail(error, "it must be more than 0, or none"));
}

static bool parse_tolerance(enum yardstick measure, char *text, struct tolerance *tolerance,
                            struct error *error)
{
    const char *noticed = strsep(&text, ",");
    if (!parse_limit(measure, noticed, &tolerance->noticed, error))
        return false;
    if (!text) {
        tolerance->unplayable = fmax(tolerance->unplayable, tolerance->noticed);
        return true;
    }
    return parse_limit(measure, text, &tolerance->unplayable, error) &&
           (tolerance->unplayable >= tolerance->noticed ||
            fail(error, "what is noticed comes first, and then what is unplayable"));
}

static bool apply_change(struct priorities *priorities, char *change, struct error *error)
{
    struct hint hint = { .wrong = strsep(&change, "=") };
    if (!change)
        return fail(error, "expected NAME=LIMIT, such as remote_lag=150ms");
    for (enum yardstick measure = 0; measure < YARD_COUNT; measure++) {
        if (text_same(hint.wrong, yardstick[measure].name))
            return parse_tolerance(measure, change, &priorities->of[measure], error);
        hint_offer(&hint, yardstick[measure].name);
    }
    return fail(error, "unknown measure '%.80s'; %s", hint.wrong, hint_text(&hint));
}

bool priorities_read(struct priorities *priorities, const char *genre, const char *const *changes,
                     size_t count, struct error *error)
{
    struct hint hint = { .wrong = genre };
    const struct priorities *known = genres;
    for (; genre && known->genre && !text_same(known->genre, genre); known++)
        hint_offer(&hint, known->genre);
    if (!known->genre)
        return fail(error, "--genre: unknown genre '%.80s'; %s", genre, hint_text(&hint));
    *priorities = *known;
    priorities->chosen = genre || count > 0;
    priorities->changed = count > 0;
    for (size_t i = 0; i < count; i++) {
        char *change = text_copy(changes[i]);
        bool applied = apply_change(priorities, change, error);
        free(change);
        if (!applied)
            return fail_at(error, "--priority %.80s", changes[i]);
    }
    return true;
}

json_t *priorities_json(const struct priorities *priorities)
{
    json_t *json = json_pack("{ss sb}", "genre", priorities->genre, "changed", priorities->changed);
    for (enum yardstick measure = 0; measure < YARD_COUNT; measure++)
        json_object_set_new(json, yardstick[measure].name,
                            json_pack("{so so}", "noticed",
                                      json_figure(priorities->of[measure].noticed), "unplayable",
                                      json_figure(priorities->of[measure].unplayable)));
    return json;
}

static double stored_limit(const json_t *tolerance, const char *key)
{
    double limit = json_figure_at(tolerance, key);
    return limit > 0 ? limit : INFINITY;
}

bool priorities_from_json(struct priorities *priorities, const json_t *json)
{
    if (!priorities_read(priorities, json_text_at(json, "genre"), NULL, 0, &(struct error){ 0 }))
        return false;
    priorities->changed = json_is_true(json_object_get(json, "changed"));
    for (enum yardstick measure = 0; measure < YARD_COUNT; measure++) {
        const json_t *stored = json_object_get(json, yardstick[measure].name);
        priorities->of[measure] = (struct tolerance){ stored_limit(stored, "noticed"),
                                                      stored_limit(stored, "unplayable") };
    }
    return true;
}

struct quantity show_yardstick(enum yardstick measure, double value)
{
    switch (metric_unit(yardstick[measure].worst)) {
    case UNIT_MS:
        return show_ms(round(value));
    case UNIT_SHARE:
        return show_share(value);
    case UNIT_BPS:
        return value < 1e6 ? show_with_unit(round(value / 1e3), " kbit/s")
                           : show_with_unit(value / 1e6, " Mbit/s");
    default:
        return show_number(round(value * 10) / 10);
    }
}

double measure_cost(const struct priorities *priorities, const struct summary_row *row,
                    enum yardstick measure)
{
    double felt =
        (row_mean(row, yardstick[measure].mean) + row_mean(row, yardstick[measure].worst)) / 2;
    return isnan(felt) ? 0 : felt / priorities->of[measure].noticed;
}

double row_cost(const struct priorities *priorities, const struct summary_row *row)
{
    double cost = 0;
    for (enum yardstick measure = 0; measure < YARD_COUNT; measure++)
        cost += measure_cost(priorities, row, measure);
    return cost;
}

const struct summary_row *cheapest_row(const struct priorities *priorities,
                                       const struct row_group *group)
{
    const struct summary_row *cheapest = NULL;
    for (size_t i = 0; i < group->count; i++)
        if (!cheapest || row_cost(priorities, group->rows[i]) < row_cost(priorities, cheapest))
            cheapest = group->rows[i];
    return cheapest;
}

enum yardstick row_unplayable_by(const struct priorities *priorities, const struct summary_row *row)
{
    enum yardstick furthest = YARD_COUNT;
    double most = 1;
    for (enum yardstick measure = 0; measure < YARD_COUNT; measure++) {
        double past = row_mean(row, yardstick[measure].worst) / priorities->of[measure].unplayable;
        if (past > most) {
            most = past;
            furthest = measure;
        }
    }
    return furthest;
}

size_t row_good_runs(const struct priorities *priorities, const struct summary_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->run_count; i++) {
        bool good = !kept_run_fault(row->runs[i]);
        for (enum yardstick measure = 0; measure < YARD_COUNT; measure++)
            good &= !(kept_run_metric(row->runs[i], &yardstick[measure].worst)->value >
                      priorities->of[measure].noticed);
        count += good;
    }
    return count;
}
