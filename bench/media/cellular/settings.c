#include "bench/media/cellular/settings.h"

#include "bench/core/memory.h"
#include "bench/core/time.h"
#include "bench/core/units.h"

#define FIELD(name) offsetof(struct cellular_settings, name)
#define MS(count) ((count)*NS_PER_MS)

enum { PEER = SETTING_PER_PEER };

static const char *const technologies[] = { "3g", "lte", "5g", NULL };
static const char *const states[] = { "awake", "shared", "idle", "inactive", NULL };

/* Every setting without a default of its own is an int64_t, and takes its technology's. */
static const struct setting declared[] = {
    { "technology", SETTING_CHOICE, FIELD(technology), "3g", NULL, NULL, technologies, PEER,
      "Chooses the radio's states, and the defaults given below as 3G / LTE / 5G" },
    { "rtt", SETTING_TIME, FIELD(rtt_ns), NULL, NULL, "1h", NULL, PEER,
      "Mean round trip of a small packet from a phone to a wired peer, radio awake: 180 / 70 / 16 "
      "ms" },
    { "up_rate", SETTING_RATE, FIELD(up_bps), NULL, "1kbit", NULL, NULL, PEER,
      "Bandwidth from each phone, counting IP headers: 768 kbit / 10 / 50 Mbit" },
    { "down_rate", SETTING_RATE, FIELD(down_bps), NULL, "1kbit", NULL, NULL, PEER,
      "Bandwidth to each phone, counting IP headers: 1.6 / 50 / 300 Mbit" },
    { "buffer", SETTING_BYTES, FIELD(buffer_bytes), NULL, "1500", NULL, NULL, PEER,
      "Bytes that may wait each way: 400 kB / 3 MB / 3 MB" },
    { "tti", SETTING_TIME, FIELD(interval_ns), NULL, "0.1ms", "1s", NULL, PEER,
      "Transmission time interval: 2 / 1 / 0.5 ms" },
    { "frame_error", SETTING_SHARE, FIELD(frame_error), "0%", NULL, "99%", NULL, PEER,
      "Share of radio blocks that are sent again, which delays them and all behind them" },
    { "retry_delay", SETTING_TIME, FIELD(retry_ns), NULL, NULL, "10s", NULL, PEER,
      "Delay that each repeat of a radio block adds: 16 / 8 / 5 ms" },
    { "start", SETTING_CHOICE, FIELD(start), "awake", NULL, NULL, states, PEER,
      "The radio's state at the start; a later change applies only if it has nothing to send" },
    { "promotion", SETTING_TIME, FIELD(promotion_ns), NULL, NULL, "1h", NULL, PEER,
      "Time that an idle radio takes to wake: 2 s / 260 ms / 260 ms" },
    { "awake_timeout", SETTING_TIME, FIELD(awake_timeout_ns), NULL, NULL, NULL, NULL, PEER,
      "Quiet after which an awake radio steps down: 5 s to shared / 10 s to idle / 10 s to "
      "inactive" },
    { "shared_promotion", SETTING_TIME, FIELD(shared_promotion_ns), NULL, NULL, "1h", NULL, PEER,
      "3G: from the slow shared channel (FACH) to awake (DCH): 1.5 s" },
    { "shared_timeout", SETTING_TIME, FIELD(shared_timeout_ns), NULL, NULL, NULL, NULL, PEER,
      "3G: quiet after which it goes from shared to idle: 12 s" },
    { "shared_up_limit", SETTING_BYTES, FIELD(shared_up_bytes), NULL, NULL, NULL, NULL, PEER,
      "3G: a radio on the shared channel wakes once more bytes than this wait to go up: 543" },
    { "shared_down_limit", SETTING_BYTES, FIELD(shared_down_bytes), NULL, NULL, NULL, NULL, PEER,
      "3G: a radio on the shared channel wakes once more bytes than this wait to come down: 475" },
    { "drx_after", SETTING_TIME, FIELD(drx_after_ns), NULL, NULL, NULL, NULL, PEER,
      "LTE, 5G: quiet after which the radio only listens now and then: 100 ms" },
    { "drx_short", SETTING_TIME, FIELD(drx_short_ns), NULL, "1ms", "1h", NULL, PEER,
      "LTE, 5G: how often a quiet radio listens at first, for as long as drx_after: 20 ms" },
    { "drx_long", SETTING_TIME, FIELD(drx_long_ns), NULL, "1ms", "1h", NULL, PEER,
      "LTE, 5G: how often a quiet radio listens after that: 40 / 80 ms" },
    { "paging", SETTING_TIME, FIELD(paging_ns), NULL, "1ms", "1h", NULL, PEER,
      "LTE, 5G: how often an idle radio listens: 1.28 s" },
    { "resume", SETTING_TIME, FIELD(resume_ns), NULL, NULL, "1h", NULL, PEER,
      "5G: time that an inactive radio takes to wake: 80 ms" },
    { "inactive_timeout", SETTING_TIME, FIELD(inactive_timeout_ns), NULL, NULL, NULL, NULL, PEER,
      "5G: quiet after which it goes from inactive to idle: 5 s" },
    { "inactive_paging", SETTING_TIME, FIELD(inactive_paging_ns), NULL, "1ms", "1h", NULL, PEER,
      "5G: how often an inactive radio listens: 640 ms" },
    { "request_every", SETTING_TIME, FIELD(request_every_ns), NULL, NULL, "1s", NULL, PEER,
      "LTE, 5G: how often a phone may ask to send after a pause; 0 if it need not: 0 / 5 ms" },
    { "grant_delay", SETTING_TIME, FIELD(grant_ns), NULL, NULL, "1s", NULL, PEER,
      "LTE, 5G: time from a phone's request until it may send: 8 / 2.5 ms" },
    { "handover_every", SETTING_TIME, FIELD(handovers.every_ns), NULL, "10ms", "24h", NULL, PEER,
      "Mean time between changes of cell, during which both buffers fill; unless given, never" },
    { "handover_length", SETTING_TIME, FIELD(handovers.length.median_ns), NULL, "1us", "1h", NULL,
      PEER, "Median length of a handover: 60 ms" },
    { "handover_tail", SETTING_TIME, FIELD(handovers.length.tail_ns), NULL, "1us", "1h", NULL, PEER,
      "One handover in a hundred lasts longer than this; unless given, all are alike" },
};

