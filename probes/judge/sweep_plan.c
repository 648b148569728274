#include "probes/judge/sweep_plan.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/core/placeholders.h"
#include "probes/measure/json.h"

struct sweep_plan *plan_new(const char *driver, uint64_t first_seed, size_t seeds)
{
    struct sweep_plan *plan = allocate(1, sizeof *plan);
    plan->version = text_copy(LAGBENCH_VERSION);
    plan->driver = text_copy(driver);
    plan->first_seed = first_seed;
    plan->seeds = seeds;
    return plan;
}

static void release_inputs(struct plan_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        free(inputs->items[i].name);
        text_list_release(&inputs->items[i].words);
    }
    free(inputs->items);
}

void plan_free(struct sweep_plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->combination_count; i++)
        combination_release(&plan->combinations[i]);
    for (size_t i = 0; i < plan->skipped_count; i++) {
        combination_release(&plan->skipped[i].combination);
        free(plan->skipped[i].reason);
    }
    release_inputs(&plan->flags);
    release_inputs(&plan->files);
    text_list_release(&plan->axes);
    free(plan->combinations);
    free(plan->skipped);
    free(plan->version);
    free(plan->driver);
    free(plan);
}

void plan_add(struct sweep_plan *plan, struct combination combination)
{
    plan->combinations = grow(plan->combinations, &plan->combination_capacity,
                              plan->combination_count + 1, sizeof combination);
    plan->combinations[plan->combination_count++] = combination;
}

void plan_skip(struct sweep_plan *plan, struct combination combination, const char *reason)
{
    plan->skipped = grow(plan->skipped, &plan->skipped_capacity, plan->skipped_count + 1,
                         sizeof *plan->skipped);
    plan->skipped[plan->skipped_count++] =
        (struct skipped_combination){ combination, text_copy_valid(reason) };
}

static struct text_list *find_input(const struct plan_inputs *inputs, const char *name)
{
    for (size_t i = 0; i < inputs->count; i++) {
        if (strcmp(inputs->items[i].name, name) == 0)
            return &inputs->items[i].words;
    }
    return NULL;
}

static struct text_list *find_or_add_input(struct plan_inputs *inputs, const char *name)
{
    char *valid = text_copy_valid(name);
    struct text_list *known = find_input(inputs, valid);
    if (known) {
        free(valid);
        return known;
    }
    inputs->items =
        grow(inputs->items, &inputs->capacity, inputs->count + 1, sizeof *inputs->items);
    inputs->items[inputs->count].name = valid;
    return &inputs->items[inputs->count++].words;
}

void plan_note_words(struct sweep_plan *plan, const char *name, const char *const *words,
                     size_t count)
{
    struct text_list *list = find_or_add_input(&plan->flags, name);
    for (size_t i = 0; i < count; i++)
        text_list_add(list, "%s", words[i]);
}

bool plan_note_file(struct sweep_plan *plan, const char *path, const char *bytes, size_t size)
{
    char *checksum = text_format("%zu:%08lx", size, crc32_z(0, (const Bytef *)bytes, size));
    bool same = text_list_intern(find_or_add_input(&plan->files, path), checksum) == 0;
    free(checksum);
    return same;
}

const struct text_list *plan_words(const struct sweep_plan *plan, const char *name)
{
    static const struct text_list none;
    const struct text_list *words = find_input(&plan->flags, name);
    return words ? words : &none;
}

size_t plan_word_count(const struct sweep_plan *plan, const char *name)
{
    return plan_words(plan, name)->count;
}

bool plan_has_placeholder(const struct sweep_plan *plan, const char *key)
{
    static const char *const flags[] = { "--server", "--peer" };
    bool held = false;
    for (size_t f = 0; f < COUNT_OF(flags); f++) {
        const struct text_list *commands = find_input(&plan->flags, flags[f]);
        for (size_t i = 0; commands && i < commands->count; i++)
            held |= placeholder_in(commands->items[i], key);
    }
    return held && combination_varies(plan->combinations, key);
}

size_t plan_job_count(const struct sweep_plan *plan)
{
    return plan->combination_count * plan->seeds;
}

uint64_t plan_job_seed(const struct sweep_plan *plan, size_t job)
{
    return plan->first_seed + job % plan->seeds;
}

const struct combination *plan_job_combination(const struct sweep_plan *plan, size_t job)
{
    return &plan->combinations[job / plan->seeds];
}

json_t *plan_skipped_json(const struct sweep_plan *plan)
{
    json_t *list = json_array();
    for (size_t i = 0; i < plan->skipped_count; i++)
        json_array_append_new(
            list, combination_json(&plan->skipped[i].combination,
                                   json_pack("{ss}", "reason", plan->skipped[i].reason)));
    return list;
}

void plan_read_skipped(struct sweep_plan *plan, const json_t *list)
{
    size_t index;
    json_t *item;
    json_array_foreach(list, index, item)
        plan_skip(plan, combination_read(item), json_text_at(item, "reason"));
}

