/* Foresees a full disk, from how fast the folder of a run or a sweep has grown. */
#ifndef LAGBENCH_RUN_DISK_FORECAST_H
#define LAGBENCH_RUN_DISK_FORECAST_H

#include "bench/run/packet_log.h"

#define DISK_ROOM_UNKNOWN INT64_MAX

/* The bytes that an ordinary user may still write there. */
int64_t disk_room(const char *folder);

/* What lagbench writes as a run goes on. What peers write for themselves is not counted. */
enum growing_kind {
    GROWING_PACKETS,
    GROWING_TICS,
    GROWING_INPUTS,
    GROWING_CAPTURES,
    GROWING_JOURNALS,
    GROWING_OUTPUT,
    GROWING_KINDS
};

/* Starts zeroed, but for the first five. */
struct run_forecast {
    const char *folder;
    uint32_t peer_count;
    enum packet_log_form form;
    int64_t end_ns; /* TIME_NEVER if the peers decide */
    int64_t measured_room;

    bool warned;
    int64_t measured_ns;
    int64_t sizes[GROWING_KINDS];
};

/* Whether it is time to update it. Ask often. */
bool run_forecast_is_due(const struct run_forecast *forecast, int64_t now_ns, int64_t room);
/* Measures the files. Once at most, it returns a warning to free; otherwise NULL. */
char *run_forecast_update(struct run_forecast *forecast, int64_t now_ns, int64_t room);

/* Starts zeroed, but for the first two. */
struct sweep_forecast {
    const char *folder; /* NULL for none */
    enum packet_log_form form;

    bool warned;
    size_t measured_runs;
    int64_t measured_room;
};

/* The same, after each of a sweep's runs. */
char *sweep_forecast_update(struct sweep_forecast *forecast, size_t done, size_t total);

#endif
