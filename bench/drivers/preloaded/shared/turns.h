/*
 * Whose turn it is. A task that must wait chooses the next one itself and wakes it, so a hand-off
 * costs one context switch; the driver is woken only when the network has something to do.
 *
 * In virtual time the peer that is due first goes next, and its tasks go round robin. It keeps the
 * turn until it sends, or until something could reach it: a packet that is under way, or one that
 * another peer has yet to send. So it sees what it would if all ran in the order of (time, peer).
 */
#ifndef LAGBENCH_DRIVERS_PRELOADED_SHARED_TURNS_H
#define LAGBENCH_DRIVERS_PRELOADED_SHARED_TURNS_H

#include "bench/drivers/preloaded/shared/shared_state.h"

/* Real clock: how long a busy peer runs before it lets packets in. */
#define TURN_SLICE_NS (500 * NS_PER_US)

/* With no task, the turn is the driver's. */
struct task_turn {
    struct peer_state *state;
    struct task *task;
};

/* Who follows a task of `state`, with the clock moved on to when that is due. */
struct task_turn turn_after(struct shared_state *shared, struct peer_state *state);
/* Virtual time: who follows the driver. */
struct task_turn turn_earliest(struct shared_state *shared);
/* Real clock: starts a slice at `at_ns`. */
struct task_turn turn_at(struct shared_state *shared, struct peer_state *state, int64_t at_ns);
/* Ends the turn of `from`, which is NULL for the driver. The caller may touch nothing after it. */
void turn_give(struct shared_state *shared, struct peer_state *from, struct task_turn turn);

void driver_wake(struct shared_state *shared);
/* The peer that is due first. */
struct peer_state *turn_first_due(struct shared_state *shared);
/* Leaves `limit_ns` as the only limit, for peers that the network no longer reaches. */
void turn_expect_nothing(struct shared_state *shared);
/* Publishes when the peer, which is not running, is due. */
void turn_announce(struct shared_state *shared, struct peer_state *state);

#endif
