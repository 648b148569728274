/*
 * Each power of two is cut into 128 buckets, allocated 32 at a time as values reach them. A bucket
 * also remembers where in it its values lie, so a fixed delay is reported exactly.
 */
#include "probes/measure/histogram.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "bench/core/time.h"

enum {
    OCTAVE_BITS = 7,
    VALUE_BITS = 50, /* 13 days, in nanoseconds */
    PLACE_BITS = 16,
    PAGE_BUCKETS = 32,
};

struct bucket {
    uint32_t count; /* sticks at its maximum */
    uint16_t most;
    uint16_t not_least; /* inverted, so that an empty bucket needs no case of its own */
};

struct histogram_page {
    struct bucket buckets[PAGE_BUCKETS];
};

/* NULL if no value has reached it. */
static struct histogram_page *page_of(const struct histogram *histogram, size_t index)
{
    size_t place = index / PAGE_BUCKETS - histogram->first_page;
    return place < histogram->page_count ? histogram->pages[place] : NULL;
}

static size_t first_index(const struct histogram *histogram)
{
    return (size_t)histogram->first_page * PAGE_BUCKETS;
}

static size_t end_index(const struct histogram *histogram)
{
    return first_index(histogram) + (size_t)histogram->page_count * PAGE_BUCKETS;
}

/* Rare, and kept out of line so that its callers stay small. */
__attribute__((noinline)) static struct histogram_page *add_page(struct histogram *histogram,
                                                                 uint32_t number)
{
    uint32_t old_first = histogram->page_count ? histogram->first_page : number;
    uint32_t old_end = old_first + histogram->page_count;
    uint32_t first = number < old_first ? number : old_first;
    uint32_t count = (number < old_end ? old_end : number + 1) - first;
    if (count > histogram->page_count) {
        struct histogram_page **pages = allocate(count, sizeof(struct histogram_page *));
        for (uint32_t i = 0; i < histogram->page_count; i++)
            pages[old_first - first + i] = histogram->pages[i];
        free(histogram->pages);
        histogram->pages = pages;
        histogram->first_page = first;
        histogram->page_count = count;
    }
    return histogram->pages[number - first] = allocate(1, sizeof(struct histogram_page));
}

static struct bucket *bucket_at(struct histogram *histogram, size_t index)
{
    struct histogram_page *page = page_of(histogram, index);
    if (!page)
        page = add_page(histogram, (uint32_t)(index / PAGE_BUCKETS));
    return &page->buckets[index % PAGE_BUCKETS];
}

static void bucket_merge(struct bucket *into, struct bucket from)
{
    into->not_least = from.not_least > into->not_least ? from.not_least : into->not_least;
    into->most = from.most > into->most ? from.most : into->most;
    if (__builtin_add_overflow(into->count, from.count, &into->count))
        into->count = UINT32_MAX;
}

/* The low bits that a place within a bucket `1 << shift` wide has no room for. */
static unsigned bits_lost(unsigned shift)
{
    return shift > PLACE_BITS ? shift - PLACE_BITS : 0;
}

/* Puts `count` values that are all the same in their bucket. */
static inline void file_values(struct histogram *histogram, int64_t value, uint64_t count)
{
    uint64_t bits = value >> VALUE_BITS ? (UINT64_C(1) << VALUE_BITS) - 1 : (uint64_t)value;
    unsigned shift = (unsigned)(63 - OCTAVE_BITS - __builtin_clzll(bits | 1U << OCTAVE_BITS));
    uint16_t place = (uint16_t)((bits & ((UINT64_C(1) << shift) - 1)) >> bits_lost(shift));
    bucket_merge(bucket_at(histogram, ((size_t)shift << OCTAVE_BITS) + (bits >> shift)),
                 (struct bucket){ count < UINT32_MAX ? (uint32_t)count : UINT32_MAX, place,
                                  (uint16_t)~place });
}