const struct setting_table cellular_table = SETTING_TABLE(declared, struct cellular_settings);

#define NO_HANDOVERS \
    { \
        SETTING_UNSET, \
        { \
            MS(60), SETTING_UNSET, 0 \
        } \
    }

/*
 * 0 marks what a technology does not have, and SETTING_UNSET what is off until it is given. The
 * timers of 3G and LTE are those of AT&T's ARO.
 */
static const struct cellular_settings defaults[] = {
    [TECHNOLOGY_3G] = { .rtt_ns = MS(180),
                        .up_bps = 768000,
                        .down_bps = 1600000,
                        .buffer_bytes = 400000,
                        .interval_ns = MS(2),
                        .retry_ns = MS(16),
                        .promotion_ns = MS(2000),
                        .awake_timeout_ns = MS(5000),
                        .shared_promotion_ns = MS(1500),
                        .shared_timeout_ns = MS(12000),
                        .shared_up_bytes = 543,
                        .shared_down_bytes = 475,
                        .handovers = NO_HANDOVERS },
    [TECHNOLOGY_LTE] = { .rtt_ns = MS(70),
                         .up_bps = 10000000,
                         .down_bps = 50000000,
                         .buffer_bytes = 3000000,
                         .interval_ns = MS(1),
                         .retry_ns = MS(8),
                         .promotion_ns = MS(260),
                         .awake_timeout_ns = MS(10000),
                         .drx_after_ns = MS(100),
                         .drx_short_ns = MS(20),
                         .drx_long_ns = MS(40),
                         .paging_ns = MS(1280),
                         .request_every_ns = SETTING_UNSET,
                         .grant_ns = MS(8),
                         .handovers = NO_HANDOVERS },
    [TECHNOLOGY_5G] = { .rtt_ns = MS(16),
                        .up_bps = 50000000,
                        .down_bps = 300000000,
                        .buffer_bytes = 3000000,
                        .interval_ns = MS(1) / 2,
                        .retry_ns = MS(5),
                        .promotion_ns = MS(260),
                        .awake_timeout_ns = MS(10000),
                        .drx_after_ns = MS(100),
                        .drx_short_ns = MS(20),
                        .drx_long_ns = MS(80),
                        .paging_ns = MS(1280),
                        .resume_ns = MS(80),
                        .inactive_timeout_ns = MS(5000),
                        .inactive_paging_ns = MS(640),
                        .request_every_ns = MS(5),
                        .grant_ns = MS(5) / 2,
                        .handovers = NO_HANDOVERS },
};

