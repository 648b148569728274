/* What network.c (who is attached where) shares with forwarding.c (moving packets). */
#ifndef LAGBENCH_MEDIA_NETWORK_PRIVATE_H
#define LAGBENCH_MEDIA_NETWORK_PRIVATE_H

#include "bench/core/limits.h"
#include "bench/media/network.h"

struct node {
    struct interface interfaces[LIMIT_INTERFACES];
    uint32_t interface_count;
    uint8_t side;
    int64_t partitioned_until_ns;
};

struct network {
    struct event_queue *events;
    uint64_t seed;
    struct warnings *warnings;
    struct packet_pool *pool;
    struct network_observer observer;
    network_receiver *receiver;
    void *receiver_context;

    struct medium **media;
    size_t medium_count, medium_capacity;
    struct node **nodes; /* by peer number; NULL where there is none */
    size_t node_capacity;
    uint32_t last_peer;
    uint32_t subnet_count;

    uint64_t last_id;
    int64_t disturbed_until_ns;  /* the end of the last outage or partition: spares the checks */
    struct packet_queue arrived; /* for the receiver, which must not run inside a medium */
    struct timer arrival;
};

void forward_arrivals(void *network, int64_t now_ns);

#endif
