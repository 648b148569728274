/* A scenario's rule for each packet that enters a medium. */
#ifndef LAGBENCH_CORE_HOOK_H
#define LAGBENCH_CORE_HOOK_H

#include "bench/core/packet.h"

/* Starts zeroed, which leaves the packet alone. */
struct verdict {
    bool drop;
    int64_t delay_ns;
    uint32_t duplicates;
    const uint8_t *payload; /* replaces the packet's; valid until the hook's next call */
    size_t payload_size;
};

struct packet_hook {
    void (*judge)(void *context, int64_t now_ns, const struct packet *packet,
                  struct verdict *verdict);
    void *context;
};

#endif
