#include "probes/measure/arrival_pattern.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"

enum { PHASE_STEPS = 32, RELEASES = BATCH_CLASSES, RECURRENCES };

struct recurrence {
    bool seen;
    int64_t last_start_ns;
    struct histogram intervals;
};

/* Small chance batches can hide the rhythm of large ones, so each size is timed apart. */
static const uint64_t batch_class_size[BATCH_CLASSES] = { 2, 3, 5, 9 };

/* Moves the windows' edges to half a tic either side of the circular mean of all phases. */
static void centre_windows(struct arrival_pattern *pattern, const struct flow_arrival *arrivals,
                           size_t count)
{
    int64_t period_ns = pattern->tic_period_ns;
    uint32_t at_step[PHASE_STEPS] = { 0 };
    double per_ns = PHASE_STEPS / (double)period_ns;
    for (size_t i = 0; i < count; i++) {
        double steps = (double)(arrivals[i].at_ns - pattern->first_ns) * per_ns;
        at_step[(uint64_t)(int64_t)(steps + 0.5) % PHASE_STEPS]++;
    }
    for (int step = 0; step < PHASE_STEPS; step++) {
        if (at_step[step]) {
            pattern->phase_x += at_step[step] * cos(2 * M_PI * step / PHASE_STEPS);
            pattern->phase_y += at_step[step] * sin(2 * M_PI * step / PHASE_STEPS);
        }
    }

    double edge = atan2(pattern->phase_y, pattern->phase_x) / (2 * M_PI) + 0.5;
    if (!pattern->judged) {
        pattern->window_end_ns = pattern->first_ns + 1 + llround(edge * (double)period_ns);
        return;
    }
    double present = (double)(pattern->window_end_ns - pattern->first_ns) / (double)period_ns;
    pattern->window_end_ns += llround(remainder(edge - present, 1) * (double)period_ns);
}

static void close_window(struct arrival_pattern *pattern, int64_t now_ns)
{
    uint64_t class =
        pattern->in_window < PER_TIC_CLASSES ? pattern->in_window : PER_TIC_CLASSES - 1;
    pattern->counts.tics_with[class]++;
    pattern->in_window = 0;
    pattern->window_end_ns += pattern->tic_period_ns;
    if (now_ns >= pattern->window_end_ns) {
        int64_t empty = (now_ns - pattern->window_end_ns) / pattern->tic_period_ns + 1;
        pattern->counts.tics_with[0] += (uint64_t)empty;
        pattern->window_end_ns += empty * pattern->tic_period_ns;
    }
}

static void recur(struct arrival_pattern *pattern, size_t kind, int64_t start_ns)
{
    if (!pattern->recurrences)
        pattern->recurrences = allocate(RECURRENCES, sizeof *pattern->recurrences);
    struct recurrence *recurrence = &pattern->recurrences[kind];
    if (recurrence->seen && start_ns > recurrence->last_start_ns)
        histogram_add(&recurrence->intervals, start_ns - recurrence->last_start_ns);
    recurrence->seen = true;
    recurrence->last_start_ns = start_ns;
}

static void close_batch(struct arrival_pattern *pattern)
{
    uint64_t size = pattern->in_batch;
    pattern->counts.batches++;
    pattern->counts.batched += size;
    if (size > pattern->counts.largest_batch)
        pattern->counts.largest_batch = size;

    /* A loss can cut a batch in two. What follows within a usual gap is no new recurrence. */
    if (pattern->counts.batches == 1 ||
        pattern->batch_start_ns - pattern->batch_end_ns >= pattern->mean_gap_ns)
        pattern->run_start_ns = pattern->batch_start_ns;
    pattern->batch_end_ns = pattern->last.at_ns;
    for (size_t i = 0; i < BATCH_CLASSES && size >= batch_class_size[i]; i++)
        recur(pattern, i, pattern->run_start_ns);
}

static bool ends_silence(const struct arrival_pattern *pattern, struct flow_arrival arrival)
{
    return 2 * (arrival.at_ns - pattern->last.at_ns) > 3 * pattern->mean_gap_ns;
}

static bool delays_known(const struct arrival_pattern *pattern, struct flow_arrival arrival)
{
    return arrival.delay_ns != TIME_UNKNOWN && pattern->last.delay_ns != TIME_UNKNOWN;
}

/* It ends a silence, and its delay shows that it was held: a pause or a loss leaves that alone. */
static bool is_release(const struct arrival_pattern *pattern, struct flow_arrival arrival)
{
    return ends_silence(pattern, arrival) && delays_known(pattern, arrival) &&
           2 * (arrival.delay_ns - pattern->last.delay_ns) > pattern->mean_gap_ns;
}

