#include "bench/run/run_logs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/process.h"
#include "probes/measure/json.h"

/* With more room than this, one look a second is soon enough, and any result fits. */
#define AMPLE_ROOM (INT64_C(1) << 30)

enum {
    MOST_MARGIN_BYTES = 32 << 20,
    MARGIN_DIVISOR = 8,
    PAGE_ASSET_BYTES = 256 << 10,
    MOST_NAMED = 4,
};

struct run_logs {
    struct run_forecast forecast;
    bool real_time;
    void (*warn)(const char *message);
    struct log_file **files;
    size_t count, capacity;

    int64_t margin; /* the logs stop when the disk has less room */
    int64_t look_ns;
    int held_room; /* a nameless file that keeps room for the result; -1 for none */
    bool cut;
    char *other_cut; /* the first message of run_logs_note_cut */
};

struct run_logs *run_logs_new(struct run_forecast forecast, bool real_time,
                              void (*warn)(const char *message))
{
    int64_t room = disk_room(forecast.folder), share = room / MARGIN_DIVISOR;
    struct run_logs *logs = allocate(1, sizeof *logs);
    *logs = (struct run_logs){ .forecast = forecast,
                               .real_time = real_time,
                               .warn = warn,
                               .margin = share < MOST_MARGIN_BYTES ? share : MOST_MARGIN_BYTES,
                               .held_room = -1 };
    logs->forecast.measured_room = room - logs->margin;
    return logs;
}

void run_logs_free(struct run_logs *logs)
{
    if (!logs)
        return;
    for (size_t i = 0; i < logs->count; i++)
        log_file_free(logs->files[i]);
    descriptor_close(&logs->held_room);
    free(logs->files);
    free(logs->other_cut);
    free(logs);
}

struct log_file *run_logs_add(struct run_logs *logs, const char *name, struct error *error)
{
    struct log_file *log = log_file_open(logs->forecast.folder, name, logs->real_time, error);
    if (log) {
        logs->files =
            grow(logs->files, &logs->capacity, logs->count + 1, sizeof(struct log_file *));
        logs->files[logs->count++] = log;
    }
    return log;
}

void run_logs_note_cut(struct run_logs *logs, const char *message)
{
    if (!logs->other_cut)
        logs->other_cut = text_copy(message);
}

/* Frees the message, which may be NULL. */
static void tell(const struct run_logs *logs, char *message)
{
    if (message && logs->warn)
        logs->warn(message);
    free(message);
}

/* 0 if every log goes on. */
static int first_problem(const struct run_logs *logs)
{
    for (size_t i = 0; i < logs->count; i++)
        if (logs->files[i]->problem)
            return logs->files[i]->problem;
    return 0;
}

