#include "bench/core/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void (*shortage_handler)(int problem);

void shortage_set_handler(void (*handler)(int problem))
{
    shortage_handler = handler;
}

static _Noreturn void give_up(int problem)
{
    if (shortage_handler)
        shortage_handler(problem);
    abort();
}

bool is_shortage(int problem)
{
    return problem == ENOMEM || problem == EMFILE || problem == ENFILE;
}

void shortage_check(int problem)
{
    if (is_shortage(problem))
        give_up(problem);
}

_Noreturn void memory_exhausted(void)
{
    give_up(ENOMEM);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        memory_exhausted();
    return memory;
}

void *allocate_unset(size_t count, size_t size)
{
    void *memory = reallocarray(NULL, count ? count : 1, size ? size : 1);
    if (!memory)
        memory_exhausted();
    return memory;
}

void *grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;

    size_t larger = *capacity ? *capacity : 8;
    while (larger < needed)
        larger *= 2;
    char *moved = reallocarray(items, larger, size);
    if (!moved)
        memory_exhausted();
    memset(moved + *capacity * size, 0, (larger - *capacity) * size);
    *capacity = larger;
    return moved;
}
