/* A packet in flight: an Ethernet frame, where it is going, and what has delayed it so far. */
#ifndef LAGBENCH_CORE_PACKET_H
#define LAGBENCH_CORE_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bench/core/events.h"
#include "bench/core/record.h"

/* The ends of a hop are a medium's members, numbered from 0, or one of these. */
#define END_BRIDGE UINT32_MAX      /* everything beyond this medium: its uplink's side */
#define END_GROUP (UINT32_MAX - 1) /* a broadcast, not yet copied for each listener */

/* Which medium added most of each cause of a packet's delay. */
struct delay_shares {
    int64_t settled_ns[CAUSE_COUNT]; /* what has been put down to the media behind it */
    float weights[CAUSE_COUNT];      /* of the medium that leads */
    uint16_t medium[CAUSE_COUNT];    /* from 1 */
};

struct packet {
    /* For whichever medium holds the packet. */
    struct packet *next;
    struct timer timer;
    void *holder;
    int64_t scratch[3];

    /* Set by the network on entry to each medium. */
    uint32_t from_end; /* a member or END_BRIDGE */
    uint32_t to_end;   /* a member, END_BRIDGE or END_GROUP */
    uint32_t medium;
    bool
        wired_served; /* a broadcast whose listeners straight on the bridge have their own copies */
    bool beyond_too;  /* an END_GROUP packet that still owes the bridge a copy */

    bool broadcast;
    bool duplicate;
    bool corrupted; /* set it after flipping a bit: simulated hosts then discard the packet */
    bool forged;    /* see resets.h */
    uint8_t subnet;
    uint8_t size_class;
    bool in_use;
    bool ipv6;
    uint16_t to_realm;  /* of the address that it is heading for */
    uint16_t to_router; /* the router whose outer address that is; 0 if it is a peer's */
    uint16_t own_port;  /* its sender's, before any router, for peers that are introduced */
    uint32_t from_peer;
    uint32_t to_peer; /* whom it is counted for; PEER_ALL until a broadcast is copied for one */
    uint32_t air_frames;
    uint32_t listed_at; /* the pool's own */
    struct tic_span tics;
    uint64_t id;
    int64_t sent_ns;
    int64_t charged_until_ns;
    int64_t cause_ns[CAUSE_COUNT];
    uint32_t payload_size;
    uint32_t size;              /* of the frame, Ethernet header included */
    struct delay_shares shares; /* kept up only where media are in series */
    uint8_t frame[];
};

/* Puts the time since the last charge, up to `until_ns` (which may lie ahead), down to `cause`. */
static inline void packet_charge(struct packet *packet, int64_t until_ns, enum cause cause)
{
    if (until_ns > packet->charged_until_ns) {
        packet->cause_ns[cause] += until_ns - packet->charged_until_ns;
        packet->charged_until_ns = until_ns;
    }
}

/* First in, first out, through the packets' own links. Starts zeroed. */
struct packet_queue {
    struct packet *head, *tail;
    size_t count;
    size_t bytes;
};

static inline void packet_queue_push(struct packet_queue *queue, struct packet *packet)
{
    packet->next = NULL;
    if (queue->head)
        queue->tail->next = packet;
    else
        queue->head = packet;
    queue->tail = packet;
    queue->count++;
    queue->bytes += packet->size;
}

/* NULL when empty. */
static inline struct packet *packet_queue_pop(struct packet_queue *queue)
{
    struct packet *packet = queue->head;
    if (packet) {
        queue->head = packet->next;
        queue->count--;
        queue->bytes -= packet->size;
    }
    return packet;
}

/* Owns every packet, and reuses them: nothing is allocated in steady state. */
struct packet_pool;

struct packet_pool *packet_pool_new(void);
void packet_pool_free(struct packet_pool *pool);
/* True once packets take up LIMIT_PACKET_MEMORY_MIB: admit no new ones. */
bool packet_pool_full(const struct packet_pool *pool);
void packet_pool_each(struct packet_pool *pool, void (*visit)(void *context, struct packet *packet),
                      void *context);
/* On an empty pool: has it keep a list of the packets in use, which takes a little time. */
void packet_pool_start_listing(struct packet_pool *pool);
/* That list, in no order. Valid until the next packet is made or freed. */
struct packet *const *packet_pool_listed(const struct packet_pool *pool, size_t *count);

/* Zeroed but for `shares` and the frame's bytes. */
struct packet *packet_new(struct packet_pool *pool, size_t size);
/* A copy in no queue, with room for `size` bytes of frame. */
struct packet *packet_copy(struct packet_pool *pool, const struct packet *packet, size_t size);
void packet_free(struct packet_pool *pool, struct packet *packet);

#endif
