/* A key for one direction between two addresses and ports, for a hash map. */
#ifndef LAGBENCH_CORE_FLOW_KEY_H
#define LAGBENCH_CORE_FLOW_KEY_H

#include <string.h>

#include "bench/core/frame.h"
#include "bench/core/hash_map.h"

static inline uint64_t flow_key(const struct ip_view *view)
{
    uint64_t ports = (uint64_t)view->source_port << 16 | view->target_port, addresses;
    /* The two addresses lie side by side. */
    if (view->version != 4)
        return hash_bytes(ports, view->source, 32);
    memcpy(&addresses, view->source, sizeof addresses);
    return random_mix(addresses) ^ ports;
}

#endif
