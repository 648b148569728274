/* The one event queue. Timers fire in time order, ties in the order they were set. */
#ifndef LAGBENCH_CORE_EVENTS_H
#define LAGBENCH_CORE_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bench/core/time.h"

typedef void timer_callback(void *context, int64_t now_ns);

/* Lives in its owner, and must not move while set. Start it as { .fire = f, .context = c }. */
struct timer {
    timer_callback *fire;
    void *context;
    int64_t due_ns;
    size_t slot; /* 0 while not set */
};

struct event_queue;

struct event_queue *events_new(void);
/* Does not touch timers that are still set, so their owners may be freed first. */
void events_free(struct event_queue *events);

/* Sets or moves a timer. A time in the past means the present; TIME_NEVER cancels. */
void timer_set(struct event_queue *events, struct timer *timer, int64_t due_ns);
void timer_cancel(struct event_queue *events, struct timer *timer);

static inline bool timer_is_set(const struct timer *timer)
{
    return timer->slot != 0;
}

/* TIME_NEVER while it is not set. */
static inline int64_t timer_due_ns(const struct timer *timer)
{
    return timer_is_set(timer) ? timer->due_ns : TIME_NEVER;
}

/* The model's present. */
int64_t events_now(const struct event_queue *events);
/* When the next timer is due; TIME_NEVER if none is set. */
int64_t events_next(const struct event_queue *events);

/* Fires all that is due at or before `until_ns`, which becomes the present. False once halted. */
bool events_run(struct event_queue *events, int64_t until_ns);
/*
 * For a timer's callback, in place of setting it again as its last act. If it would be the very
 * next to fire, this makes `due_ns` the present and returns true, and the callback goes on at once.
 */
bool events_skip_to(struct event_queue *events, int64_t due_ns);
/* Fires nothing more and touches no other timer, so that owners can be freed in any order. */
void events_halt(struct event_queue *events);

#endif
