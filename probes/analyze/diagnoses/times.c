/* With qsort, these would be a third of the time that a large capture takes. */
#include "probes/analyze/diagnoses/times.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/time.h"

enum { FEW_TIMES = 24, MANY_TIMES = 2048, SHORT_DIGIT_BITS = 8, LONG_DIGIT_BITS = 12 };
enum { MOST_PARTITIONS = 48 }; /* only times arranged to defeat the choice of pivots need more */

struct times times_with_room(size_t capacity)
{
    return (struct times){ .ns = allocate_unset(capacity, sizeof(int64_t)), .capacity = capacity };
}

static void sort_by_insertion(int64_t *ns, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        int64_t next_ns = ns[i];
        size_t at = i;
        for (; at > 0 && ns[at - 1] > next_ns; at--)
            ns[at] = ns[at - 1];
        ns[at] = next_ns;
    }
}

/* A digit of a time's excess over the least. */
struct digit {
    int64_t least_ns;
    int shift, bits;
};

static size_t digit_of(int64_t ns, struct digit digit)
{
    return ((uint64_t)ns - (uint64_t)digit.least_ns) >> digit.shift & ((1U << digit.bits) - 1);
}

static void order_by_digit(const int64_t *from, int64_t *to, size_t count, struct digit digit)
{
    size_t places[1 << LONG_DIGIT_BITS], values = (size_t)1 << digit.bits;
    memset(places, 0, values * sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[digit_of(from[i], digit)]++;
    for (size_t value = 0, next = 0; value < values; value++) {
        size_t with_value = places[value];
        places[value] = next;
        next += with_value;
    }
    for (size_t i = 0; i < count; i++)
        to[places[digit_of(from[i], digit)]++] = from[i];
}

static void sort_by_digits(struct times *times)
{
    size_t count = times->count;
    int64_t least_ns = TIME_NEVER, most_ns = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least_ns = time_min(least_ns, times->ns[i]);
        most_ns = time_max(most_ns, times->ns[i]);
    }
    uint64_t range = (uint64_t)most_ns - (uint64_t)least_ns;
    struct digit digit = { least_ns, 0, count < MANY_TIMES ? SHORT_DIGIT_BITS : LONG_DIGIT_BITS };
    int64_t *from = times->ns, *to = allocate_unset(count, sizeof *to);
    for (; digit.shift < 64 && range >> digit.shift; digit.shift += digit.bits) {
        order_by_digit(from, to, count, digit);
        int64_t *spare = from;
        from = to;
        to = spare;
    }
    free(to);
    *times = (struct times){ from, count, count };
}

void times_sort(struct times *times)
{
    size_t sorted = 1;
    while (sorted < times->count && times->ns[sorted - 1] <= times->ns[sorted])
        sorted++;
    if (sorted < times->count && times->count > FEW_TIMES)
        sort_by_digits(times);
    else if (sorted < times->count)
        sort_by_insertion(times->ns, times->count);
}

static size_t index_of(double share, size_t count)
{
    size_t rank = (size_t)ceil(share * (double)count - 1e-9);
    return rank ? rank - 1 : 0;
}

int64_t times_quantile(const struct times *sorted, double share)
{
    return sorted->count ? sorted->ns[index_of(share, sorted->count)] : 0;
}

/* Moves those below the pivot, or up to it, to the front, and counts them. It has no branch to
 * miss. */
static size_t partition(int64_t *ns, size_t count, int64_t pivot_ns, bool or_equal)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t next_ns = ns[i];
        ns[i] = ns[front];
        ns[front] = next_ns;
        front += or_equal ? next_ns <= pivot_ns : next_ns < pivot_ns;
    }
    return front;
}

static int64_t middle_of(int64_t a, int64_t b, int64_t c)
{
    return time_max(time_min(a, b), time_min(time_max(a, b), c));
}

/* Hoare's quickselect. */
int64_t times_select(struct times *times, double share)
{
    if (times->count == 0)
        return 0;
    size_t wanted = index_of(share, times->count), first = 0, end = times->count;
    for (int round = 0; round < MOST_PARTITIONS; round++) {
        int64_t *ns = times->ns + first;
        size_t count = end - first;
        int64_t pivot_ns = middle_of(ns[count / 4], ns[count / 2], ns[count * 3 / 4]);
        size_t split = first + partition(ns, count, pivot_ns, false);
        if (wanted < split) {
            end = split;
        } else if (split > first) {
            first = split;
        } else if (wanted < (first += partition(ns, count, pivot_ns, true))) {
            return pivot_ns;
        }
    }
    times_sort(times);
    return times->ns[wanted];
}

int64_t times_take_median(struct times *times)
{
    int64_t median_ns = times_select(times, 0.5);
    free(times->ns);
    *times = (struct times){ 0 };
    return median_ns;
}