/* The other half of the room is for journals and the peers' output, which go on. */
static void stop_logs(struct run_logs *logs, int64_t now_ns, int problem)
{
    logs->cut = true;
    for (size_t i = 0; i < logs->count; i++)
        log_file_cut(logs->files[i], problem);
    int64_t room = disk_room(logs->forecast.folder);
    logs->held_room = open(logs->forecast.folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    fallocate(logs->held_room, 0, 0, (room < logs->margin ? room : logs->margin) / 2);
    tell(logs, text_format("the logs in %s stop at %.1f s: %s. The run goes on, and its figures "
                           "will be whole",
                           logs->forecast.folder, time_to_s(now_ns), strerror(problem)));
}

static void foresee(struct run_logs *logs, int64_t now_ns, int64_t room)
{
    if (!run_forecast_is_due(&logs->forecast, now_ns, room))
        return;
    for (size_t i = 0; i < logs->count; i++)
        log_file_flush(logs->files[i]);
    tell(logs, run_forecast_update(&logs->forecast, now_ns, room));
}

void run_logs_watch_disk(struct run_logs *logs, int64_t now_ns)
{
    if (logs->cut || now_ns < logs->look_ns)
        return;
    int64_t room = disk_room(logs->forecast.folder);
    logs->look_ns = room > AMPLE_ROOM ? now_ns + NS_PER_S : now_ns;
    int problem = room < logs->margin ? ENOSPC : first_problem(logs);
    if (problem)
        stop_logs(logs, now_ns, problem);
    else if (logs->warn && room != DISK_ROOM_UNKNOWN)
        foresee(logs, now_ns, room - logs->margin);
}

static int count_bytes(const char *bytes, size_t size, void *count)
{
    (void)bytes;
    *(size_t *)count += size;
    return 0;
}

/* Each of the two is in a file of its own, and in the page. */
static int64_t room_for(const struct findings *findings)
{
    size_t size = 0;
    json_write_with(findings->result, count_bytes, &size, RESULT_JSON_FLAGS);
    json_write_with(findings->series, count_bytes, &size, JSON_COMPACT | JSON_REAL_PRECISION(12));
    return (int64_t)(2 * size) + PAGE_ASSET_BYTES;
}

static char *path_of(const struct run_logs *logs, const struct log_file *log)
{
    return text_format("%s/%s%s", logs->forecast.folder, log->name, log->problem ? ".part" : "");
}

/* False if none is left. */
static bool remove_largest(struct run_logs *logs)
{
    struct log_file *largest = NULL;
    off_t most = 0;
    for (size_t i = 0; i < logs->count; i++) {
        struct stat status;
        char *path = path_of(logs, logs->files[i]);
        if (lstat(path, &status) == 0 && status.st_size > most) {
            largest = logs->files[i];
            most = status.st_size;
        }
        free(path);
    }
    if (!largest)
        return false;
    char *path = path_of(logs, largest);
    bool removed = unlink(path) == 0;
    free(path);
    largest->problem = ENOSPC;
    return removed;
}

static void make_room(struct run_logs *logs, const struct findings *findings)
{
    int64_t needed = disk_room(logs->forecast.folder) > AMPLE_ROOM ? 0 : room_for(findings);
    while (disk_room(logs->forecast.folder) < needed && remove_largest(logs))
        continue;
}

static void describe_cuts(const struct run_logs *logs, struct text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < logs->count; i++) {
        const struct log_file *log = logs->files[i];
        if (log->problem && count++ < MOST_NAMED)
            text_add(text, "%s%s", count > 1 ? ", " : "could not store all of ", log->name);
    }
    if (count > MOST_NAMED)
        text_add(text, " and %zu more", count - MOST_NAMED);
    if (count)
        text_add(text, ": %s. What there was room for is in %s, as NAME.part. ",
                 strerror(first_problem(logs)), logs->forecast.folder);
    if (logs->other_cut)
        text_add(text, "%s%s. ", count ? "Also, " : "", logs->other_cut);
}

bool run_logs_close(struct run_logs *logs, struct findings *findings, struct error *error)
{
    if (logs->held_room >= 0 && ftruncate(logs->held_room, 0) == 0) /* a helper may have it open */
        descriptor_close(&logs->held_room);
    for (size_t i = 0; i < logs->count; i++)
        log_file_close(logs->files[i]);
    make_room(logs, findings);

    struct text text = { 0 };
    describe_cuts(logs, &text);
    if (!text.data)
        return true;
    error_set(error, EXIT_UNSUPPORTED,
              "%sThe figures cover the whole run. Free some space, %schange --out%s%s", text.data,
              logs->forecast.form == PACKET_LOG_NONE ? "or " : "",
              logs->forecast.form == PACKET_LOG_NONE ? "" : ", or ",
              logs->forecast.form == PACKET_LOG_NONE ? "" : packet_log_cure(logs->forecast.form));
    free(text.data);
    json_array_append_new(json_object_get(findings->result, "warnings"), json_text(error->message));
    json_object_set_new(findings->result, "logs_cut", json_true());
    return false;
}
