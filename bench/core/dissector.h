/* Reads a real game's tics off the wire. */
#ifndef LAGBENCH_CORE_DISSECTOR_H
#define LAGBENCH_CORE_DISSECTOR_H

#include "bench/core/error.h"
#include "bench/core/frame.h"
#include "bench/core/record.h"

/* What one datagram says. Starts zeroed, which means nothing. */
struct dissection {
    struct tic_span tics;
    bool sampled; /* they are the sender's own commands, and a new one has only just been sampled */
    bool left;    /* the sender leaves the game, so nobody waits for it any longer */
    bool latest;  /* its tics do not wait for earlier ones, as a snapshot does not */
    bool recognised; /* it is of the dissector's protocol, with or without tics */
    /* The flow has been refused too often to be tried again. A caller that keeps flows may start
     * the flow's later dissections with this set, which saves looking it up. */
    bool given_up;
    bool numbered;
    uint32_t sequence; /* if numbered: its place in its flow, so that a gap is a loss */
};

struct dissector {
    const char *name;
    double rate_hz;     /* the game's tic rate; 0 if it does not say */
    int64_t warm_up_ns; /* a player's tics are not measured until this long after its first */
    bool lockstep;      /* a tic runs only once every sender's commands up to it have come */
    bool sender_plays;  /* a peer runs the tics that it sends */
    bool reads_streams;

    /* Takes each datagram, and each TCP segment if it reads streams, as it is sent. False if the
     * dissector itself failed. */
    bool (*dissect)(struct dissector *dissector, const struct ip_view *datagram,
                    struct dissection *found, struct error *error);
    void (*destroy)(struct dissector *dissector);
};

#endif
