#include "bench/sweep/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/os/files.h"
#include "bench/os/process.h"
#include "bench/sweep/run_line.h"
#include "probes/measure/json.h"

bool ledger_exists(const char *folder)
{
    char *path = text_format("%s/" LEDGER_NAME, folder);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

bool ledger_create(const char *folder, const struct comparison *comparison, struct error *error)
{
    struct output_file file = { 0 };
    if (!output_open(&file, folder, LEDGER_NAME, error))
        return false;
    json_t *header =
        json_pack("{si s{sI sI} so so}", "format", LEDGER_FORMAT, "shard", "index",
                  (json_int_t)comparison->shard.index, "count", (json_int_t)comparison->shard.count,
                  "command", json_text(comparison->command), "plan", plan_json(comparison->plan));
    json_dumpf(header, file.stream, JSON_COMPACT);
    fputc('\n', file.stream);
    json_decref(header);
    return output_commit(&file, error);
}

static bool take_header(struct ledger *ledger, json_t *header, struct error *error)
{
    json_int_t format = json_integer_value(json_object_get(header, "format"));
    if (format > LEDGER_FORMAT)
        return fail(error, "%s is in format %lld, and this lagbench reads %d; use a newer one",
                    ledger->path, (long long)format, LEDGER_FORMAT);

    json_int_t index, count;
    const char *command;
    ledger->plan = plan_read(json_object_get(header, "plan"));
    if (format != LEDGER_FORMAT ||
        json_unpack(header, "{s{sI sI} ss}", "shard", "index", &index, "count", &count, "command",
                    &command) != 0 ||
        index < 1 || index > count || count > LIMIT_SWEEP_RUNS || !ledger->plan)
        return fail(error, "%s:1 is damaged; run that sweep again with --force", ledger->path);
    ledger->command = text_copy(command);
    ledger->shard = (struct shard){ (size_t)index, (size_t)count };
    return true;
}

/* The size of the next whole line; 0 at the end, which running out of memory must not pass for. */
static size_t read_line(struct ledger *ledger, char **line, size_t *capacity)
{
    errno = 0;
    ssize_t size = getline(line, capacity, ledger->stream);
    if (size < 0)
        shortage_check(errno);
    return size > 0 && (*line)[size - 1] == '\n' ? (size_t)size : 0;
}

static bool read_header(struct ledger *ledger, struct error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    size_t size = read_line(ledger, &line, &capacity);
    size_t mark = size && text_starts(line, "\xef\xbb\xbf") ? 3 : 0; /* of byte order */
    json_t *header = size ? json_loadb(line + mark, size - mark, 0, NULL) : NULL;
    bool read = take_header(ledger, header, error);
    json_decref(header);
    free(line);
    return read;
}

bool ledger_open(struct ledger *ledger, const char *folder, bool writing, struct error *error)
{
    ledger->path = text_format("%s/" LEDGER_NAME, folder);
    ledger->stream = fopen(ledger->path, writing ? "r+e" : "re");
    if (!ledger->stream)
        return fail(error, "cannot open %s: %s", ledger->path, strerror(errno));

    /* This kind of lock is not inherited, so a worker that outlives a kill does not hold it. */
    struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
    if (writing && fcntl(fileno(ledger->stream), F_SETLK, &lock) != 0 &&
        (errno == EAGAIN || errno == EACCES))
        return fail(error, "a sweep is still running in %s; let it end, or stop it", folder);
    return read_header(ledger, error);
}

bool ledger_read_runs(struct ledger *ledger, bool writing, struct comparison *comparison,
                      struct error *error)
{
    if (strcmp(ledger->plan->version, comparison->plan->version) != 0)
        text_list_add(&comparison->warnings,
                      "%s is from lagbench %s, whose results may differ from those of %s; play the "
                      "sweep again in a new folder to have all its runs from one version",
                      ledger->path, ledger->plan->version, comparison->plan->version);
    off_t end = ftello(ledger->stream);
    char *line = NULL;
    size_t capacity = 0;
    for (size_t size; (size = read_line(ledger, &line, &capacity));) {
        /* A damaged line leaves its run missing, to be run again. */
        struct error damage = { 0 };
        run_line_read(line, size, comparison, ledger->shard, &damage);
        end += (off_t)size;
    }
    free(line);
    if (ferror(ledger->stream))
        return fail(error, "cannot read %s: %s", ledger->path, strerror(errno));

    int descriptor = fileno(ledger->stream);
    if (writing && (ftruncate(descriptor, end) != 0 || fcntl(descriptor, F_SETFL, O_APPEND) != 0))
        return fail_with(error, EXIT_UNSUPPORTED, "cannot write %s: %s", ledger->path,
                         strerror(errno));
    return true;
}

bool ledger_append(struct ledger *ledger, const char *line, size_t size, struct error *error)
{
    if (descriptor_write(fileno(ledger->stream), line, size))
        return true;
    return fail_with(error, EXIT_UNSUPPORTED,
                     "cannot write %s: %s; once there is room, --resume continues", ledger->path,
                     strerror(errno));
}

void ledger_close(struct ledger *ledger)
{
    if (ledger->stream)
        fclose(ledger->stream);
    plan_free(ledger->plan);
    free(ledger->command);
    free(ledger->path);
    *ledger = (struct ledger){ 0 };
}
