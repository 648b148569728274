#include "bench/run/disk_forecast.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "bench/core/memory.h"
#include "bench/core/units.h"
#include "bench/os/owned.h"

#define FIRST_MEASURE_NS (2 * NS_PER_S)
#define LEAST_INTERVAL_NS (200 * NS_PER_MS)
#define MOST_INTERVAL_NS (30 * NS_PER_S)
#define OPEN_ENDED_NOTICE_NS (3600 * NS_PER_S)

enum { NOTABLE_LOSS_DIVISOR = 16 };

static const struct {
    const char *label, *cure;
    bool of_each_peer;
    const char *names[2];
} kinds[GROWING_KINDS] = {
    [GROWING_PACKETS] = { "the packet log",
                          NULL,
                          false,
                          { PACKETS_NAME ".part", PACKETS_GZIP_NAME ".part" } },
    [GROWING_TICS] = { TICS_NAME, "shorten the run", false, { TICS_NAME ".part" } },
    [GROWING_INPUTS] = { "inputs.txt", "turn game.save_inputs off", false, { "inputs.txt.part" } },
    [GROWING_CAPTURES] = { "the captures", "leave out --pcap", true, { "capture.pcap.part" } },
    [GROWING_JOURNALS] = { "the journals", "leave out --journal", true, { "journal" } },
    [GROWING_OUTPUT] = { "the peers' output",
                         "have the game print less",
                         true,
                         { "stdout.log", "stderr.log" } },
};

int64_t disk_room(const char *folder)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0 || disk.f_blocks == 0)
        return DISK_ROOM_UNKNOWN;
    double room = (double)disk.f_bavail * (double)disk.f_frsize;
    return room < 0x1p62 ? (int64_t)room : DISK_ROOM_UNKNOWN;
}