/*
 * Each way, a packet waits half an interval on average, and then takes one. Going up, the wait may
 * instead be for a chance to ask, and then for the grant.
 */
static int64_t radio_round_trip_ns(const struct cellular_settings *values)
{
    if (values->request_every_ns <= 0)
        return 3 * values->interval_ns;
    return (5 * values->interval_ns + values->request_every_ns) / 2 + values->grant_ns;
}

int64_t cellular_core_delay_ns(const struct cellular_settings *values)
{
    return (values->rtt_ns - radio_round_trip_ns(values)) / 2;
}

static int64_t field_at(const struct cellular_settings *values, size_t offset)
{
    return *(const int64_t *)(const void *)((const char *)values + offset);
}

static bool check_resolved(const struct cellular_settings *values, struct error *error)
{
    if ((values->start == RADIO_SHARED && values->technology != TECHNOLOGY_3G) ||
        (values->start == RADIO_INACTIVE && values->technology != TECHNOLOGY_5G))
        return fail(error, "start: technology %s has no %s state; use awake or idle",
                    technologies[values->technology], states[values->start]);
    if (values->rtt_ns < radio_round_trip_ns(values))
        return fail(error,
                    "rtt (%s) is less than the radio alone takes with a tti of %s, which is "
                    "%s; raise rtt or lower %s",
                    format_time(values->rtt_ns).text, format_time(values->interval_ns).text,
                    format_time(radio_round_trip_ns(values)).text,
                    values->request_every_ns > 0 ? "request_every, grant_delay or tti" : "tti");
    return long_tail_check(&values->handovers.length, "handover_length", "handover_tail", error);
}

static bool check_companions(const struct settings *settings,
                             const struct cellular_settings *values, struct error *error)
{
    return settings_check_needs(settings, "handover_length", "handover_every", "20s", error) &&
           settings_check_needs(settings, "handover_tail", "handover_every", "20s", error) &&
           (values->technology == TECHNOLOGY_5G ||
            settings_check_needs(settings, "grant_delay", "request_every", "10ms", error));
}

bool cellular_resolve(struct settings *settings, uint32_t peer, struct cellular_settings *values,
                      struct error *error)
{
    const struct cellular_settings *general = settings_values(settings, &cellular_table);
    *values = *(const struct cellular_settings *)settings_for_peer(settings, &cellular_table, peer);
    const char *technology = technologies[values->technology];
    for (size_t i = 0; i < COUNT_OF(declared); i++) {
        size_t offset = declared[i].offset;
        if (declared[i].initial)
            continue;
        int64_t given = field_at(values, offset);
        int64_t usual = field_at(&defaults[values->technology], offset);
        bool for_the_others =
            values->technology != general->technology && given == field_at(general, offset);
        if (given == SETTING_UNSET)
            *(int64_t *)(void *)((char *)values + offset) = usual;
        else if (!usual && !for_the_others)
            return fail(error, "%s does not apply to technology %s; remove it", declared[i].name,
                        technology);
    }
    return check_companions(settings, values, error) && check_resolved(values, error);
}
