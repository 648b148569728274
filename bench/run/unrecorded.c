#include "bench/run/unrecorded.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "bench/os/gzip_writer.h"
#include "bench/os/input_file.h"

enum { START_BYTES = 16384 };

#define RESULT_START "{*([ \r\n])\"format\":?( )1,*([ \r\n])"
#define TICS_START "peer,tic,at_s,*"
#define PACKETS_START "id,from,to,sent_s,at_s,*"

/* Whether FOLDER/NAME, or its NAME.part, starts as the pattern says. */
static bool starts_like(const char *folder, const char *name, const char *pattern)
{
    bool alike = false;
    for (int partial = 0; partial < 2 && !alike; partial++) {
        char start[START_BYTES];
        char *path = text_format("%s/%s%s", folder, name, partial ? ".part" : "");
        input_file_start(path, start, sizeof start);
        alike = fnmatch(pattern, start, FNM_EXTMATCH) == 0;
        free(path);
    }
    return alike;
}

static bool is_compressed_log(const char *folder, const char *name)
{
    char *path = text_format("%s/%s", folder, name), *partial = text_format("%s.part", path);
    bool own = gzip_writer_wrote(path) || gzip_writer_wrote(partial);
    free(partial);
    free(path);
    return own;
}

static bool is_run(const char *folder)
{
    return starts_like(folder, "packets.csv", PACKETS_START) ||
           starts_like(folder, "tics.csv", TICS_START) ||
           starts_like(folder, "result.json", RESULT_START "\"scenario\":*\"driver\":*");
}

static bool is_sweep(const char *folder)
{
    return starts_like(folder, "sweep.jsonl", "{\"format\":1,\"shard\":*");
}

static bool has_results(const char *folder)
{
    return is_run(folder) || is_sweep(folder) ||
           starts_like(folder, "result.json", "{*\"format\":*\"driver\":*\"command\":*lagbench *");
}

static bool is_named(const char *name, const char *patterns)
{
    return fnmatch(patterns, name, FNM_EXTMATCH | FNM_PATHNAME) == 0;
}

static bool is_saved_input(const char *folder, const char *name)
{
    struct text pattern = { 0 };
    text_add(&pattern, "run_with*\"");
    for (; *name; name++)
        text_add(&pattern, "\\%c", *name);
    text_add(&pattern, "\"*");
    bool saved = starts_like(folder, "scenario.lua", pattern.data);
    free(pattern.data);
    return saved;
}

/* `name` leads from the folder, and ends in a slash if it is a folder itself. */
static bool is_own(const char *folder, const char *name)
{
    if (is_named(name, "@(result.json|series.json)"))
        return starts_like(folder, name, "{*");
    if (strcmp(name, "report.html") == 0)
        return starts_like(folder, name, "<!*lagbench*");
    if (strcmp(name, "sweep.jsonl") == 0)
        return is_sweep(folder);
    if (strcmp(name, "scenario.lua") == 0)
        return starts_like(folder, name, "run_with*") && is_run(folder);
    if (strcmp(name, "inputs.txt") == 0)
        return starts_like(folder, "scenario.lua", "*save_inputs*") && is_run(folder);
    if (is_named(name, "input-+([0-9])-*"))
        return is_saved_input(folder, name);
    if (is_named(name, "packets.csv") || is_named(name, "first/packets.csv"))
        return starts_like(folder, name, PACKETS_START);
    if (is_named(name, "packets.csv.gz") || is_named(name, "first/packets.csv.gz"))
        return is_compressed_log(folder, name);
    if (is_named(name, "tics.csv") || is_named(name, "first/tics.csv"))
        return starts_like(folder, name, TICS_START);
    name += text_starts(name, "first/") ? strlen("first/") : 0;
    return (is_named(name, "@(|control.sock|" OWNED_RECORD ")") ||
            is_named(name, "peer+([0-9])/@(|stdout.log|stderr.log|capture.pcap|journal)") ||
            fnmatch("peer+([0-9])/replay/*", name, FNM_EXTMATCH) == 0) &&
           is_run(folder);
}

static bool is_own_in_sweep(const char *folder, const char *name)
{
    if (fnmatch("seed-+([0-9])/*", name, FNM_EXTMATCH) != 0)
        return is_own(folder, name);
    const char *inner = strchr(name, '/') + 1;
    char *run = text_format("%s/%.*s", folder, (int)(inner - name - 1), name);
    bool own = is_sweep(folder) && is_run(run) && is_own(run, inner);
    free(run);
    return own;
}

void unrecorded_collect(const char *folder, struct owned_list *list)
{
    struct owned_list all = { 0 };
    if (has_results(folder))
        owned_add_tree(folder, &(struct owned_list){ 0 }, &all);
    for (size_t i = 0; i < all.count; i++) {
        struct owned_entry *entry = &all.entries[i];
        if (entry->kind == OWNED_FILE && text_ends(entry->path, ".part"))
            entry->path[strlen(entry->path) - strlen(".part")] = '\0';
        char *name = text_format("%s%s", entry->path + strlen(folder) + 1,
                                 entry->kind == OWNED_FOLDER ? "/" : "");
        if (is_own_in_sweep(folder, name))
            owned_list_add(list, entry->kind, entry->path);
        free(name);
    }
    owned_list_release(&all);
}