/* On a busy channel a batch's packets lie far apart, and only the silence before it marks it. */
static bool joins_batch(const struct arrival_pattern *pattern, struct flow_arrival arrival)
{
    int64_t gap_ns = arrival.at_ns - pattern->last.at_ns, margin_ns = pattern->mean_gap_ns / 32;
    if (gap_ns < pattern->mean_gap_ns / 4)
        return true;
    if (!pattern->after_silence)
        return false;
    bool dense = 5 * gap_ns < 3 * pattern->mean_gap_ns;
    if (!delays_known(pattern, arrival))
        return dense;
    bool held = arrival.delay_ns - margin_ns > pattern->least_delay_ns;
    bool catches_up = arrival.delay_ns < pattern->last.delay_ns - margin_ns;
    return pattern->released ? dense || (held && catches_up) : dense && held;
}

static void judge_batch(struct arrival_pattern *pattern, struct flow_arrival arrival)
{
    if (!pattern->in_batch || !joins_batch(pattern, arrival)) {
        if (pattern->in_batch >= 2)
            close_batch(pattern);
        pattern->after_silence = ends_silence(pattern, arrival);
        pattern->released = is_release(pattern, arrival);
        if (pattern->released)
            recur(pattern, RELEASES, arrival.at_ns);
        pattern->in_batch = 0;
        pattern->batch_start_ns = arrival.at_ns;
    }
    pattern->in_batch++;
    if (arrival.delay_ns != TIME_UNKNOWN)
        pattern->least_delay_ns = time_min(pattern->least_delay_ns, arrival.delay_ns);
}

void pattern_add(struct arrival_pattern *pattern, const struct flow_arrival *arrivals, size_t count)
{
    if (!pattern->judged) {
        pattern->first_ns = arrivals[0].at_ns;
        pattern->last = arrivals[0];
        pattern->least_delay_ns = TIME_NEVER;
    }
    if (pattern->tic_period_ns)
        centre_windows(pattern, arrivals, count);

    pattern->judged += count;
    int64_t span_ns = arrivals[count - 1].at_ns - pattern->first_ns;
    pattern->mean_gap_ns = pattern->judged > 1 ? span_ns / (int64_t)(pattern->judged - 1) : 0;
    for (size_t i = 0; i < count; i++) {
        int64_t at_ns = arrivals[i].at_ns;
        if (pattern->tic_period_ns && at_ns >= pattern->window_end_ns)
            close_window(pattern, at_ns);
        pattern->in_window++;
        judge_batch(pattern, arrivals[i]);
        pattern->last = arrivals[i];
    }
}

void pattern_finish(struct arrival_pattern *pattern, int64_t expected_until_ns)
{
    if (pattern->in_batch >= 2)
        close_batch(pattern);
    if (pattern->judged && pattern->tic_period_ns)
        close_window(pattern, expected_until_ns);
}

struct near_intervals {
    double least_ns, most_ns;
    double count, total_ns;
};

static void count_near(void *context, double least, double most, uint64_t count)
{
    struct near_intervals *near = context;
    double middle = (least + most) / 2;
    if (middle >= near->least_ns && middle <= near->most_ns) {
        near->count += (double)count;
        near->total_ns += middle * (double)count;
    }
}

/* Regular: two intervals in three lie within 15% of their median, and chance is unlikely. */
static double regular_period_ns(const struct histogram *intervals, double span_ns)
{
    if (intervals->count < 3)
        return NAN;
    double median_ns = histogram_percentile(intervals, 0.5);
    struct near_intervals near = { .least_ns = median_ns * 0.85, .most_ns = median_ns * 1.15 };
    histogram_each(intervals, count_near, &near);
    bool convincing = near.count >= 8 || (near.count == (double)intervals->count &&
                                          near.total_ns + 2 * median_ns >= span_ns * 0.9);
    return convincing && near.count * 3 >= (double)intervals->count * 2 ? near.total_ns / near.count
                                                                        : NAN;
}

double pattern_period_ns(const struct arrival_pattern *pattern)
{
    if (!pattern->counts.batches)
        return NAN;
    double span_ns = (double)(pattern->last.at_ns - pattern->first_ns);
    /* Releases are the surer sign: a backlog that drains slowly leaves stray batches behind. */
    double period_ns = regular_period_ns(&pattern->recurrences[RELEASES].intervals, span_ns);
    for (size_t i = 0; i < BATCH_CLASSES && isnan(period_ns); i++)
        period_ns = regular_period_ns(&pattern->recurrences[i].intervals, span_ns);
    return period_ns;
}

void pattern_release(struct arrival_pattern *pattern)
{
    for (size_t i = 0; pattern->recurrences && i < RECURRENCES; i++)
        histogram_release(&pattern->recurrences[i].intervals);
    free(pattern->recurrences);
}
