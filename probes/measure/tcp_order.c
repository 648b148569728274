#include "probes/measure/tcp_order.h"

#include <stdlib.h>

#include "bench/core/memory.h"

static struct tcp_tracker *tracker_of(struct tcp_order *order, const struct ip_view *view)
{
    uint32_t ports = (uint32_t)view->source_port << 16 | view->target_port;
    for (size_t i = 0; i < ORDER_CONNECTIONS && i < order->opened; i++)
        if (order->streams[i]->ports == ports)
            return &order->streams[i]->tracker;
    size_t place = order->opened++ % ORDER_CONNECTIONS;
    if (!order->streams[place])
        order->streams[place] = allocate(1, sizeof(struct ordered_stream));
    struct ordered_stream *stream = order->streams[place];
    tcp_tracker_release(&stream->tracker);
    *stream = (struct ordered_stream){ .ports = ports };
    return &stream->tracker;
}

static uint32_t first_missing(const struct tcp_tracker *tracker)
{
    return tracker->origin + (uint32_t)tracker->in_order;
}

static bool opens_anew(const struct tcp_tracker *tracker, const struct seen_segment *segment)
{
    return !tracker->started || (segment->syn && segment->sequence != tracker->origin);
}

bool tcp_order_lacks(struct tcp_order *order, const struct ip_view *view,
                     const struct seen_segment *segment)
{
    const struct tcp_tracker *tracker = tracker_of(order, view);
    uint32_t end = segment->sequence + segment->size + segment->syn;
    return opens_anew(tracker, segment) || (int32_t)(end - first_missing(tracker)) > 0;
}

enum segment_use tcp_order_receive(struct tcp_order *order, const struct ip_view *view,
                                   const struct seen_segment *segment)
{
    if (!tcp_order_lacks(order, view, segment))
        return USE_NONE;
    struct tcp_tracker *tracker = tracker_of(order, view);
    int64_t before = opens_anew(tracker, segment) ? 0 : tracker->in_order;
    tcp_tracker_take(tracker, 0, segment);
    /* So that it keeps no list of what awaits an acknowledgement. */
    tcp_tracker_acknowledge(
        tracker, 0,
        &(struct seen_segment){ .acknowledged = first_missing(tracker), .acknowledges = true });
    if (tracker->in_order == before)
        return USE_LATER;
    return tracker->in_order < tracker->highest ? USE_BEFORE_HOLE : USE_NOW;
}

void tcp_order_free(struct tcp_order *order)
{
    for (size_t i = 0; order && i < ORDER_CONNECTIONS && order->streams[i]; i++) {
        tcp_tracker_release(&order->streams[i]->tracker);
        free(order->streams[i]);
    }
    free(order);
}
