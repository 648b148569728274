#include "bench/core/events.h"

#include <stdlib.h>

#include "bench/core/memory.h"

/* The keys are kept in the heap, so that sifting does not chase pointers. */
struct entry {
    int64_t due_ns;
    uint64_t order;
    struct timer *timer;
};

struct event_queue {
    struct entry *heap; /* binary, from slot 1 */
    size_t count;
    size_t capacity;
    uint64_t next_order;
    int64_t now_ns;
    bool halted;
};

struct event_queue *events_new(void)
{
    return allocate(1, sizeof(struct event_queue));
}

void events_free(struct event_queue *events)
{
    if (events)
        free(events->heap);
    free(events);
}

static bool earlier(const struct entry *a, const struct entry *b)
{
    return a->due_ns < b->due_ns || (a->due_ns == b->due_ns && a->order < b->order);
}

static void put(struct entry *heap, size_t slot, struct entry entry)
{
    heap[slot] = entry;
    entry.timer->slot = slot;
}

/* Fills the hole at `slot` with `entry`, moving it up or down to where it belongs. */
static void settle(struct event_queue *events, size_t slot, struct entry entry)
{
    struct entry *heap = events->heap;
    for (; slot > 1 && earlier(&entry, &heap[slot / 2]); slot /= 2)
        put(heap, slot, heap[slot / 2]);
    for (size_t child = slot * 2; child <= events->count; slot = child, child *= 2) {
        child += child < events->count && earlier(&heap[child + 1], &heap[child]);
        if (!earlier(&heap[child], &entry))
            break;
        put(heap, slot, heap[child]);
    }
    put(heap, slot, entry);
}

void timer_set(struct event_queue *events, struct timer *timer, int64_t due_ns)
{
    if (due_ns == TIME_NEVER || events->halted) {
        timer_cancel(events, timer);
        return;
    }
    size_t slot = timer->slot;
    if (!slot) {
        slot = ++events->count;
        if (slot >= events->capacity)
            events->heap = grow(events->heap, &events->capacity, slot + 1, sizeof *events->heap);
    }
    timer->due_ns = time_max(due_ns, events->now_ns);
    settle(events, slot, (struct entry){ timer->due_ns, events->next_order++, timer });
}

void timer_cancel(struct event_queue *events, struct timer *timer)
{
    size_t slot = timer->slot;
    if (!slot)
        return;
    timer->slot = 0;
    if (events->halted)
        return;
    struct entry last = events->heap[events->count--];
    if (slot <= events->count)
        settle(events, slot, last);
}

int64_t events_now(const struct event_queue *events)
{
    return events->now_ns;
}

int64_t events_next(const struct event_queue *events)
{
    return events->count && !events->halted ? events->heap[1].due_ns : TIME_NEVER;
}

bool events_run(struct event_queue *events, int64_t until_ns)
{
    while (!events->halted && events->count && events->heap[1].due_ns <= until_ns) {
        struct timer *timer = events->heap[1].timer;
        events->now_ns = events->heap[1].due_ns;
        timer_cancel(events, timer);
        timer->fire(timer->context, events->now_ns);
    }
    if (!events->halted)
        events->now_ns = time_max(events->now_ns, until_ns);
    return !events->halted;
}

void events_halt(struct event_queue *events)
{
    events->halted = true;
}
