#include "probes/measure/reason_sums.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"

static struct reason_sums *with_reason(struct reason_sums *sums, size_t place, unsigned reason)
{
    size_t count = reason_sums_count(sums);
    sums = realloc(sums, sizeof *sums + (count + 1) * sizeof *sums->items);
    if (!sums)
        memory_exhausted();
    memmove(sums->items + place + 1, sums->items + place, (count - place) * sizeof *sums->items);
    sums->items[place] = (struct reason_sum){ reason, 0 };
    sums->count = count + 1;
    return sums;
}

void reason_sums_add(struct reason_sums **sums, unsigned reason, double amount)
{
    size_t count = reason_sums_count(*sums), place = 0;
    while (place < count && (*sums)->items[place].reason < reason)
        place++;
    if (place == count || (*sums)->items[place].reason != reason)
        *sums = with_reason(*sums, place, reason);
    (*sums)->items[place].amount += amount;
}

void reason_sums_merge(struct reason_sums **into, const struct reason_sums *from)
{
    for (size_t i = 0; i < reason_sums_count(from); i++)
        reason_sums_add(into, from->items[i].reason, from->items[i].amount);
}
