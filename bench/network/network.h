/*
 * Media joined by an ideal bridge, with the peers' interfaces on them. Each medium leads to the
 * bridge directly or through its uplink, so they form a tree. Routers divide it into realms.
 */
#ifndef LAGBENCH_NETWORK_NETWORK_H
#define LAGBENCH_NETWORK_NETWORK_H

#include "bench/network/medium.h"

/* One interface of a peer. Its MAC is address_mac(peer, subnet). */
struct interface {
    uint32_t peer;
    uint32_t index;        /* 0 is eth0 */
    uint32_t subnet;       /* 0 for eth0, otherwise its medium's */
    unsigned subnets;      /* a bit per subnet in which it has an address */
    struct medium *medium; /* NULL: straight on the bridge */
    uint32_t member;
    uint32_t realm; /* its addresses in subnet 0 are address_in_realm(peer, realm) */
    bool deaf;      /* to broadcasts */
    bool down;      /* between two networks */
    int64_t outage_until_ns;

    /* A broadcast keeps the listeners that it set out with, wherever they have moved since. */
    uint64_t first_packet_id;
    struct interface *earlier; /* where it was for packets before that one */
};

/* Where the network's records go. Any callback may be NULL. */
struct network_observer {
    /* Once per receiver. `first` marks one record of each datagram that a peer sent. */
    void (*sent)(void *context, const struct packet_record *record, bool first);
    void (*fate)(void *context, const struct packet_record *record);
    /* Once per data frame on a radio, however many listen; its packet was sent at `sent_ns`. */
    void (*aired)(void *context, int64_t sent_ns);
    void *context;
};

/* The driver's end. It runs from the event queue, may send, and must not keep the packet. */
typedef void network_receiver(void *context, int64_t now_ns, const struct interface *to,
                              const struct packet *packet);

struct network *network_new(struct event_queue *events, uint64_t seed, struct warnings *warnings);
void network_free(struct network *network);

/*
 * Building: add media, set their `uplink` (with no loop), attach peers in ascending order, call
 * network_connect, and then the `configure` of each medium that has members.
 */
struct medium *network_add_medium(struct network *network, const struct medium_kind *kind,
                                  const char *name, struct settings *settings);
/* Gives the medium a subnet of its own, for use as a second interface. False if none is left. */
bool network_give_subnet(struct network *network, struct medium *medium);
/* Adds the peer's next interface. A NULL medium is the bridge, which may be joined at any time. */
struct interface *network_attach(struct network *network, uint32_t peer, struct medium *medium);
void network_connect(struct network *network);

void network_observe(struct network *network, struct network_observer observer);
void network_receive_with(struct network *network, network_receiver *receiver, void *context);

/* Ends with NULL. NULL itself unless some medium has an uplink. */
const char *const *network_names_in_series(const struct network *network);
/* NULL past the last, or if there is no such peer. */
struct medium *network_medium(const struct network *network, size_t index);
struct interface *network_interface(const struct network *network, uint32_t peer, uint32_t index);
/* The peer's interface with an address in that subnet; NULL if it has none. */
struct interface *network_interface_in(const struct network *network, uint32_t peer,
                                       uint32_t subnet);
/* The peer's interface on that medium; NULL if it is no member. */
struct interface *network_interface_on(const struct medium *medium, uint32_t peer);
/* Whether the peer is on that medium or on one of its branches. */
bool network_is_behind(const struct medium *medium, uint32_t peer);
/* Whether some peer is not. */
bool network_has_others(const struct medium *medium);
/* The subnet by which `from` best reaches `to`: that of a medium they share, otherwise 0. */
uint32_t network_route(const struct network *network, uint32_t from, uint32_t to);

/*
 * Sends a copy of a frame to whoever has its address. `now_ns` is the queue's present. False
 * if it was ignored: housekeeping, not IP, for no other peer, or of a connection that was reset.
 */
bool network_send(struct network *network, int64_t now_ns, const struct interface *from,
                  const uint8_t *frame, size_t size, struct tic_span tics);
/* Sends an IPv4 datagram from one peer's `port` to the same port of another, or of PEER_ALL. */
void network_send_datagram(struct network *network, int64_t now_ns, uint32_t from, uint32_t to,
                           uint16_t port, const uint8_t *payload, size_t size,
                           struct tic_span tics);
size_t network_backlog(const struct network *network, uint32_t peer);

/* Drops what enters the medium until then; with a peer, only what that member sends or is sent. */
void network_outage(struct medium *medium, uint32_t peer, int64_t until_ns);
/* Drops packets between different sides until then. `sides` is by peer number; 0 leaves it be. */
void network_partition(struct network *network, const uint8_t *sides, size_t count,
                       int64_t until_ns);

/*
 * Takes the peer's eth0 to another medium, and to another address if that is in another realm. For
 * `gap_ns` it is on neither. A refused move changes nothing.
 */
bool network_move(struct network *network, int64_t now_ns, uint32_t peer, struct medium *medium,
                  int64_t gap_ns, struct error *error);
/* For drivers that give programs their addresses: told when an eth0 has moved, or its gap ends. */
typedef void interface_watcher(void *context, int64_t now_ns, const struct interface *interface);
void network_watch_interfaces(struct network *network, interface_watcher *watcher, void *context);

/*
 * For peers that know each other only by number, as reference peers do. They go on using their
 * public addresses, and the network does for them what a rendezvous server and hole punching would.
 */
void network_introduce_peers(struct network *network);
/* The realm of the addresses that the peer's own machine is to have. */
uint32_t network_machine_realm(const struct network *network, uint32_t peer);
/* Whether that machine is to have none, between two networks. */
bool network_machine_is_down(const struct network *network, uint32_t peer);
/* The IPv4 address that `to`'s name has for `from`: its own, or that of the router before it. */
void network_name_address(const struct network *network, uint32_t from, uint32_t to,
                          uint8_t address[4]);
/* Whether the frame is for an address that a peer or a router has, or had. */
bool network_knows_target(const struct network *network, const uint8_t *frame, size_t size);
/* Router R is the way out of realm R. NULL past the last. */
struct medium *network_router(const struct network *network, uint32_t number);

/* Ends the run: records every packet still held as in flight. */
void network_finish(struct network *network, int64_t now_ns);

#endif