static struct quantity show_bytes(double bytes)
{
    static const char *const units[] = { "kB", "MB", "GB", "TB" };
    size_t unit = 0;
    for (bytes /= 1e3; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1e3;
    struct quantity shown;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", bytes < 9.95, bytes, units[unit]);
    return shown;
}

static struct quantity show_span(double seconds)
{
    double unit_s = seconds < 120 ? 1 : seconds < 7200 ? 60 : 3600;
    struct quantity shown;
    snprintf(shown.text, sizeof shown.text, "%.0f %s", seconds < 1 ? 1 : seconds / unit_s,
             seconds < 120    ? "s"
             : seconds < 7200 ? "min"
                              : "hours");
    return shown;
}

static bool has_lost_room(int64_t room, int64_t earlier_room)
{
    return room < earlier_room - earlier_room / NOTABLE_LOSS_DIVISOR;
}

/* Frees the path. */
static int64_t size_of(char *path)
{
    struct stat status;
    bool found = lstat(path, &status) == 0;
    free(path);
    return found ? status.st_size : 0;
}

static int64_t size_of_kind(const struct run_forecast *forecast, enum growing_kind kind)
{
    int64_t size = 0;
    for (size_t i = 0; i < COUNT_OF(kinds[kind].names) && kinds[kind].names[i]; i++) {
        const char *name = kinds[kind].names[i];
        if (!kinds[kind].of_each_peer)
            size += size_of(text_format("%s/%s", forecast->folder, name));
        for (uint32_t peer = 1; kinds[kind].of_each_peer && peer <= forecast->peer_count; peer++)
            size += size_of(text_format("%s/peer%u/%s", forecast->folder, peer, name));
    }
    return size;
}

/* Ever more seldom, since it takes a call for each file; but at once if the disk is filling. */
bool run_forecast_is_due(const struct run_forecast *forecast, int64_t now_ns, int64_t room)
{
    if (forecast->warned)
        return false;
    int64_t usual_ns =
        time_min(time_max(forecast->measured_ns, FIRST_MEASURE_NS), MOST_INTERVAL_NS);
    return now_ns - forecast->measured_ns >=
           (has_lost_room(room, forecast->measured_room) ? LEAST_INTERVAL_NS : usual_ns);
}

static char *warning_for_run(const struct run_forecast *forecast, double per_second,
                             enum growing_kind fastest, int64_t room)
{
    int64_t now_ns = forecast->measured_ns;
    struct text text = { 0 };
    text_add(&text, "the disk will be full after about %s more of play: %s grows by %s a minute",
             show_span((double)room / per_second).text, forecast->folder,
             show_bytes(per_second * 60).text);
    text_add(&text, ", mostly %s, and has room for %s", kinds[fastest].label,
             show_bytes((double)room).text);
    if (forecast->end_ns != TIME_NEVER)
        text_add(&text, " of the %s still to come",
                 show_bytes(per_second * time_to_s(forecast->end_ns - now_ns)).text);
    text_add(&text,
             ". The logs will then stop, and the run will go on. Free some space, change "
             "--out, or %s",
             fastest == GROWING_PACKETS ? packet_log_cure(forecast->form) : kinds[fastest].cure);
    return text.data;
}

char *run_forecast_update(struct run_forecast *forecast, int64_t now_ns, int64_t room)
{
    int64_t growth[GROWING_KINDS], total = 0;
    enum growing_kind fastest = GROWING_PACKETS;
    for (enum growing_kind kind = 0; kind < GROWING_KINDS; kind++) {
        growth[kind] = size_of_kind(forecast, kind) - forecast->sizes[kind];
        forecast->sizes[kind] += growth[kind];
        total += growth[kind];
        fastest = growth[kind] > growth[fastest] ? kind : fastest;
    }
    double per_second = (double)total / time_to_s(now_ns - forecast->measured_ns);
    forecast->measured_ns = now_ns;
    forecast->measured_room = room;

    int64_t ahead_ns =
        forecast->end_ns == TIME_NEVER ? OPEN_ENDED_NOTICE_NS : forecast->end_ns - now_ns;
    forecast->warned = total > 0 && per_second * time_to_s(ahead_ns) > (double)room;
    return forecast->warned ? warning_for_run(forecast, per_second, fastest, room) : NULL;
}

/* Of a run's folder, if the run has ended and was kept. Those still playing may yet be removed. */
static int64_t size_if_kept(const char *run, int64_t *packet_bytes)
{
    if (size_of(text_format("%s/result.json", run)) == 0)
        return 0;
    *packet_bytes += size_of(text_format("%s/" PACKETS_NAME, run)) +
                     size_of(text_format("%s/" PACKETS_GZIP_NAME, run));
    struct owned_list files = { 0 };
    owned_add_tree(run, &(struct owned_list){ 0 }, &files);
    int64_t size = 0;
    for (size_t i = 0; i < files.count; i++)
        size += size_of(text_copy(files.entries[i].path));
    owned_list_release(&files);
    return size;
}

static int64_t size_of_sweep(const char *folder, int64_t *packet_bytes)
{
    int64_t size = 0;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.')
            continue;
        char *path = text_format("%s/%s", folder, entry->d_name);
        size += size_if_kept(path, packet_bytes);
        size += size_of(path);
    }
    if (listing)
        closedir(listing);
    return size;
}

char *sweep_forecast_update(struct sweep_forecast *forecast, size_t done, size_t total)
{
    if (forecast->warned || !forecast->folder || done == 0 || done >= total)
        return NULL;
    int64_t room = disk_room(forecast->folder), packet_bytes = 0;
    if (room == DISK_ROOM_UNKNOWN ||
        (done < 2 * forecast->measured_runs && !has_lost_room(room, forecast->measured_room)))
        return NULL;
    forecast->measured_runs = done;
    forecast->measured_room = room;

    int64_t size = size_of_sweep(forecast->folder, &packet_bytes);
    double each = (double)size / (double)done, needed = each * (double)(total - done);
    if (needed <= (double)room)
        return NULL;
    forecast->warned = true;
    return text_format("the disk will be full after about %.0f of the %zu runs: %s has grown by %s "
                       "a run, and has room for %s of the %s still to come. Free some space, or "
                       "%s. A sweep that stops continues with --resume",
                       (double)done + floor((double)room / each), total, forecast->folder,
                       show_bytes(each).text, show_bytes((double)room).text,
                       show_bytes(needed).text,
                       packet_bytes > size / 4 ? packet_log_cure(forecast->form) : "play fewer");
}
