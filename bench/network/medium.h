/*
 * What a network does to a packet. A medium gets each packet through `send`, and must hand every
 * one back through medium_deliver or medium_drop. It never reads a clock: it sets timers.
 * Outages, partitions, on_packet hooks and roughness (roughness.h) are the network's job.
 *
 * Its members are peers, and branches: media whose uplink it is. It treats both alike. A member
 * keeps its number for the whole run, even while it is away.
 */
#ifndef LAGBENCH_NETWORK_MEDIUM_H
#define LAGBENCH_NETWORK_MEDIUM_H

#include "bench/core/hook.h"
#include "bench/core/limits.h"
#include "bench/core/packet.h"
#include "bench/core/random.h"
#include "bench/core/settings.h"

struct medium;
struct network;

/* Takes a medium's own figures for the result's `media`. Names carry units: "airtime_share". */
struct figure_sink {
    void (*put)(struct figure_sink *sink, const char *name, double value);
};

/* A way across a medium, for one peer's packets. */
struct crossing {
    uint32_t from_end, to_end; /* members, or END_BRIDGE */
    uint32_t from_peer;
};

struct medium_kind {
    const char *name; /* also its Lua function */
    const char *summary;
    const struct setting_table *const *tables; /* ends with NULL */
    size_t state_size;                         /* of `medium->state`, which starts zeroed */
    bool radio;                                /* it counts air frames */
    bool router;                               /* those behind it have addresses of their own */

    /*
     * Called once it has members, and again after each change of settings and whenever a member
     * joins or leaves. `member_count` may have grown since, but never past `member_capacity`.
     * Refuses contradictory settings or too many members, and then leaves its state as it was.
     */
    bool (*configure)(struct medium *medium, int64_t now_ns, struct error *error);
    /* Takes the packet: member to member or group, member to bridge, bridge to member or group. */
    void (*send)(struct medium *medium, int64_t now_ns, struct packet *packet);

    /* The rest may be NULL. */
    /* Whether giving `newer` this text says in another way what `older` says: trace and rate. */
    bool (*replaces)(const struct setting *newer, const char *text, const struct setting *older);
    size_t (*backlog)(const struct medium *medium, uint32_t member); /* in its transmit queue */
    /* No packet crosses that way in less, until the next `configure`. */
    int64_t (*least_delay)(struct medium *medium, struct crossing crossing);
    void (*report)(struct medium *medium, int64_t end_ns, struct figure_sink *sink);
    /* Frees what the state points to, even if `configure` failed. Packets are the network's. */
    void (*release)(struct medium *medium);
};

/* In `member_peers`, a branch has a number above any peer's, and so the medium's general values. */
enum { FIRST_BRANCH = LIMIT_PEERS + 1 };

struct medium_member {
    struct medium *branch; /* NULL for a peer */
    bool away;             /* it has moved elsewhere: what is delivered to it is dropped */
};

/* What a medium did to the peers' packets. */
struct medium_tally {
    uint64_t crossings;
    double cause_ns[CAUSE_COUNT]; /* of those crossings */
    int64_t least_wire_ns;
    uint64_t fates[FATE_COUNT]; /* only the drops, once for each receiver */
};

struct medium {
    const struct medium_kind *kind;
    void *state;
    const char *name;
    struct settings *settings;
    struct event_queue *events;
    struct warnings *warnings;
    struct random random; /* named after the medium; branch it per member or pair */
    uint32_t member_count, member_capacity;
    uint32_t *member_peers; /* each member's peer number */
    struct medium_member *members;
    uint32_t peers_behind; /* on it or on its branches, at present */

    /* For the medium to keep up. */
    int64_t busy_ns; /* total time that a shared channel was in use; TIME_UNKNOWN until it says */
    uint64_t air_frames;
    uint32_t queued, most_queued;
    const struct filter *filter; /* if set, only packets that match meet its roughness */

    /* The network's own. */
    struct network *network;
    uint32_t index;
    uint32_t subnet;
    struct medium *uplink; /* NULL: the bridge */
    uint32_t uplink_member;
    uint32_t branch_count;
    uint32_t realm; /* of its members' addresses; a router's is its own number */
    struct medium_tally tally;
    struct packet_hook hook;
    struct roughness *roughness; /* NULL while it has none */
    int64_t outage_until_ns;
    int64_t sampled_busy_ns;
};

/* A stream that every medium which asks for this name gets alike. */
struct random medium_shared_random(const struct medium *medium, const char *name);

/* For the network and scenarios: the kind's `configure`, and its roughness. */
bool medium_configure(struct medium *medium, int64_t now_ns, struct error *error);
void medium_set_hook(struct medium *medium, struct packet_hook hook);

/*
 * Hands the packet to its `to_end` now. Uncharged time counts as CAUSE_WIRE. A packet for
 * END_GROUP reaches every listener. Never calls back into this medium.
 */
void medium_deliver(struct medium *medium, int64_t now_ns, struct packet *packet);
/* The same at `due_ns`, using the packet's timer. Equal times keep their order. */
void medium_deliver_at(struct medium *medium, int64_t due_ns, struct packet *packet);
/* Counts it as dropped for every receiver that it still had, and frees it. */
void medium_drop(struct medium *medium, int64_t now_ns, struct packet *packet, enum fate reason);
/* A second copy, counted as duplicated, for the medium to deliver or drop too. */
struct packet *medium_duplicate(struct medium *medium, int64_t now_ns, const struct packet *packet);

/* Consumes an END_GROUP packet: `each` takes a copy per listening member, and the bridge's. */
typedef void copy_callback(struct medium *medium, int64_t now_ns, struct packet *copy);
void medium_fan_out(struct medium *medium, int64_t now_ns, struct packet *packet,
                    copy_callback *each);
/* Consumes that bridge copy: one for each listener that is one step on, one for other media. */
void medium_fan_out_beyond(struct medium *medium, int64_t now_ns, struct packet *packet,
                           copy_callback *each);
/* Splits off the copy that an END_GROUP packet owes the bridge; NULL if it owes none. */
struct packet *medium_take_bridge_copy(struct medium *medium, struct packet *packet);

/* Counts one data frame on the air for a peer's packet, whether first try, retry or relay. */
void medium_count_air_frame(struct medium *medium, struct packet *packet);

/* Notes that packets joined (+) or left (-) its queues, for the report's queue depth. */
static inline void medium_count_queued(struct medium *medium, int change)
{
    medium->queued += (uint32_t)change;
    if (medium->queued > medium->most_queued)
        medium->most_queued = medium->queued;
}

#endif
