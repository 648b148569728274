/* Allocation that cannot fail: everything that grows has a cap, and running out ends the process.
 */
#ifndef LAGBENCH_CORE_MEMORY_H
#define LAGBENCH_CORE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Whether this errno value means that memory or descriptors have run out. */
bool is_shortage(int problem);
/* If it does, calls the handler, or with none aborts: for where the failure would pass unseen. */
void shortage_check(int problem);
/* The same, for when a library has run out of memory. */
_Noreturn void memory_exhausted(void);
/* The handler must not allocate, nor return. */
void shortage_set_handler(void (*handler)(int problem));

/* Zeroed. Release with free. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
/* The same but not zeroed, for a large array that is about to be filled. */
void *allocate_unset(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

/* Makes room for `needed` items, doubling `*capacity` as it goes. New items are zeroed. */
void *grow(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

#endif
