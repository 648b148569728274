#include "bench/sweep/hunt/shards.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "bench/os/files.h"
#include "bench/os/input_file.h"
#include "bench/run/stored_findings.h"
#include "bench/sweep/hunt/result.h"
#include "bench/sweep/ledger.h"
#include "probes/measure/json.h"

bool folder_holds_hunt(const char *folder)
{
    struct ledger ledger = { 0 };
    bool holds = ledger_open(&ledger, folder, false, &(struct error){ 0 }) &&
                 strcmp(ledger.plan->driver, "hunt") == 0;
    ledger_close(&ledger);
    return holds;
}

static bool check_same_hunt(const char *first, const char *other, struct error *error)
{
    struct ledger ledgers[2] = { 0 };
    struct text what = { 0 };
    bool same = ledger_open(&ledgers[0], first, false, error) &&
                ledger_open(&ledgers[1], other, false, error) &&
                (!plans_differ(ledgers[0].plan, ledgers[1].plan, &what) ||
                 fail(error, "%s and %s are from different sweeps: they differ in %s", first, other,
                      what.data));
    ledger_close(&ledgers[0]);
    ledger_close(&ledgers[1]);
    free(what.data);
    return same;
}

/* `earlier` has the results of the folders before this one. */
static bool check_belongs(const json_t *earlier, const json_t *result, const char *folder,
                          size_t count, struct error *error)
{
    double index = json_figure_at(result, "shard.index"),
           of = json_figure_at(result, "shard.count");
    if (json_is_true(json_object_get(result, "interrupted")))
        return fail(error, "shard %.0f/%.0f in %s is unfinished; repeat its command with --resume",
                    index, of, folder);
    size_t place;
    json_t *other;
    json_array_foreach(earlier, place, other) {
        if (json_equal(json_object_get(other, "shard"), json_object_get(result, "shard")))
            return fail(error, "shard %.0f/%.0f is repeated, in %s; give each shard once", index,
                        of, folder);
        if (json_integer_at(other, "planned_runs") != json_integer_at(result, "planned_runs"))
            return fail(error, "%s is from a different sweep: it differs in --runs", folder);
    }
    return of == (double)count ||
           fail(error, "%s is shard %.0f/%.0f, and %zu were given; give the folders of all %.0f",
                folder, index, of, count, of);
}

static void add_to(json_t *sum, const json_t *more, const char *key)
{
    json_object_set_new(sum, key,
                        json_integer(json_integer_at(sum, key) + json_integer_at(more, key)));
}

static void add_up(json_t *whole, const json_t *part)
{
    add_to(whole, part, "runs");
    json_object_set_new(
        whole, "played_s",
        json_figure(json_figure_at(whole, "played_s") + json_figure_at(part, "played_s")));
    size_t index;
    json_t *kind;
    json_array_foreach(json_object_get(whole, "kinds"), index, kind)
        add_to(kind, json_array_get(json_object_get(part, "kinds"), index), "runs");
}

static bool has_failures(const json_t *result)
{
    return json_array_size(json_object_get(result, "failures")) > 0;
}

static json_t *join(const json_t *results, const char *const *folders, const char **winner)
{
    size_t best = 0, index;
    json_t *result;
    json_array_foreach(results, index, result) {
        const json_t *leader = json_array_get(results, best);
        if (has_failures(result) && (!has_failures(leader) || json_integer_at(result, "runs") <
                                                                  json_integer_at(leader, "runs")))
            best = index;
    }
    json_t *whole = json_deep_copy(json_array_get(results, best));
    json_object_set_new(whole, "shard", json_pack("{si si}", "index", 1, "count", 1));
    *winner = json_is_true(json_object_get(whole, "found")) ? folders[best] : NULL;
    if (has_failures(whole))
        return whole;
    for (index = 1; index < json_array_size(results); index++)
        add_up(whole, json_array_get(results, index));
    hunt_word_nothing_found(whole);
    return whole;
}

json_t *hunt_merge(const char *const *folders, size_t count, const char **winner,
                   struct error *error)
{
    json_t *results = json_array();
    bool sound = true;
    for (size_t i = 0; i < count && sound; i++) {
        struct stored_findings stored = { 0 };
        sound = check_same_hunt(folders[0], folders[i], error) &&
                stored_result_load(&stored, folders[i], error) &&
                check_belongs(results, stored.findings.result, folders[i], count, error);
        json_array_append(results, stored.findings.result);
        stored_findings_release(&stored);
    }
    json_t *whole = sound ? join(results, folders, winner) : NULL;
    json_decref(results);
    return whole;
}

static bool copy_file(const char *from, const char *to, const char *name, struct error *error)
{
    char *path = text_format("%s/%s", from, name);
    struct text text = { 0 };
    bool copied = input_file_read(path, &text, error) &&
                  output_write(to, name, text.data, text.length, error);
    free(text.data);
    free(path);
    return copied;
}

bool hunt_copy_minimal(const char *from, const char *to, struct error *error)
{
    DIR *listing = opendir(from);
    if (!listing)
        return fail_with(error, status_of_errno(errno), "cannot read %s: %s", from,
                         strerror(errno));
    bool copied = copy_file(from, to, MINIMAL_NAME, error);
    for (const struct dirent *entry; copied && (entry = readdir(listing));)
        if (text_starts(entry->d_name, "input-"))
            copied = copy_file(from, to, entry->d_name, error);
    closedir(listing);
    return copied;
}