/* With `combinations` empty: as JSON, each takes over a kilobyte. */
static json_t *outline_json(const struct sweep_plan *plan)
{
    json_t *words = json_object(), *files = json_object();
    for (size_t i = 0; i < plan->flags.count; i++)
        json_object_set_new(words, plan->flags.items[i].name,
                            text_list_json(&plan->flags.items[i].words));
    for (size_t i = 0; i < plan->files.count; i++)
        json_object_set_new(files, plan->files.items[i].name,
                            json_string(plan->files.items[i].words.items[0]));
    return json_pack("{ss ss sI sI so so so s[] so}", "version", plan->version, "driver",
                     plan->driver, "first_seed", (json_int_t)plan->first_seed, "seeds",
                     (json_int_t)plan->seeds, "words", words, "files", files, "axes",
                     text_list_json(&plan->axes), "combinations", "skipped",
                     plan_skipped_json(plan));
}

json_t *plan_json(const struct sweep_plan *plan)
{
    json_t *json = outline_json(plan), *combinations = json_object_get(json, "combinations");
    for (size_t i = 0; i < plan->combination_count; i++)
        json_array_append_new(combinations, combination_json(&plan->combinations[i], NULL));
    return json;
}

/* Takes both. */
static bool are_equal(json_t *a, json_t *b)
{
    bool equal = json_equal(a, b);
    json_decref(a);
    json_decref(b);
    return equal;
}

/* What was missing or of the wrong type would not be written back as it came. */
static bool was_read_whole(const struct sweep_plan *plan, const json_t *json)
{
    const json_t *combinations = json_object_get(json, "combinations");
    json_t *outline = json_copy((json_t *)json);
    json_object_set_new(outline, "combinations", json_array());
    bool whole = are_equal(outline, outline_json(plan));
    for (size_t i = 0; whole && i < plan->combination_count; i++)
        whole = are_equal(json_incref(json_array_get(combinations, i)),
                          combination_json(&plan->combinations[i], NULL));
    return whole;
}

struct sweep_plan *plan_read(const json_t *json)
{
    const char *version, *driver, *name;
    json_int_t first_seed, seeds;
    if (json_unpack((json_t *)json, "{ss ss sI sI}", "version", &version, "driver", &driver,
                    "first_seed", &first_seed, "seeds", &seeds) != 0 ||
        seeds < 1 || seeds > LIMIT_SWEEP_RUNS)
        return NULL;

    struct sweep_plan *plan = plan_new(driver, (uint64_t)first_seed, (size_t)seeds);
    free(plan->version);
    plan->version = text_copy(version);
    size_t index;
    json_t *item;
    json_object_foreach(json_object_get(json, "words"), name, item)
        text_list_read(find_or_add_input(&plan->flags, name), item);
    json_object_foreach(json_object_get(json, "files"), name, item)
        text_list_intern(find_or_add_input(&plan->files, name),
                         json_is_string(item) ? json_string_value(item) : "");
    text_list_read(&plan->axes, json_object_get(json, "axes"));
    json_array_foreach(json_object_get(json, "combinations"), index, item)
        plan_add(plan, combination_read(item));
    plan_read_skipped(plan, json_object_get(json, "skipped"));

    if (was_read_whole(plan, json) && plan_job_count(plan) >= 1 &&
        plan_job_count(plan) <= LIMIT_SWEEP_RUNS)
        return plan;
    plan_free(plan);
    return NULL;
}

struct sweep_plan *plan_copy(const struct sweep_plan *plan)
{
    json_t *stored = plan_json(plan);
    struct sweep_plan *copy = plan_read(stored);
    json_decref(stored);
    return copy;
}

/* The first name in `a` under which `b` holds something else; NULL if there is none. */
static const char *differing_input(const struct plan_inputs *a, const struct plan_inputs *b,
                                   bool missing_differs)
{
    for (size_t i = 0; i < a->count; i++) {
        const struct text_list *one = &a->items[i].words, *other = find_input(b, a->items[i].name);
        bool differs = other ? one->count != other->count : missing_differs;
        for (size_t w = 0; other && !differs && w < one->count; w++)
            differs = strcmp(one->items[w], other->items[w]) != 0;
        if (differs)
            return a->items[i].name;
    }
    return NULL;
}

bool plans_differ(const struct sweep_plan *a, const struct sweep_plan *b, struct text *what)
{
    bool same =
        a->combination_count == b->combination_count && are_equal(outline_json(a), outline_json(b));
    for (size_t i = 0; same && i < a->combination_count; i++)
        same = are_equal(combination_json(&a->combinations[i], NULL),
                         combination_json(&b->combinations[i], NULL));
    if (same)
        return false;

    const char *part = strcmp(a->version, b->version) != 0 ? "the version of lagbench"
                       : strcmp(a->driver, b->driver) != 0 ? "the command"
                       : a->first_seed != b->first_seed    ? "--seed"
                       : a->seeds != b->seeds              ? "--seeds"
                                              : differing_input(&a->flags, &b->flags, true);
    part = part ? part : differing_input(&b->flags, &a->flags, true);
    const char *file = differing_input(&a->files, &b->files, false);
    if (!part && file)
        text_add(what, "the content of %s", file);
    else
        text_add(what, "%s",
                 part ? part : "the scenarios, topologies, player counts or varied values");
    return true;
}
