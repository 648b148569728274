/* The TCP of a peer without a namespace: its sockets' calls into frames, and frames into news. */
#ifndef LAGBENCH_DRIVERS_PRELOADED_HOST_TCP_LAYER_H
#define LAGBENCH_DRIVERS_PRELOADED_HOST_TCP_LAYER_H

#include "bench/drivers/preloaded/host/ip_layer.h"

struct tcp_layer_setup {
    const struct peer_state *state;
    struct event_queue *events;
    struct random random;
    void *context;
    frame_taker *send;
    /* Takes a stream_status and bytes, for pipes_deliver. */
    void (*tell)(void *context, const void *news, size_t size);
};

struct tcp_layer *tcp_layer_new(const struct tcp_layer_setup *setup);
void tcp_layer_free(struct tcp_layer *layer);
/* When it next acts of its own accord; TIME_NEVER if it only waits. */
int64_t tcp_layer_next_ns(const struct tcp_layer *layer);

/* These act at the event queue's present. This takes an ENTRY_STREAM_CALL or ENTRY_STREAM_WRITE. */
void tcp_layer_take(struct tcp_layer *layer, const struct journal_entry *entry);
/* False unless the frame is a sound TCP segment. */
bool tcp_layer_receive(struct tcp_layer *layer, const uint8_t *frame, size_t size);

#endif
