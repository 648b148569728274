/*
 * A process that sends batches, in order, for an emulator that has fallen behind. Sending runs
 * the receiver's whole network stack, which costs about as much as the emulator's own work.
 */
#ifndef LAGBENCH_DRIVERS_NAMESPACES_SEND_HELPER_H
#define LAGBENCH_DRIVERS_NAMESPACES_SEND_HELPER_H

#include "bench/drivers/namespaces/send_batch.h"

struct send_helper;

/* It sends through `fd`. NULL if it cannot be started. */
struct send_helper *send_helper_start(int fd);
/* It may be NULL. */
void send_helper_stop(struct send_helper *helper);

/* The batch to fill next, in memory that it shares. NULL until one is taken back. */
struct send_batch *send_helper_next(struct send_helper *helper);
/* Has it send that batch. */
void send_helper_give(struct send_helper *helper);
/* Waits until the oldest batch that was given has been sent. NULL if it has none. */
struct send_batch *send_helper_take_back(struct send_helper *helper);

#endif
