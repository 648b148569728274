/* Tells a flow's new datagrams from copies: the two hops of a relay, and duplicates. */
#ifndef LAGBENCH_PROBES_ANALYZE_CAPTURES_COPIES_H
#define LAGBENCH_PROBES_ANALYZE_CAPTURES_COPIES_H

#include "bench/core/frame.h"
#include "probes/analyze/captures/wifi_frame.h"

enum { RECENT_DATAGRAMS = 32 };

/* Starts zeroed. */
struct copies {
    size_t count;
    uint16_t first_id;
    bool ids_vary; /* otherwise two keep-alives look just like a duplicate */
    bool relayed;
    uint32_t identities[RECENT_DATAGRAMS]; /* content and IP identification together */
    struct recent_datagram {
        int64_t at_ns;
        bool going_up; /* heard on its way to the access point, and not yet from it */
        bool arrived;
    } recent[RECENT_DATAGRAMS];
};

struct reception {
    enum { RECEPTION_ARRIVAL, RECEPTION_DUPLICATE, RECEPTION_OTHER_HOP } kind;
    uint32_t content; /* a hash of the payload */
    int64_t relay_ns; /* since its first hop; TIME_UNKNOWN unless this is its second */
};

/* `ip` is where the datagram's IP header starts. */
struct reception copies_judge(struct copies *copies, int64_t at_ns, const uint8_t *ip,
                              const struct ip_view *datagram, enum wifi_hop hop);

#endif
