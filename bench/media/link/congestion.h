/* Telling a sender to slow down: CoDel's verdict (RFC 8289), and ECN's mark (RFC 3168). */
#ifndef LAGBENCH_MEDIA_LINK_CONGESTION_H
#define LAGBENCH_MEDIA_LINK_CONGESTION_H

#include "bench/core/packet.h"
#include "bench/media/link/settings.h"

/* Starts zeroed. */
struct codel {
    bool dropping;
    int64_t
        standing_at_ns; /* when the wait will have been too long for an interval; 0 if it is not */
    int64_t next_drop_ns;
    uint32_t count, count_at_start;
};

/* Asked of each packet as it leaves the queue. `backlog_bytes` is what stays behind. */
bool codel_drops(struct codel *codel, const struct queue_rules *rules, int64_t now_ns,
                 int64_t waited_ns, size_t backlog_bytes);

/* False if the packet is not ECN-capable. */
bool ecn_mark(struct packet *packet);

#endif