/* From here on its values are in buckets. */
static void spread_out(struct histogram *histogram)
{
    if (histogram->count && !histogram->page_count)
        file_values(histogram, histogram->origin, histogram->count);
}

/* Counts values for as long as all are equal, and so need no buckets. Returns how many were. */
static size_t add_while_equal(struct histogram *histogram, const int64_t *values, size_t count)
{
    if (!histogram->count)
        histogram->origin = histogram->min = histogram->max = time_max(values[0], 0);
    size_t equal = 0;
    while (equal < count && time_max(values[equal], 0) == histogram->origin)
        equal++;
    histogram->count += equal;
    if (equal < count)
        spread_out(histogram);
    return equal;
}

static inline void add_values(struct histogram *histogram, const int64_t *values, size_t count)
{
    size_t first = histogram->page_count ? 0 : add_while_equal(histogram, values, count);
    /* In locals, which the compiler can keep in registers. */
    int64_t origin = histogram->origin, min = histogram->min, max = histogram->max;
    double sum = histogram->sum, squares = histogram->squares;
    for (size_t i = first; i < count; i++) {
        int64_t value = time_max(values[i], 0);
        min = time_min(min, value);
        max = time_max(max, value);
        double offset = (double)(value - origin);
        sum += offset;
        squares += offset * offset;
        file_values(histogram, value, 1);
    }
    histogram->count += count - first;
    histogram->min = min;
    histogram->max = max;
    histogram->sum = sum;
    histogram->squares = squares;
}

void histogram_add(struct histogram *histogram, int64_t value)
{
    add_values(histogram, &value, 1);
}

void histogram_add_each(struct histogram *histogram, const int64_t *values, size_t count)
{
    if (count)
        add_values(histogram, values, count);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    if (!from->count)
        return;
    spread_out(into);
    if (!from->page_count)
        file_values(into, from->origin, from->count);
    if (!into->count) {
        into->origin = from->origin;
        into->min = from->min;
        into->max = from->max;
    }
    double moved = (double)(from->origin - into->origin), count = (double)from->count;
    into->squares += from->squares + 2 * moved * from->sum + count * moved * moved;
    into->sum += from->sum + count * moved;
    into->count += from->count;
    into->min = from->min < into->min ? from->min : into->min;
    into->max = from->max > into->max ? from->max : into->max;
    for (size_t start = first_index(from); start < end_index(from); start += PAGE_BUCKETS) {
        const struct histogram_page *page = page_of(from, start);
        struct bucket *buckets = page ? bucket_at(into, start) : NULL;
        for (size_t i = 0; page && i < PAGE_BUCKETS; i++)
            bucket_merge(&buckets[i], page->buckets[i]);
    }
}

void histogram_release(struct histogram *histogram)
{
    for (size_t i = 0; i < histogram->page_count; i++)
        free(histogram->pages[i]);
    free(histogram->pages);
    *histogram = (struct histogram){ 0 };
}

double histogram_mean(const struct histogram *histogram)
{
    if (!histogram->count)
        return NAN;
    return (double)histogram->origin + histogram->sum / (double)histogram->count;
}

double histogram_deviation(const struct histogram *histogram)
{
    if (!histogram->count)
        return NAN;
    double count = (double)histogram->count, mean = histogram->sum / count;
    return sqrt(fmax(0, histogram->squares / count - mean * mean));
}

static double value_at(const struct histogram *histogram, size_t index, uint16_t place)
{
    unsigned octave = (unsigned)(index >> OCTAVE_BITS), shift = octave ? octave - 1 : 0;
    uint64_t start = (index - ((size_t)shift << OCTAVE_BITS)) << shift;
    double value = (double)(start + ((uint64_t)place << bits_lost(shift)));
    return value > (double)histogram->min ? value : (double)histogram->min;
}

