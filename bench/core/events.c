/*
 * A binary heap, and before it a short sorted stack of timers that are due sooner than any in the
 * heap. A busy medium's next step is nearly always the very next event, and so never meets the
 * heap.
 */
#include "bench/core/events.h"

#include <stdlib.h>

#include "bench/core/memory.h"

enum { NEAR_TIMERS = 4 };

#define SLOT_NEAR SIZE_MAX

/* The keys are kept in the heap, so that sifting does not chase pointers. */
struct heap_entry {
    int64_t due_ns;
    int64_t order;
    struct timer *timer;
};

struct event_queue {
    struct timer *near[NEAR_TIMERS]; /* soonest last */
    size_t near_count;
    struct heap_entry *heap; /* from slot 1 */
    size_t count;
    size_t capacity;
    int64_t first_order, last_order;
    int64_t heap_due_ns; /* of its soonest; TIME_NEVER while it is empty */
    int64_t now_ns;
    int64_t until_ns; /* of the events_run that is under way */
    bool halted;
};

struct event_queue *events_new(void)
{
    struct event_queue *events = allocate(1, sizeof *events);
    events->heap_due_ns = TIME_NEVER;
    return events;
}

void events_free(struct event_queue *events)
{
    if (events)
        free(events->heap);
    free(events);
}

/* Without branches: which of two siblings is earlier cannot be predicted. */
static bool earlier(const struct heap_entry *a, const struct heap_entry *b)
{
    return a->due_ns - (a->order < b->order) < b->due_ns;
}

static void put(struct heap_entry *heap, size_t slot, const struct heap_entry *entry)
{
    heap[slot] = *entry;
    entry->timer->slot = slot;
}

/* Fills the hole at `slot` with `entry`, moving it up or down to where it belongs. */
static void settle(struct event_queue *events, size_t slot, struct heap_entry entry)
{
    struct heap_entry *heap = events->heap;
    size_t count = events->count;
    for (; slot > 1 && earlier(&entry, &heap[slot / 2]); slot /= 2)
        put(heap, slot, &heap[slot / 2]);
    for (size_t child = slot * 2; child <= count; slot = child, child *= 2) {
        child += child < count && earlier(&heap[child + 1], &heap[child]);
        if (!earlier(&heap[child], &entry))
            break;
        put(heap, slot, &heap[child]);
    }
    put(heap, slot, &entry);
}

static void heap_add(struct event_queue *events, struct timer *timer, int64_t order)
{
    if (++events->count >= events->capacity)
        events->heap =
            grow(events->heap, &events->capacity, events->count + 1, sizeof *events->heap);
    settle(events, events->count, (struct heap_entry){ timer->due_ns, order, timer });
    events->heap_due_ns = events->heap[1].due_ns;
}

__attribute__((noinline)) static void heap_remove(struct event_queue *events, size_t slot)
{
    if (slot <= --events->count)
        settle(events, slot, events->heap[events->count + 1]);
    events->heap_due_ns = events->count ? events->heap[1].due_ns : TIME_NEVER;
}

static void near_remove(struct event_queue *events, const struct timer *timer)
{
    size_t kept = 0;
    for (size_t i = 0; i < events->near_count; i++) {
        if (events->near[i] != timer)
            events->near[kept++] = events->near[i];
    }
    events->near_count = kept;
}

/* It is the newest, so it goes after all that are due at the same time. */
static inline void near_add(struct event_queue *events, struct timer *timer, int64_t due_ns)
{
    size_t place = events->near_count++;
    for (; place && events->near[place - 1]->due_ns <= due_ns; place--)
        events->near[place] = events->near[place - 1];
    events->near[place] = timer;
    timer->due_ns = due_ns;
    timer->slot = SLOT_NEAR;
}

/* Sends the latest of a full stack to the heap, where it becomes the soonest. */
static void near_spill(struct event_queue *events)
{
    heap_add(events, events->near[0], --events->first_order);
    near_remove(events, events->near[0]);
}

__attribute__((noinline)) static void set_any(struct event_queue *events, struct timer *timer,
                                              int64_t due_ns)
{
    timer_cancel(events, timer);
    if (due_ns == TIME_NEVER || events->halted)
        return;
    if (due_ns < events->heap_due_ns && events->near_count == NEAR_TIMERS)
        near_spill(events);
    timer->due_ns = due_ns;
    if (due_ns < events->heap_due_ns)
        near_add(events, timer, due_ns);
    else
        heap_add(events, timer, ++events->last_order);
}

void timer_set(struct event_queue *events, struct timer *timer, int64_t due_ns)
{
    due_ns = time_max(due_ns, events->now_ns);
    if (!timer->slot && due_ns < events->heap_due_ns && events->near_count < NEAR_TIMERS &&
        !events->halted)
        near_add(events, timer, due_ns);
    else
        set_any(events, timer, due_ns);
}

void timer_cancel(struct event_queue *events, struct timer *timer)
{
    size_t slot = timer->slot;
    timer->slot = 0;
    if (!slot || events->halted)
        return;
    if (slot == SLOT_NEAR)
        near_remove(events, timer);
    else
        heap_remove(events, slot);
}

int64_t events_now(const struct event_queue *events)
{
    return events->now_ns;
}

int64_t events_next(const struct event_queue *events)
{
    if (events->halted)
        return TIME_NEVER;
    return events->near_count ? events->near[events->near_count - 1]->due_ns : events->heap_due_ns;
}

/* NULL if none is due. */
static struct timer *take_due(struct event_queue *events, int64_t until_ns)
{
    if (events->near_count)
        return events->near[events->near_count - 1]->due_ns <= until_ns
                   ? events->near[--events->near_count]
                   : NULL;
    if (!events->count || events->heap_due_ns > until_ns)
        return NULL;
    struct timer *timer = events->heap[1].timer;
    heap_remove(events, 1);
    return timer;
}

bool events_run(struct event_queue *events, int64_t until_ns)
{
    events->until_ns = until_ns;
    for (struct timer *timer; !events->halted && (timer = take_due(events, until_ns));) {
        timer->slot = 0;
        events->now_ns = timer->due_ns;
        timer->fire(timer->context, events->now_ns);
    }
    if (!events->halted)
        events->now_ns = time_max(events->now_ns, until_ns);
    return !events->halted;
}

bool events_skip_to(struct event_queue *events, int64_t due_ns)
{
    due_ns = time_max(due_ns, events->now_ns);
    if (events->halted || due_ns > events->until_ns || due_ns >= events_next(events))
        return false;
    events->now_ns = due_ns;
    return true;
}

void events_halt(struct event_queue *events)
{
    events->halted = true;
}
