/*
 * What the receiver of one flow's TCP connections can read in order, told from their fates alone.
 * Starvation needs that verdict on each segment, lost or waiting, and from a window that opens in
 * mid-stream. stream_order.h instead follows bytes from their sending, and tells only of their
 * arrival.
 */
#ifndef LAGBENCH_PROBES_MEASURE_TCP_ORDER_H
#define LAGBENCH_PROBES_MEASURE_TCP_ORDER_H

#include "probes/measure/tcp_tracker.h"

enum { ORDER_CONNECTIONS = 16 };

/* Starts zeroed. It follows the latest connections. */
struct tcp_order {
    struct ordered_stream {
        uint32_t ports;
        struct tcp_tracker tracker;
    } * streams[ORDER_CONNECTIONS];
    size_t opened;
};

enum segment_use {
    USE_NONE,        /* the receiver has it all already */
    USE_LATER,       /* it waits behind a hole */
    USE_NOW,         /* it can be read */
    USE_BEFORE_HOLE, /* it can be read, but others still wait */
};

/* Whether a segment that did not arrive held anything that the receiver lacks. */
bool tcp_order_lacks(struct tcp_order *order, const struct ip_view *view,
                     const struct seen_segment *segment);
enum segment_use tcp_order_receive(struct tcp_order *order, const struct ip_view *view,
                                   const struct seen_segment *segment);
/* Takes NULL too. */
void tcp_order_free(struct tcp_order *order);

#endif
