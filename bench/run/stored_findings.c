#include "bench/run/stored_findings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/core/memory.h"
#include "bench/run/json_file.h"
#include "probes/judge/run_headline.h"
#include "reports/report.h"

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_absent(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 && errno == ENOENT;
}

static char *path_in(const char *folder, const char *name)
{
    return text_format("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name);
}

static bool check_format(const char *path, const json_t *json, struct error *error)
{
    json_int_t format = json_integer_value(json_object_get(json, "format"));
    if (format < 1)
        return fail(error, "%s was not written by lagbench: it has no valid 'format'", path);
    if (format > RESULT_FORMAT)
        return fail(error,
                    "%s has format %" JSON_INTEGER_FORMAT ", which is newer than this lagbench "
                    "reads (format %d); upgrade lagbench",
                    path, format, RESULT_FORMAT);
    return true;
}

/* The first key that the result needs and lacks; NULL if it is whole. */
static const char *missing_key(const json_t *result, enum report_kind kind)
{
    static const struct {
        const char *key;
        enum report_kind kind;
        json_type type;
    } needs[] = {
        { "scenario", REPORT_RUN, JSON_STRING },      { "traffic", REPORT_RUN, JSON_OBJECT },
        { "flows", REPORT_RUN, JSON_ARRAY },          { "peers", REPORT_RUN, JSON_ARRAY },
        { "game", REPORT_RUN, JSON_OBJECT },          { "runs", REPORT_COMPARISON, JSON_ARRAY },
        { "summary", REPORT_COMPARISON, JSON_ARRAY }, { "kind", REPORT_ANALYSIS, JSON_STRING },
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        const json_t *value = json_object_get(result, needs[i].key);
        if (needs[i].kind == kind && (!value || json_typeof(value) != needs[i].type))
            return needs[i].key;
    }
    return NULL;
}

static bool check_keys(const char *path, const json_t *result, enum report_kind kind,
                       struct error *error)
{
    const char *missing = missing_key(result, kind);
    return !missing ||
           fail(error, "%s is damaged or incomplete: '%s' is missing or of the wrong type", path,
                missing);
}

static json_t *read_item(const struct long_list *list, size_t index)
{
    struct stored_findings *stored = (struct stored_findings *)list->owner;
    size_t which = (size_t)(list - stored->lists);
    if (stored->problem.status)
        return NULL;
    json_t *item = json_file_item(stored->file, which, index, &stored->problem);
    /* A headline that is missing is made from them. */
    if (which == LIST_SUMMARY && stored->trimmed && !stored->lacks_headlines)
        json_object_del(item, "metrics");
    if (!item || which != LIST_RUNS)
        return item;
    if (!check_keys(stored->path, item, REPORT_RUN, &stored->problem)) {
        json_decref(item);
        return NULL;
    }
    if (stored->lacks_headlines)
        run_headline_set(item);
    return item;
}

/* Any other kind of result is held whole, though only an edited one has such lists. */
static void fill_lists(struct stored_findings *stored)
{
    for (const struct long_list *list = stored->lists; list < stored->lists + COMPARISON_LISTS;
         list++) {
        json_t *item;
        for (size_t i = 0; (item = long_list_get(list, i)); i++)
            json_array_append_new(json_object_get(stored->findings.result, list->key), item);
    }
}

static bool read_result(struct stored_findings *stored, struct error *error)
{
    stored->file = json_file_open(stored->path, comparison_list_keys, COMPARISON_LISTS, error);
    if (!stored->file)
        return false;
    json_t *result = stored->findings.result = json_file_root(stored->file);
    enum report_kind kind = report_kind(result);
    if (!check_format(stored->path, result, error) ||
        !check_keys(stored->path, result, kind, error))
        return false;

    stored->lacks_headlines = !headline_text(result)[0];
    for (size_t i = 0; i < COMPARISON_LISTS; i++)
        stored->lists[i] =
            (struct long_list){ comparison_list_keys[i], json_file_count(stored->file, i), stored,
                                .item = read_item };
    if (kind == REPORT_COMPARISON) {
        stored->comparison = allocate(1, sizeof *stored->comparison);
        comparison_read(stored->comparison, result, stored->lists);
    } else {
        fill_lists(stored);
    }
    if (!stored_findings_check(stored, error))
        return false;
    report_add_headline(result, stored->comparison);
    if (stored->comparison && stored->trimmed) {
        comparison_trim(stored->comparison);
        json_object_del(result, "passing");
    }
    return true;
}

bool stored_result_load(struct stored_findings *stored, const char *path, struct error *error)
{
    bool folder = is_folder(path);
    stored->path = folder ? path_in(path, "result.json") : text_copy(path);
    if (!folder && text_ends(path, ".html"))
        return fail(error, "%s is a page; name the folder that holds it", path);
    if (!is_absent(stored->path))
        return read_result(stored, error);
    if (folder)
        return fail(error,
                    "%s is incomplete, or is no run folder: it has no result.json, which a run "
                    "writes last. If the run was killed, run it again (a sweep, with --resume)",
                    path);
    return fail(error,
                "%s: no such folder or file; name a folder that --out made, or a saved JSON result",
                path);
}

static json_t *load_series(const char *path, struct error *error)
{
    struct json_file *file = json_file_open(path, NULL, 0, error);
    bool sound = file && check_format(path, json_file_root(file), error);
    json_t *series = sound ? json_incref(json_file_root(file)) : NULL;
    json_file_close(file);
    return series;
}

bool stored_findings_load(struct stored_findings *stored, const char *path, struct error *error)
{
    if (!stored_result_load(stored, path, error))
        return false;
    if (!is_folder(path))
        return true;
    char *file = path_in(path, "series.json");
    if (is_absent(file))
        error_set(error, EXIT_BAD_INPUT,
                  "%s is incomplete: it has no series.json. For a report without plots, name its "
                  "result.json instead",
                  path);
    else
        stored->findings.series = load_series(file, error);
    free(file);
    return stored->findings.series;
}

bool stored_findings_check(const struct stored_findings *stored, struct error *error)
{
    if (stored->problem.status)
        *error = stored->problem;
    return !stored->problem.status;
}

void stored_findings_release(struct stored_findings *stored)
{
    if (stored->comparison)
        comparison_release(stored->comparison);
    free(stored->comparison);
    json_decref(stored->findings.series);
    json_file_close(stored->file);
    free(stored->path);
}
