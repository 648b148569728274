#include "bench/programs/report_timing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TICS_TO_JUDGE_RATE = 20, HARDLY_EVER_DIVISOR = 10, BUFFERED_LINES = 10 };

#define RATE_TOLERANCE 0.1
#define WITHIN_BURST_NS (NS_PER_MS / 2)
/* A game may well report many lines in each frame, but has no frames as long as this. */
#define BETWEEN_BUFFERS_NS (150 * NS_PER_MS)

static bool is_assumed_period(const struct scenario *scenario, double seconds)
{
    return fabs(seconds * game_rate_hz(scenario->game) - 1) <= RATE_TOLERANCE;
}

static void count_line(struct line_times *times, int64_t at_ns)
{
    if (times->count++ == 0)
        times->first_ns = at_ns;
    times->bursts += times->count == 1 || at_ns - times->last_ns > WITHIN_BURST_NS;
    times->last_ns = at_ns;
}

void report_timing_add(struct report_timing *timing, const struct scenario *scenario,
                       const struct game_record *record)
{
    if (record->event == GAME_TIC) {
        timing->tics_on_the_beat +=
            timing->tics.count > 0 &&
            is_assumed_period(scenario, time_to_s(record->at_ns - timing->tics.last_ns));
        count_line(&timing->tics, record->at_ns);
    } else if (record->event == GAME_FIGURE) {
        if (!timing->figure[0])
            snprintf(timing->figure, sizeof timing->figure, "%s", record->name);
        if (strcmp(timing->figure, record->name) == 0)
            count_line(&timing->samples, record->at_ns);
    }
}

bool report_timing_doubt_buffer(const struct report_timing *timing, struct scenario *scenario,
                                uint32_t peer)
{
    bool has_tics = timing->tics.count > 0;
    const struct line_times *times = has_tics ? &timing->tics : &timing->samples;
    int64_t span_ns = times->last_ns - times->first_ns;
    bool in_frames = !has_tics && span_ns > BETWEEN_BUFFERS_NS &&
                     span_ns < (int64_t)(times->bursts - 1) * BETWEEN_BUFFERS_NS;
    if (times->count == 0 || times->count < times->bursts * BUFFERED_LINES || in_frames)
        return false;
    warnings_add(&scenario->warnings,
                 "peer %u's %s came many at once, about %" PRIu64 " at a time, so their times say "
                 "little. If an output buffer holds them, flush it after each line, or print them "
                 "to standard error",
                 peer, has_tics ? "tics" : "figures", times->count / times->bursts);
    return true;
}

bool report_timing_doubt_rate(const struct report_timing *timing, struct scenario *scenario,
                              uint32_t peer)
{
    const struct line_times *tics = &timing->tics;
    if (settings_given(scenario->game, "rate") || tics->count < TICS_TO_JUDGE_RATE ||
        timing->tics_on_the_beat > tics->count / HARDLY_EVER_DIVISOR)
        return false;
    double period_s = time_to_s(tics->last_ns - tics->first_ns) / (double)(tics->count - 1);
    if (period_s <= 0 || is_assumed_period(scenario, period_s))
        return false;
    warnings_add(&scenario->warnings,
                 "stalls are judged against %g tics a second, but peer %u ran at %.3g; give the "
                 "game's usual rate with --set game.rate=N",
                 game_rate_hz(scenario->game), peer, 1 / period_s);
    return true;
}
