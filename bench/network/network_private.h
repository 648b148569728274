/* What network.c (who is attached where) shares with the files that move and count packets. */
#ifndef LAGBENCH_NETWORK_NETWORK_PRIVATE_H
#define LAGBENCH_NETWORK_NETWORK_PRIVATE_H

#include "bench/core/hash_map.h"
#include "bench/network/ip_flow.h"
#include "bench/network/network.h"

enum { ON_BRIDGE = LIMIT_MEDIA }; /* as a packet's `medium` */

struct network_peer {
    struct interface interfaces[LIMIT_INTERFACES];
    uint32_t interface_count;
    uint8_t side;
    int64_t partitioned_until_ns;
    struct network *network;
    struct timer gap_end;
    uint32_t fragments_for; /* the receiver of its last first fragment: the rest have no ports */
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
    struct network_peer **nodes; /* by peer number; NULL where there is none */
    size_t node_capacity;
    uint32_t last_peer;
    uint32_t subnet_count;

    const char **names_in_series;
    struct medium **routers; /* by number, from 1 */
    uint32_t router_count;
    struct hash_map addresses; /* of routers and of those behind them */
    bool introduces, told_of_broadcasts;
    struct hash_map contacts, attempts; /* by pair */
    struct connection_resets *resets;   /* NULL until there is TCP */
    interface_watcher *watcher;
    void *watcher_context;

    struct network_faults *faults; /* NULL while there are none */
    bool steady;                   /* media pass packets on at once, and each takes `steady_ns` */
    int64_t steady_ns;

    uint64_t changes; /* counts those of settings, hooks and interfaces */
    uint64_t last_id;
    int64_t disturbed_until_ns;  /* the end of the last outage or partition: spares the checks */
    struct packet_queue arrived; /* for the receiver, which must not run inside a medium */
    struct timer arrival;
};

/* The end of `here` that leads to a member of `medium`; END_BRIDGE if that is not behind it. */
static inline uint32_t end_toward(const struct medium *here, const struct medium *medium,
                                  uint32_t member)
{
    for (; medium && medium != here; medium = medium->uplink)
        member = medium->uplink_member;
    return medium ? member : END_BRIDGE;
}

static inline struct medium *nearest_to_bridge(struct medium *medium)
{
    while (medium && medium->uplink)
        medium = medium->uplink;
    return medium;
}

static inline uint32_t outer_realm(const struct medium *router)
{
    return router->uplink ? router->uplink->realm : 0;
}

/* members.c */

/* Makes room for one more, while building. Returns its number. */
uint32_t members_add(struct medium *medium, uint32_t peer, struct medium *branch);

/* address_table.c */

/* Whom an address was given to. A peer that has left the realm does not hold it any more. */
struct address_holder {
    uint32_t peer, router; /* one of the two, or neither for an unknown address */
    uint32_t realm;
};

void address_table_add(struct network *network, struct address_holder holder);
struct address_holder address_table_find(const struct network *network, int version,
                                         const uint8_t *address);
/* Who stands for the peer in a realm that it is in or behind: itself, or a router. */
struct address_holder address_table_front(const struct network *network, uint32_t peer,
                                          uint32_t realm);
void address_of_holder(struct address_holder holder, int version, uint8_t *address);
/* Whether realm `inner` is `outer` or lies behind it. */
bool realm_is_within(const struct network *network, uint32_t inner, uint32_t outer);

static inline void packet_head_for(struct packet *packet, struct address_holder holder)
{
    packet->to_realm = (uint16_t)holder.realm;
    packet->to_router = (uint16_t)holder.router;
}

/* introductions.c */

/* Gives a packet between public addresses those that its sender would really use. */
void introductions_send(struct network *network, int64_t now_ns, struct packet *packet);
/* Learns from an arrival where its sender is, and gives it the public addresses back. */
void introductions_receive(struct network *network, int64_t now_ns, struct packet *packet);

/* reachability.c */

void reachability_note(struct network *network, const struct packet *packet, enum fate fate);

/* forwarding.c */

/* The end of the medium by which a packet for one receiver leaves it. */
uint32_t forward_next_end(const struct medium *medium, const struct packet *packet);
void forward_into(struct medium *medium, int64_t now_ns, struct packet *packet, uint32_t from_end,
                  uint32_t to_end);
/* The last step of that, after outages and hooks. */
void forward_to_model(struct medium *medium, int64_t now_ns, struct packet *packet);
void forward_across_bridge(struct network *network, int64_t now_ns, struct packet *packet);
/* Queues the packet in `arrived`; the `arrival` timer then calls forward_arrivals. */
void forward_to_driver(struct network *network, int64_t now_ns, struct packet *packet);
void forward_arrivals(void *network, int64_t now_ns);
/* Drops a packet whose one receiver is now known, if that receiver is cut off; true if it did. */
bool forward_drop_if_cut_off(struct network *network, int64_t now_ns, struct packet *packet,
                             const struct interface *to);

/* broadcast.c */

/* The next peer after `peer` that a broadcast still stands for; 0 when there is no more. */
uint32_t broadcast_next_listener(const struct network *network, const struct packet *packet,
                                 uint32_t peer);
/* Sets the ends of a broadcast that enters its `medium` from the member `from_end`. */
void broadcast_enter(const struct medium *medium, struct packet *packet);
/* Consumes a broadcast on the bridge: a copy for each listener there, and for each other medium. */
void broadcast_flood(struct network *network, int64_t now_ns, struct packet *packet);

/* accounting.c */

void account_sent(struct network *network, int64_t now_ns, const struct packet *packet);
void account_fate(struct network *network, int64_t now_ns, struct packet *packet, enum fate fate);
/* Puts the delay since the last medium down to this one, which the packet has crossed. */
void account_crossing(struct medium *medium, struct packet *packet);
/* Counts it as dropped for the peer that it was meant for, and as sent now to another. */
void account_misdirected(struct network *network, int64_t now_ns, struct packet *packet,
                         uint32_t peer);
/* Also frees the packet. */
void account_drop(struct network *network, int64_t now_ns, struct packet *packet, enum fate reason);

/* faults.c */

void faults_note_sent(struct network_faults *faults, const struct packet_record *record);
/* For a packet that is about to arrive. True if it was dropped or held, and so does not yet. */
bool faults_take(struct network *network, int64_t now_ns, struct packet *packet);
int64_t faults_least_steady_delay(const struct network *network);
void faults_free(struct network_faults *faults);

/* hook_verdict.c */

/* Takes the packet in place of the medium's `send`. */
void hook_apply(struct medium *medium, int64_t now_ns, struct packet *packet);

#endif
