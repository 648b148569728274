#include "bench/media/cellular/radio.h"

#include <math.h>

#include "bench/core/time.h"

static void step_down(struct radio *radio, const struct cellular_settings *values, int64_t now_ns)
{
    bool lte = values->technology == TECHNOLOGY_LTE;
    if (radio->state == RADIO_AWAKE && now_ns - radio->quiet_since_ns > values->awake_timeout_ns) {
        radio->state = lte ? RADIO_IDLE : RADIO_SHARED;
        radio->quiet_since_ns += values->awake_timeout_ns;
    }
    if (radio->state == RADIO_SHARED && now_ns - radio->quiet_since_ns > values->shared_timeout_ns)
        radio->state = RADIO_IDLE;
}

static int64_t next_in_cycle(int64_t now_ns, int64_t start_ns, int64_t cycle_ns)
{
    return start_ns + (now_ns - start_ns + cycle_ns - 1) / cycle_ns * cycle_ns;
}

/* When a quiet radio next hears that the mast has something for it. */
static int64_t next_listen_ns(const struct radio *radio, const struct cellular_settings *values,
                              int64_t now_ns)
{
    if (values->technology != TECHNOLOGY_LTE)
        return now_ns;
    if (radio->state == RADIO_IDLE)
        return next_in_cycle(now_ns, radio->quiet_since_ns, values->paging_ns);
    int64_t short_from_ns = radio->quiet_since_ns + values->drx_after_ns;
    int64_t long_from_ns = short_from_ns + values->drx_after_ns;
    if (now_ns <= short_from_ns)
        return now_ns;
    return now_ns <= long_from_ns ? next_in_cycle(now_ns, short_from_ns, values->drx_short_ns)
                                  : next_in_cycle(now_ns, long_from_ns, values->drx_long_ns);
}

static void promote(struct radio *radio, int64_t start_ns, int64_t promotion_ns)
{
    radio->promotions += radio->state != RADIO_AWAKE;
    radio->state = RADIO_AWAKE;
    radio->promotion_ns = promotion_ns;
    radio->ready_ns = start_ns + promotion_ns;
}

bool radio_demand(struct radio *radio, const struct cellular_settings *values, int64_t now_ns,
                  enum direction direction, int64_t queued_bytes, bool was_quiet)
{
    struct radio before = *radio;
    if (was_quiet)
        step_down(radio, values, now_ns);

    if (radio->state == RADIO_SHARED) {
        if (queued_bytes > (direction == UP ? values->shared_up_bytes : values->shared_down_bytes))
            promote(radio, now_ns, values->shared_promotion_ns);
    } else if (was_quiet) {
        promote(radio, direction == DOWN ? next_listen_ns(radio, values, now_ns) : now_ns,
                radio->state == RADIO_IDLE ? values->promotion_ns : 0);
    } else if (direction == UP) {
        /* A phone with something to send does not wait to be called. */
        radio->ready_ns = time_min(radio->ready_ns, now_ns + radio->promotion_ns);
    }
    return radio->state != before.state || radio->ready_ns != before.ready_ns;
}

/* The fit in AT&T's Application Resource Optimizer; its units are unverified. */
int64_t radio_shared_time_ns(enum direction direction, int64_t bytes)
{
    double x = (double)bytes;
    double ms = direction == UP ? 0.0014 * x * x + 1.6 * x + 20 : 0.1 * x + 10;
    return llround(ms * 1e6);
}
