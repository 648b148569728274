/* What `bridged_lan` can be told. */
#ifndef LAGBENCH_MEDIA_BRIDGED_LAN_SETTINGS_H
#define LAGBENCH_MEDIA_BRIDGED_LAN_SETTINGS_H

#include "bench/core/settings.h"

enum { MOST_SEGMENTS = 64 };

struct lan_settings {
    int64_t segments, segment;
    int64_t rate_bps, trunk_bps, trunk_delay_ns, buffer_bytes;
    double bystander_load;
    int64_t bystander_bytes;
};

extern const struct setting_table lan_table;

#endif
