#include "bench/media/bridged_lan/settings.h"

#define FIELD(name) offsetof(struct lan_settings, name)

static const struct setting declared[] = {
    { "segments", SETTING_COUNT, FIELD(segments), "4", "1", "64", NULL, 0,
      "Ethernet segments, each joined to the backbone by a trunk" },
    { "segment", SETTING_COUNT, FIELD(segment), "1", "1", "64", NULL, SETTING_PER_PEER,
      "The segment that a member is on" },
    { "rate", SETTING_RATE, FIELD(rate_bps), "10Mbit", "1kbit", NULL, NULL, 0,
      "Bandwidth of each segment, shared by all on it" },
    { "trunk_rate", SETTING_RATE, FIELD(trunk_bps), "128kbit", "1kbit", "100Mbit", NULL, 0,
      "Bandwidth of each trunk, in each direction" },
    { "trunk_delay", SETTING_TIME, FIELD(trunk_delay_ns), "1ms", NULL, "1h", NULL, 0,
      "One-way delay along a trunk" },
    { "buffer", SETTING_BYTES, FIELD(buffer_bytes), "32kB", "1514", "100MB", NULL, 0,
      "Bytes that may wait for a trunk or a segment" },
    { "bystander_load", SETTING_SHARE, FIELD(bystander_load), "40%", NULL, NULL, NULL, 0,
      "Share of each trunk that other people's traffic would use; results show how it fares" },
    { "bystander_size", SETTING_BYTES, FIELD(bystander_bytes), "500", "64", "1514", NULL, 0,
      "Size of the bystanders' frames, which come at random times" },
};

const struct setting_table lan_table = SETTING_TABLE(declared, struct lan_settings);
