#include "bench/sweep/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "bench/core/memory.h"
#include "bench/os/command_files.h"
#include "bench/script/built_in.h"

#define FIRST_RELEASE "1.0.0"
#define PROGRAMS_NOTE "a binary or script of "

static bool note(struct sweep_plan *plan, const char *name, const char *text, size_t size,
                 struct error *error)
{
    if (plan_note_file(plan, name, text, size))
        return true;
    return fail(error, "%s changed during the sweep; restore it, or start again", name);
}

bool plan_note_scenario(struct sweep_plan *plan, const struct scenario *scenario,
                        const struct scenario_options *options, struct error *error)
{
    bool same = note(plan, options->source, scenario->text, strlen(scenario->text), error);
    const struct setting_file *file;
    const char *saved_as;
    for (size_t i = 0; same && (file = scenario_input_file(scenario, i, &saved_as)); i++) {
        /* Scenarios in two folders may mean two files by one path. */
        char *name = text_format("%s (for %s)", file->path, options->source);
        same = note(plan, name, file->text, file->size, error);
        free(name);
    }
    return same;
}

static void add_checksum(void *sums, const char *name, const char *path, bool is_code)
{
    FILE *file = is_code ? fopen(path, "rbe") : NULL;
    if (is_code && !file)
        shortage_check(errno);
    if (!file)
        return;
    unsigned char block[65536];
    unsigned long sum = 0;
    for (size_t size = sizeof block; size == sizeof block;) {
        size = fread(block, 1, sizeof block, file);
        sum = crc32_z(sum, block, size);
    }
    text_add(sums, "%s %08lx\n", name, sum);
    fclose(file);
}

bool plan_note_command(struct sweep_plan *plan, const char *command, struct error *error)
{
    if (!command)
        return true;
    struct text sums = { 0 }; /* a word may name several files, so the command has one note */
    command_files_visit(command, add_checksum, &sums);
    char *name = text_format(PROGRAMS_NOTE "'%s'", command);
    bool same = note(plan, name, sums.data, sums.length, error);
    free(name);
    free(sums.data);
    return same;
}

bool plan_note_dissector(struct sweep_plan *plan, const char *source, struct error *error)
{
    struct stat status;
    if (!source || stat(source, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    struct text sum = { 0 };
    add_checksum(&sum, source, source, true);
    bool same = note(plan, PROGRAMS_NOTE "--dissector", sum.data, sum.length, error);
    free(sum.data);
    return same;
}

/* As 1.0.0 would have noted it. NULL if it has no notes of programs. */
static struct sweep_plan *without_programs(const struct sweep_plan *plan)
{
    json_t *json = plan_json(plan), *files = json_object_get(json, "files"), *sum;
    size_t count = json_object_size(files);
    const char *name;
    void *next;
    json_object_foreach_safe(files, next, name, sum)
    {
        if (text_starts(name, PROGRAMS_NOTE))
            json_object_del(files, name);
    }
    json_object_del(json_object_get(json, "words"), "--pcap");
    json_object_del(json_object_get(json, "words"), "--journal");
    struct sweep_plan *bare = json_object_size(files) < count ? plan_read(json) : NULL;
    json_decref(json);
    return bare;
}

static bool is_this_or_earlier_release(const char *version)
{
    return strverscmp(version, FIRST_RELEASE) >= 0 && strverscmp(version, LAGBENCH_VERSION) <= 0;
}

/* The notes that are not of a built-in scenario. Free only the array: it borrows from `files`. */
static struct plan_inputs without_built_ins(const struct plan_inputs *files)
{
    struct plan_inputs kept = { 0 };
    for (size_t i = 0; i < files->count; i++) {
        if (built_in_find(files->items[i].name))
            continue;
        kept.items = grow(kept.items, &kept.capacity, kept.count + 1, sizeof *kept.items);
        kept.items[kept.count++] = files->items[i];
    }
    return kept;
}

/* The built-in scenarios are part of a release, so they may differ as its version does. */
static bool differ_apart_from_release(struct sweep_plan a, struct sweep_plan b, struct text *what)
{
    a.version = b.version;
    a.files = without_built_ins(&a.files);
    b.files = without_built_ins(&b.files);
    bool differ = plans_differ(&a, &b, what);
    free(a.files.items);
    free(b.files.items);
    return differ;
}

bool stored_plans_differ(const struct sweep_plan *a, const struct sweep_plan *b, struct text *what)
{
    struct sweep_plan *bare_a = without_programs(a), *bare_b = without_programs(b);
    const struct sweep_plan *one = bare_a && !bare_b ? bare_a : a;
    const struct sweep_plan *other = bare_b && !bare_a ? bare_b : b;
    bool two_releases = strcmp(one->version, other->version) != 0 &&
                        is_this_or_earlier_release(one->version) &&
                        is_this_or_earlier_release(other->version);
    bool differ = two_releases ? differ_apart_from_release(*one, *other, what)
                               : plans_differ(one, other, what);
    plan_free(bare_a);
    plan_free(bare_b);
    return differ;
}
