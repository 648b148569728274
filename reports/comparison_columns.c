#include "reports/comparison_columns.h"

#include <math.h>

const struct metric_column game_columns[] = {
    COLUMN(IN_ALL, METRIC_STALL_RATIO),
    { IN_ALL, { .id = METRIC_LATENCY, STAT_MEAN }, "Input lag" },
    { IN_ALL, { .id = METRIC_REMOTE_LAG, STAT_MEAN }, "Remote lag" },
    COLUMN(IN_PAGES, METRIC_WORST_LATENCY),
    COLUMN(IN_PAGES, METRIC_LATENCY, STAT_P95),
    COLUMN(IN_ALL, METRIC_TICS_PER_SECOND),
    COLUMN(IN_ALL, METRIC_LOST_SHARE),
    COLUMN(IN_ALL, METRIC_BYSTANDER_DELAY),
    COLUMN(IN_PAGES, METRIC_CORRECTIONS),
    COLUMN(IN_PAGES, METRIC_BANDWIDTH),
    COLUMN(IN_PAGES, METRIC_REPEATED_SHARE),
    COLUMN(IN_PAGES, METRIC_HOST_ADVANTAGE),
    COLUMN(IN_PAGES, METRIC_LATENCY_GAP),
    COLUMN(IN_PAGES, METRIC_REPLAYED),
    COLUMN(IN_PAGES, METRIC_STALENESS),
    { IN_PAGES, { .id = METRIC_DELAY, STAT_MEAN }, "One-way delay" },
    { IN_PAGES, { .id = METRIC_GAP, STAT_STDDEV }, "Gap spread" },
    COLUMN(IN_PAGES, METRIC_PACKETS_PER_TIC),
    { 0 },
};

const struct metric_column state_columns[] = {
    COLUMN(IN_ALL, METRIC_STALENESS),
    COLUMN(IN_ALL, METRIC_GOODPUT),
    COLUMN(IN_ALL, METRIC_DROP_SHARE),
    COLUMN(IN_ALL, METRIC_STALL_RATIO),
    COLUMN(IN_PAGES, METRIC_TICS_PER_SECOND),
    { IN_PAGES, { .id = METRIC_DELAY, STAT_MEAN }, "One-way delay" },
    COLUMN(IN_PAGES, METRIC_PACKETS_PER_TIC),
    { 0 },
};

static const struct metric_column traffic_columns[] = {
    { IN_ALL, { .id = METRIC_DELAY, STAT_MEAN }, "One-way delay" },
    COLUMN(IN_PAGES, METRIC_DELAY, STAT_P95),
    COLUMN(IN_ALL, METRIC_JITTER),
    COLUMN(IN_ALL, METRIC_DROP_SHARE),
    COLUMN(IN_ALL, METRIC_GOODPUT),
    COLUMN(IN_ALL, METRIC_BYSTANDER_DELAY),
    { IN_PAGES, { .id = METRIC_GAP, STAT_STDDEV }, "Gap spread" },
    COLUMN(IN_PAGES, METRIC_PACKETS_PER_TIC),
    { 0 },
};

const struct metric_column silent_columns[] = {
    COLUMN(IN_ALL, METRIC_STARVED_RATIO),
    COLUMN(IN_ALL, METRIC_CUT_OFF_SHARE),
    COLUMN(IN_ALL, METRIC_GOODPUT),
    { IN_ALL, { .id = METRIC_DELAY, STAT_MEAN }, "One-way delay" },
    COLUMN(IN_ALL, METRIC_DROP_SHARE),
    COLUMN(IN_PAGES, METRIC_DELAY, STAT_P95),
    COLUMN(IN_PAGES, METRIC_JITTER),
    { 0 },
};

const struct metric_column *layout_columns(const struct comparison_layout *layout)
{
    bool silent = false;
    for (size_t i = 0; i < layout->comparison->row_count; i++)
        silent |= row_is_silent(&layout->comparison->rows[i]);
    if (isnan(layout_most(layout, METRIC(METRIC_STALL_RATIO))))
        return silent ? silent_columns : traffic_columns;
    bool waits = layout_most(layout, METRIC(METRIC_LATENCY, STAT_MEAN)) > 0;
    return layout_most(layout, METRIC(METRIC_STALENESS)) > 0 && !waits ? state_columns
                                                                       : game_columns;
}
