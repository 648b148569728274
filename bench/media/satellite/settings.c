#include "bench/media/satellite/settings.h"

#include "bench/core/units.h"

#define FIELD(name) offsetof(struct satellite_settings, name)

enum { PEER = SETTING_PER_PEER };

/* docs/networks.md says which defaults were estimated, and from what. */
static const struct setting declared[] = {
    { "rtt", SETTING_TIME, FIELD(rtt_ns), "13ms", NULL, "1h", NULL, PEER,
      "Least round trip from a dish to a wired peer, before the level and the waits" },
    { "period", SETTING_TIME, FIELD(period_ns), "15s", "10ms", "24h", NULL, 0,
      "Time between handovers, which come to all dishes at once" },
    { "period_offset", SETTING_TIME, FIELD(offset_ns), NULL, NULL, "24h", NULL, 0,
      "When the first handover comes; unless given, the seed decides for all satellite media" },
    { "level", SETTING_TIME, FIELD(level.median_ns), "2.5ms", NULL, "1h", NULL, PEER,
      "Median of what is added to a dish's round trip, drawn anew for each period" },
    { "level_tail", SETTING_TIME, FIELD(level.tail_ns), NULL, "1us", "1h", NULL, PEER,
      "One period in a hundred has a level above this; unless given, three times the median" },
    { "handover_length", SETTING_TIME, FIELD(handover.median_ns), "70ms", NULL, "1h", NULL, PEER,
      "Median time for which a handover stops the uplink; the downlink stops for half as long" },
    { "handover_tail", SETTING_TIME, FIELD(handover.tail_ns), NULL, "1us", "1h", NULL, PEER,
      "One handover in a hundred lasts longer than this; unless given, twice the median" },
    { "handover_loss", SETTING_SHARE, FIELD(handover_loss), "0%", NULL, NULL, NULL, PEER,
      "Share of handovers that lose their packets; the others hold them" },
    { "up_wait", SETTING_TIME, FIELD(up.wait_ns), "8ms", NULL, "10s", NULL, PEER,
      "After a pause, a dish waits for its turn to send for a random time up to this" },
    { "down_wait", SETTING_TIME, FIELD(down.wait_ns), "3ms", NULL, "10s", NULL, PEER,
      "After a pause, a dish waits for its turn to receive for a random time up to this" },
    { "up_rate", SETTING_RATE, FIELD(up.rate_bps), "15Mbit", "1kbit", NULL, NULL, PEER,
      "Bandwidth from each dish, counting Ethernet headers" },
    { "down_rate", SETTING_RATE, FIELD(down.rate_bps), "150Mbit", "1kbit", NULL, NULL, PEER,
      "Bandwidth to each dish, counting Ethernet headers" },
    { "buffer", SETTING_BYTES, FIELD(buffer_bytes), "2MB", "1514", NULL, NULL, PEER,
      "Bytes that may wait each way" },
    { "loss", SETTING_SHARE, FIELD(loss), "0%", NULL, NULL, NULL, PEER,
      "Share of packets lost singly, each way" },
};

const struct setting_table satellite_table = SETTING_TABLE(declared, struct satellite_settings);

bool satellite_check(const struct satellite_settings *values, struct error *error)
{
    if (values->offset_ns >= values->period_ns)
        return fail(error, "period_offset (%s) must be less than period (%s)",
                    format_time(values->offset_ns).text, format_time(values->period_ns).text);
    if (values->handover.median_ns >= values->period_ns)
        return fail(error, "handover_length (%s) must be shorter than period (%s)",
                    format_time(values->handover.median_ns).text,
                    format_time(values->period_ns).text);
    return long_tail_check(&values->level, "level", "level_tail", error) &&
           long_tail_check(&values->handover, "handover_length", "handover_tail", error);
}
