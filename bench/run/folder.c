#include "bench/run/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/files.h"
#include "bench/os/removal.h"
#include "bench/run/unrecorded.h"
#include "probes/measure/json.h"
#include "reports/report.h"

enum { CLAIM_TRIES = 50, CLAIM_PAUSE_US = 10000 };

/* A command writes the files of one or more of these. */
enum { FINDINGS = 1, RUN = 2, PLAIN_LOG = 4, GZIP_LOG = 8, SWEEP = 16 };

static const struct {
    const char *name;
    unsigned part;
} usual_files[] = {
    { "result.json", FINDINGS },     { "report.html", FINDINGS }, { "series.json", FINDINGS },
    { "scenario.lua", RUN },         { TICS_NAME, RUN },          { PACKETS_NAME, PLAIN_LOG },
    { PACKETS_GZIP_NAME, GZIP_LOG }, { "sweep.jsonl", SWEEP },
};

static bool check_empty(const char *folder, struct error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return fail_with(error, status_of_errno(errno), "cannot read %s: %s", folder,
                         strerror(errno));
    bool empty = true;
    for (const struct dirent *entry; empty && (entry = readdir(listing));)
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
                strcmp(entry->d_name, OWNED_RECORD) == 0;
    closedir(listing);
    return empty ||
           fail(error, "%s already holds something; give another --out, or add --force", folder);
}

/*
 * Locks the folder until this process ends or claims another. It waits a moment, in case the last
 * user was killed and is still going. Where locks do not work, the folder counts as free.
 */
static bool claim(const char *path)
{
    static int claimed = -1;
    if (claimed >= 0)
        close(claimed);
    claimed = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int tries = 0; tries < CLAIM_TRIES; tries++) {
        if (claimed < 0 || flock(claimed, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        usleep(CLAIM_PAUSE_US);
    }
    return false;
}

static bool has_record(const char *folder)
{
    char *path = text_format("%s/" OWNED_RECORD, folder);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

/* Otherwise a user's file would be found in the way only once the old results were gone. */
static bool check_names_free(const char *folder, const struct owned_list *own, unsigned parts,
                             struct error *error)
{
    bool free_to_use = true;
    for (size_t i = 0; free_to_use && i < COUNT_OF(usual_files); i++) {
        struct stat status;
        char *path = text_format("%s/%s", folder, usual_files[i].name);
        free_to_use = removal_check_input(path, error) &&
                      (!(parts & usual_files[i].part) || lstat(path, &status) != 0 ||
                       owned_list_has(own, OWNED_FILE, path) || fail_as_foreign(path, error));
        free(path);
    }
    return free_to_use;
}

static bool clear(const char *folder, unsigned parts, struct error *error)
{
    struct owned_list own = { 0 };
    if (!has_record(folder))
        unrecorded_collect(folder, &own);
    bool cleared = owned_collect(folder, &own, error) && removal_check_inputs(&own, error) &&
                   check_names_free(folder, &own, parts, error) && removal_carry_out(&own, error);
    owned_list_release(&own);
    return cleared;
}

static bool begin(const char *folder, struct error *error)
{
    owned_begin(folder);
    return owned_note(OWNED_NESTED, folder, error);
}

static bool prepare(const char *path, bool force, unsigned parts, struct error *error)
{
    if (!folder_make(path, error))
        return false;
    if (access(path, W_OK | X_OK) != 0)
        return fail(error, "cannot write in %s: %s", path, strerror(errno));
    if (!claim(path))
        return fail(error, "%s is in use by a running lagbench; give another --out", path);
    char *real = folder_real_path(path, error);
    bool prepared = real && (force || owned_folder_of(real) || check_empty(path, error)) &&
                    clear(real, parts, error) && begin(real, error);
    free(real);
    return prepared;
}

bool folder_prepare(const char *path, bool force, struct error *error)
{
    return prepare(path, force, FINDINGS, error);
}

bool folder_prepare_for_run(const char *path, bool force, enum packet_log_form form,
                            struct error *error)
{
    unsigned log = form == PACKET_LOG_PLAIN ? PLAIN_LOG : form == PACKET_LOG_GZIP ? GZIP_LOG : 0;
    return prepare(path, force, FINDINGS | RUN | log, error);
}

bool folder_continue(const char *path, struct error *error)
{
    char *real = folder_real_path(path, error);
    if (!real)
        return false;
    struct owned_list own = { 0 };
    if (!has_record(real))
        unrecorded_collect(real, &own);
    bool continued = begin(real, error) && owned_note_all(&own, error);
    owned_list_release(&own);
    free(real);
    return continued;
}

char *folder_make_fresh(const char *label, struct error *error)
{
    if (!folder_make("runs", error)) {
        error_set(error, error->status, "%s; choose a folder with --out", error->message);
        return NULL;
    }
    char stamp[32], name[48];
    struct tm local;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){ time(NULL) }, &local));
    snprintf(name, sizeof name, "%s", strrchr(label, '/') ? strrchr(label, '/') + 1 : label);
    name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")] = '\0';

    /* mkdir decides between runs that start in the same second. */
    for (unsigned attempt = 1;; attempt++) {
        char *path = text_format("runs/%s-%s%s%.0u", stamp, name[0] ? name : "run",
                                 attempt > 1 ? "-" : "", attempt > 1 ? attempt : 0);
        int problem = mkdir(path, 0777) == 0 ? 0 : errno;
        if (!problem && folder_continue(path, error))
            return path;
        free(path);
        if (!problem)
            return NULL;
        if (problem != EEXIST) {
            error_set(error, EXIT_BAD_INPUT,
                      "cannot make a folder under runs/: %s; choose one with --out",
                      strerror(problem));
            return NULL;
        }
    }
}

bool folder_write_json(const char *folder, const char *name, const json_t *json, size_t flags,
                       struct error *error)
{
    struct output_file file;
    if (!output_open(&file, folder, name, error))
        return false;
    json_write(json, file.stream, flags);
    fputc('\n', file.stream);
    return output_commit(&file, error);
}

bool findings_save(const char *folder, const struct findings *findings,
                   const struct comparison *comparison, struct error *error)
{
    struct output_file page, result;
    if (!output_open(&page, folder, "report.html", error))
        return false;
    report_html(page.stream, findings, comparison);
    if (!output_commit(&page, error) || !output_open(&result, folder, "result.json", error))
        return false;
    if (report_json(result.stream, findings, comparison, error))
        return output_commit(&result, error);
    output_abandon(&result);
    return false;
}
