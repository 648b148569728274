/* What a stall can be blamed on: a part of a packet's delay, a reason to drop one, or a peer. */
#ifndef LAGBENCH_PROBES_MEASURE_CAUSE_NAMES_H
#define LAGBENCH_PROBES_MEASURE_CAUSE_NAMES_H

#include "bench/core/record.h"

/* Numbered after enum cause, which comes first. */
enum {
    BLAME_FIRST_DROP = CAUSE_COUNT,
    BLAME_CORRUPTION = BLAME_FIRST_DROP + FATE_COUNT - FATE_FIRST_DROP,
    BLAME_RESET,
    BLAME_TIME_STEP,   /* lagbench's own: the receiver had run ahead */
    BLAME_SLOW_PEER,   /* its processor or clock, not the network */
    BLAME_PACING,      /* the sender sends less often than once a tic */
    BLAME_ABSENT_PEER, /* the scenario had killed or suspended it, or it had yet to join */
    BLAME_UNKNOWN,
    BLAME_COUNT
};

struct blame {
    double shares[BLAME_COUNT]; /* they add up to 1 */
    /* The greatest, and the packet that it befell. `from` is 0 if that is not known. */
    unsigned cause;
    uint32_t from, to;
};

/* A forged reset loses whatever its connection held. */
static inline bool is_loss(const struct packet_record *record)
{
    return record->fate >= FATE_FIRST_DROP || record->corrupted || record->forged;
}

/* For such a packet. */
static inline unsigned blame_of_loss(const struct packet_record *record)
{
    if (record->forged)
        return BLAME_RESET;
    return record->fate < FATE_FIRST_DROP
               ? BLAME_CORRUPTION
               : BLAME_FIRST_DROP + (unsigned)(record->fate - FATE_FIRST_DROP);
}

/* Its key in `stall_causes`. Waiting in a queue and overflowing it share one, as do a script's. */
const char *blame_name(unsigned blame);
/* What happened to the packet: "waited for the DTIM beacon". */
const char *blame_event(unsigned blame);
/* For a key of `stall_causes`, `dropped` or `delay_causes_ms`: "waiting for a beacon". */
const char *blame_summary(const char *name);

#endif
