#include "probes/judge/combination.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/json.h"

const char *const fixed_axes[AXIS_FIRST_VARIED] = { "scenario", "topology", "players" };

struct combination combination_new(const char *scenario, const char *topology, uint32_t players)
{
    struct combination combination = { 0 };
    char *count = players ? text_format("%u", players) : NULL;
    const char *values[] = { scenario, topology, count };
    for (size_t i = 0; i < AXIS_FIRST_VARIED; i++)
        combination_vary(&combination, fixed_axes[i], values[i]);
    free(count);
    return combination;
}

void combination_vary(struct combination *combination, const char *key, const char *value)
{
    combination->at = grow(combination->at, &combination->capacity, combination->count + 1,
                           sizeof *combination->at);
    combination->at[combination->count++] =
        (struct axis_value){ text_shared(key), text_shared(value) };
}

struct combination combination_copy(const struct combination *combination)
{
    struct combination copy = { allocate(combination->count, sizeof *copy.at), combination->count,
                                combination->count };
    for (size_t i = 0; i < combination->count; i++)
        copy.at[i] = combination->at[i];
    return copy;
}

void combination_release(struct combination *combination)
{
    free(combination->at);
    *combination = (struct combination){ 0 };
}

/* From the end, since a scenario's param may be called "players". NULL if there is none. */
static const struct axis_value *find(const struct combination *combination, const char *axis)
{
    for (size_t i = combination->count; i-- > 0;) {
        if (strcmp(combination->at[i].axis, axis) == 0)
            return &combination->at[i];
    }
    return NULL;
}

bool combination_varies(const struct combination *combination, const char *key)
{
    const struct axis_value *found = find(combination, key);
    return found && found - combination->at >= AXIS_FIRST_VARIED;
}

const char *combination_value(const struct combination *combination, const char *axis)
{
    const struct axis_value *found = find(combination, axis);
    return found ? found->value : NULL;
}

static void add_label(struct text *out, const struct combination *combination,
                      const struct axis_value *at)
{
    if (at - combination->at >= AXIS_FIRST_VARIED)
        text_add(out, "%s=", at->axis);
    text_add(out, "%s", at->value);
    if (at - combination->at == AXIS_PLAYERS)
        text_add(out, " player%s", strcmp(at->value, "1") == 0 ? "" : "s");
}

char *combination_label(const struct combination *combination, const char *axis)
{
    struct text out = { 0 };
    const struct axis_value *found = find(combination, axis);
    if (found && found->value)
        add_label(&out, combination, found);
    return out.data ? out.data : text_copy("");
}

char *combination_name(const struct combination *combination, const struct text_list *axes)
{
    struct text out = { 0 };
    for (size_t i = 0; i < combination->count; i++) {
        const struct axis_value *at = &combination->at[i];
        if (!at->value || (axes && !text_list_has(axes, at->axis)))
            continue;
        text_add(&out, "%s", out.length ? ", " : "");
        add_label(&out, combination, at);
    }
    return out.data ? out.data : text_copy("");
}

char *combination_describe(const struct combination *combination)
{
    char *name = combination_name(combination, NULL);
    if (name[0])
        return name;
    free(name);
    return text_copy("all runs");
}

json_t *combination_json(const struct combination *combination, json_t *more)
{
    const struct axis_value *at = combination->at;
    const char *players = at[AXIS_PLAYERS].value;
    json_t *vary = json_object();
    for (size_t i = AXIS_FIRST_VARIED; i < combination->count; i++) {
        if (at[i].value)
            json_object_set_new(vary, at[i].axis, json_string(at[i].value));
    }
    json_t *json =
        json_pack("{ss? ss? so? so}", "scenario", at[AXIS_SCENARIO].value, "topology",
                  at[AXIS_TOPOLOGY].value, "players",
                  players ? json_integer(strtol(players, NULL, 10)) : NULL, "vary", vary);
    json_object_update_new(json, more);
    return json;
}

struct combination combination_read(const json_t *json)
{
    struct combination combination =
        combination_new(json_string_value(json_object_get(json, "scenario")),
                        json_string_value(json_object_get(json, "topology")),
                        (uint32_t)json_integer_value(json_object_get(json, "players")));
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(json, "vary"), key, value)
        combination_vary(&combination, key, json_string_value(value));
    return combination;
}