void histogram_each(const struct histogram *histogram, bucket_visitor *visit, void *context)
{
    if (histogram->count && !histogram->page_count)
        visit(context, (double)histogram->min, (double)histogram->min, histogram->count);
    for (size_t start = first_index(histogram); start < end_index(histogram);
         start += PAGE_BUCKETS) {
        const struct histogram_page *page = page_of(histogram, start);
        for (size_t i = 0; page && i < PAGE_BUCKETS; i++) {
            struct bucket bucket = page->buckets[i];
            size_t index = start + i;
            if (bucket.count)
                visit(context, value_at(histogram, index, (uint16_t)~bucket.not_least),
                      value_at(histogram, index, bucket.most), bucket.count);
        }
    }
}

/* Its values are taken to lie evenly between its least and its greatest. `rank` counts from 1. */
static double value_in_bucket(const struct histogram *histogram, size_t index, struct bucket bucket,
                              uint64_t rank)
{
    double least = value_at(histogram, index, (uint16_t)~bucket.not_least);
    double most = value_at(histogram, index, bucket.most);
    return rank >= bucket.count ? most
                                : least + (most - least) * (double)(rank - 1) / (bucket.count - 1);
}

/* A walk up the buckets, which goes on from one percentile to the next higher. */
struct search {
    size_t index;
    uint64_t below; /* values in the buckets before it */
};

static double search_on(const struct histogram *histogram, struct search *search, double share)
{
    if (!histogram->page_count)
        return histogram->count ? (double)histogram->max : NAN;
    /* The margin keeps 95% of 100 from rounding up to the 96th. */
    uint64_t rank = (uint64_t)fmax(1, ceil(share * (double)histogram->count - 1e-7));
    size_t index = search->index, end = rank < histogram->count ? end_index(histogram) : 0;
    uint64_t below = search->below;
    for (; index < end; index += PAGE_BUCKETS - index % PAGE_BUCKETS) {
        const struct histogram_page *page = page_of(histogram, index);
        for (size_t i = index % PAGE_BUCKETS; page && i < PAGE_BUCKETS; i++) {
            if (below + page->buckets[i].count >= rank) {
                *search = (struct search){ index - index % PAGE_BUCKETS + i, below };
                return value_in_bucket(histogram, search->index, page->buckets[i], rank - below);
            }
            below += page->buckets[i].count;
        }
    }
    return (double)histogram->max;
}

double histogram_percentile(const struct histogram *histogram, double share)
{
    return search_on(histogram, &(struct search){ .index = first_index(histogram) }, share);
}

struct distribution histogram_distribution(const struct histogram *histogram, int64_t unit)
{
    struct search search = { .index = first_index(histogram) };
    struct distribution figures = {
        .mean = histogram_mean(histogram) / (double)unit,
        .stddev = histogram_deviation(histogram) / (double)unit,
        .min = histogram->count ? (double)histogram->min / (double)unit : NAN,
        .max = histogram->count ? (double)histogram->max / (double)unit : NAN,
    };
    figures.p50 = search_on(histogram, &search, 0.5) / (double)unit;
    figures.p95 = search_on(histogram, &search, 0.95) / (double)unit;
    figures.p99 = search_on(histogram, &search, 0.99) / (double)unit;
    return figures;
}

void distribution_write(const struct distribution *figures, const char *key, struct json_sink *sink)
{
    sink->open(sink, key, JSON_OBJECT);
    sink->figure(sink, "mean", figures->mean);
    sink->figure(sink, "stddev", figures->stddev);
    sink->figure(sink, "min", figures->min);
    sink->figure(sink, "p50", figures->p50);
    sink->figure(sink, "p95", figures->p95);
    sink->figure(sink, "p99", figures->p99);
    sink->figure(sink, "max", figures->max);
    sink->close(sink, JSON_OBJECT);
}

json_t *histogram_json(const struct histogram *histogram, int64_t unit)
{
    struct distribution figures = histogram_distribution(histogram, unit);
    struct tree_sink tree = tree_sink_start();
    distribution_write(&figures, NULL, &tree.sink);
    return tree.open[0];
}
