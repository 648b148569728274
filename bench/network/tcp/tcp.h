/*
 * TCP as Linux behaves, with time as an argument: one host's stack, and its connections.
 * docs/tcp.md says what is modelled. No call blocks, and every time is the event queue's present.
 */
#ifndef LAGBENCH_NETWORK_TCP_TCP_H
#define LAGBENCH_NETWORK_TCP_TCP_H

#include "bench/core/events.h"
#include "bench/core/random.h"
#include "bench/network/tcp/segment.h"

struct tcp_stack;
struct tcp_connection;

/* What a program may set on a socket. Zero means Linux's default. */
struct tcp_options {
    bool no_delay; /* turns Nagle's algorithm off */
    bool cork;
    bool keepalive;
    uint32_t mtu;                         /* of the interface: 1500 */
    uint32_t most_mss;                    /* TCP_MAXSEG */
    uint32_t send_buffer, receive_buffer; /* in bytes; by default they grow with the traffic */
    uint32_t keepalive_probes, syn_retries;
    int64_t keepalive_idle_ns, keepalive_interval_ns, user_timeout_ns;
};

enum tcp_admission { SYN_REFUSED, SYN_IGNORED, SYN_ADMITTED };

struct tcp_stack_setup {
    struct event_queue *events;
    struct random random; /* for sequence numbers, and the phase of the timers' tick */
    void *context;

    /* Puts a segment on the network, usually through segment_build. Must not call the stack. */
    void (*send)(void *context, int64_t now_ns, const struct tcp_segment *segment);
    /*
     * Whether anybody listens at the source of `ends`, and with what options. Must not call the
     * stack. NULL refuses all.
     */
    enum tcp_admission (*admit)(void *context, const struct udp_ends *ends,
                                struct tcp_options *options);
    /*
     * A connection has been established or has failed, or has more bytes, more room or the end of
     * its stream. An admitted one first shows here, once established and with no owner, and must
     * then be closed some time. This may call anything but tcp_stack_free. It is called from
     * timers and the tcp_stack_ functions only, and never after tcp_close or tcp_abort.
     */
    void (*changed)(void *context, int64_t now_ns, struct tcp_connection *connection);
};

struct tcp_stack *tcp_stack_new(const struct tcp_stack_setup *setup);
/* Frees its connections too, and sends nothing. The event queue must still exist. */
void tcp_stack_free(struct tcp_stack *stack);
/* Takes a segment that is addressed to this host. It may hold anything. */
void tcp_stack_receive(struct tcp_stack *stack, int64_t now_ns, const struct tcp_segment *segment);
/* When its next timer is due; TIME_NEVER if none is set. */
int64_t tcp_stack_next_ns(const struct tcp_stack *stack);

/* The source of `ends` is this host. NULL if those ends are in use. */
struct tcp_connection *tcp_connect(struct tcp_stack *stack, int64_t now_ns,
                                   const struct udp_ends *ends, const struct tcp_options *options);

struct tcp_status {
    struct udp_ends ends; /* the source is this host */
    void *owner;
    bool established; /* the handshake was completed, whatever came after */
    bool ended;       /* the other side has shut down, so nothing follows the readable bytes */
    bool finished;    /* no more segments will be sent: it failed, or both sides are done */
    int error;        /* 0, ECONNREFUSED, ECONNRESET, EPIPE (a reset after the end) or ETIMEDOUT */
    size_t readable;
    size_t room;                    /* in the send buffer; 0 after a shutdown or failure */
    size_t send_buffer;             /* its size at present */
    size_t receive_buffer;          /* likewise */
    uint64_t written, acknowledged; /* bytes of the stream */
    size_t unsent;
    uint32_t mss, congestion_window; /* the window counts segments */
    int64_t round_trip_ns, variation_ns, timeout_ns;
    uint32_t retransmissions;
};

struct tcp_status tcp_status(const struct tcp_connection *connection);
void tcp_set_owner(struct tcp_connection *connection, void *owner);
/* The MTU and the greatest MSS count only before the handshake. */
void tcp_set_options(struct tcp_connection *connection, int64_t now_ns,
                     const struct tcp_options *options);
/* TCP_QUICKACK: leaves or enters the mode in which ACKs wait for an answer to ride on. */
void tcp_set_quick_ack(struct tcp_connection *connection, int64_t now_ns, bool quick);

/*
 * Takes all the bytes, even before the handshake is over. A caller that wants flow control keeps
 * within `room`. With `more`, a last partial segment waits for the next write, as with MSG_MORE.
 * After a shutdown or failure the bytes are dropped.
 */
void tcp_write(struct tcp_connection *connection, int64_t now_ns, const void *bytes, size_t size,
               bool more);
/* The `readable` bytes, in order. Valid until the next call on the stack or the connection. */
const uint8_t *tcp_peek(const struct tcp_connection *connection);
/* The program has read this many of them, which opens the window. */
void tcp_consume(struct tcp_connection *connection, int64_t now_ns, size_t size);
/* Sends a FIN after what has been written. */
void tcp_shutdown(struct tcp_connection *connection, int64_t now_ns);

/*
 * These give the connection back to the stack, which frees it in time. Closing delivers what was
 * written, unless bytes are unread: then it aborts, which sends a reset.
 */
void tcp_close(struct tcp_connection *connection, int64_t now_ns);
void tcp_abort(struct tcp_connection *connection, int64_t now_ns);

#endif
