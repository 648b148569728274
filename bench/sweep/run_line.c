#include "bench/sweep/run_line.h"

#include <stdlib.h>
#include <string.h>

#include "probes/analyze/readers/json_walk.h"
#include "probes/judge/json_line.h"
#include "probes/judge/run_headline.h"
#include "probes/measure/json.h"

static void write_line(struct text *line, json_t *entry)
{
    json_line_add(line, entry);
    text_add(line, "\n");
    json_decref(entry);
}

void run_line_write(struct text *line, size_t job, const struct job_outcome *outcome)
{
    write_line(line, json_pack("{sI sO sO* sO*}", "job", (json_int_t)job, "result", outcome->result,
                               "excerpt", outcome->excerpt, "unjudged", outcome->unjudged));
}

void run_line_write_error(struct text *line, const struct error *error)
{
    write_line(line, json_pack("{so si}", "error", json_text(error->message), "status",
                               (int)error->status));
}

/* Where the result lies, in a line as run_line_write writes it. Empty in any other line. */
static struct byte_range find_result(const char *line, size_t size, json_int_t job)
{
    char *start = text_format("{\"job\":%" JSON_INTEGER_FORMAT ",\"result\":", job);
    struct byte_range range = { .offset = strlen(start) };
    if (size > range.offset && memcmp(line, start, range.offset) == 0)
        range.size = json_value_length((const uint8_t *)line + range.offset, size - range.offset);
    free(start);
    return range;
}

/* `text` is the result as it came, which saves writing it out again; it may be empty. */
static void keep(struct comparison *comparison, struct kept_run *run,
                 const struct job_outcome *outcome, const char *text, size_t size)
{
    /* A ledger of 1.0.0 has none. */
    if (!headline_text(outcome->result)[0]) {
        run_headline_set(outcome->result);
        size = 0;
    }
    kept_run_fill(run, outcome);
    if (comparison->summary_only)
        return;
    struct text written = { 0 };
    if (size == 0)
        json_line_add(&written, outcome->result);
    run->result = size ? spool_add(&comparison->results, text, size)
                       : spool_add(&comparison->results, written.data, written.length);
    free(written.data);
}

const struct kept_run *run_line_read(const char *line, size_t size, struct comparison *comparison,
                                     struct shard shard, struct error *error)
{
    json_t *entry = json_loadb(line, size, JSON_ALLOW_NUL, NULL);
    struct job_outcome read = { 0 };
    struct kept_run *run = NULL;
    json_int_t job = -1;
    const char *message;
    int status;
    if (json_unpack(entry, "{ss si}", "error", &message, "status", &status) == 0) {
        error_set(error, (enum exit_status)status, "%s", message);
    } else if (json_unpack(entry, "{sI so s?o s?o}", "job", &job, "result", &read.result, "excerpt",
                           &read.excerpt, "unjudged", &read.unjudged) != 0 ||
               !json_is_object(read.result) || (read.unjudged && !json_is_string(read.unjudged)) ||
               (size_t)job >= plan_job_count(comparison->plan) ||
               !shard_holds(shard, (size_t)job)) {
        error_set(error, EXIT_FAILED, "a run's result is damaged");
    } else {
        run = &comparison->runs[job];
        struct byte_range text = find_result(line, size, job);
        keep(comparison, run, &read, line + text.offset, text.size);
    }
    json_decref(entry);
    return run;
}
