/*
 * A run's peers, journals and datagrams, whichever clock plays it. The peers' time starts with the
 * server; the scenario's starts `origin_ns` later, once the server has bound a port or sent
 * anything.
 */
#ifndef LAGBENCH_DRIVERS_PRELOADED_HOST_HOSTED_RUN_H
#define LAGBENCH_DRIVERS_PRELOADED_HOST_HOSTED_RUN_H

#include "bench/drivers/preloaded/host/entry_queue.h"
#include "bench/drivers/preloaded/host/host.h"
#include "bench/drivers/preloaded/host/ip_layer.h"
#include "bench/drivers/preloaded/host/recording.h"
#include "bench/drivers/preloaded/host/run.h"
#include "bench/drivers/preloaded/host/tcp_layer.h"
#include "bench/programs/start_order.h"
#include "probes/measure/histogram.h"

struct hosted_peer {
    struct hosted_run *run;
    uint32_t number;
    uint32_t life;               /* 1, and one more with each restart */
    bool started;                /* and not killed since */
    struct entry_queue sends;    /* that the network has yet to see */
    struct entry_queue arrivals; /* that wait for the peer's turn to end */
    struct entry_queue reports;  /* that the recorder has yet to see */
    struct ip_layer ip;
    bool hears_errors; /* it has sent from a socket that would notice an ICMP error */
    int64_t errors_spent_ns[2]
                           [256]; /* ICMP's rate limit: for IPv4 and IPv6, by a host's last byte */
    struct tcp_layer *tcp;
};

struct hosted_run {
    struct experiment *experiment;
    const struct peer_plan *plan;
    const struct preload_options *options;
    struct host host;
    struct peer_group *group;
    struct recording *recording;
    struct hosted_peer *peers; /* by peer, from 0 */
    struct text datagram;
    bool has_moves; /* some peer has moved */
    int64_t origin_ns;
    struct start_order starts;
    bool ended;
    uint64_t overflows;        /* of `arrivals` */
    struct histogram lateness; /* of packets for peers that had run ahead */
};

/* The first three members are set. Close it either way. */
bool hosted_run_open(struct hosted_run *run, struct error *error);
void hosted_run_close(struct hosted_run *run);

extern const struct start_hooks hosted_start_hooks;
/* For each interface, a bit for each subnet in which it has an address. */
void hosted_run_find_subnets(const struct hosted_run *run, uint32_t peer,
                             unsigned subnets[LIMIT_INTERFACES]);

/* These take the peers' time. This is `at_ns`, or the peer's present if it has run past that. */
int64_t hosted_run_not_before(const struct hosted_run *run, uint32_t peer, int64_t at_ns);
/* This delivers the entry, at once or when the peer's turn ends. */
void hosted_run_tell(struct hosted_run *run, uint32_t peer, struct journal_entry entry,
                     const void *bytes);
void hosted_run_readdress(struct hosted_run *run, uint32_t peer, int64_t at_ns);
void hosted_run_start(struct hosted_run *run, int64_t at_ns);
void hosted_run_start_scenario(struct hosted_run *run, int64_t at_ns);

/* Gives the network one of a peer's `sends`, at the event queue's present. */
void hosted_run_send(struct hosted_run *run, uint32_t peer, const struct journal_entry *send);
/* Adds to the `sends` a call for each TCP socket that the peer has closed. */
void hosted_run_note_closed(struct hosted_run *run, uint32_t peer);
/* Records what the peer has reported, at the event queue's present. */
void hosted_run_report(struct hosted_run *run, uint32_t peer);
/* A network_receiver. */
void hosted_run_receive(void *run, int64_t now_ns, const struct interface *to,
                        const struct packet *packet);
/* Delivers the `arrivals` of a peer that is not running. */
void hosted_run_deliver_waiting(struct hosted_run *run, uint32_t peer);

/* Adds to the peer's `arrivals`, and delivers them unless the peer may be running. */
void hosted_peer_deliver(struct hosted_peer *hosted, enum entry_kind kind, const void *bytes,
                         size_t size);
/* A frame_taker for a hosted_peer. */
void hosted_peer_send_frame(void *context, uint32_t interface, const uint8_t *frame, size_t size);

/* Stops the peers and concludes the experiment, unless a peer was refused or the script failed. */
bool hosted_run_conclude(struct hosted_run *run, struct error *error);

/* The two clocks. Each plays an open run and concludes it. */
bool play_in_virtual_time(struct hosted_run *run, struct error *error);
bool play_on_real_clock(struct hosted_run *run, struct error *error);

#endif
