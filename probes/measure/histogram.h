/* A distribution of non-negative values, in bounded memory. */
#ifndef LAGBENCH_PROBES_MEASURE_HISTOGRAM_H
#define LAGBENCH_PROBES_MEASURE_HISTOGRAM_H

#include <stdint.h>

#include "probes/measure/json_sink.h"

/*
 * Starts zeroed. Count, mean, deviation and extremes are exact. A percentile is within 0.8%, and
 * is exact where its bucket holds one distinct value.
 */
struct histogram {
    uint64_t count;
    int64_t min, max;
    int64_t origin; /* the first value: sums are taken about it, to keep their precision */
    double sum, squares;
    struct histogram_page **pages; /* from the lowest in use; none while all values are equal */
    uint32_t first_page, page_count;
};

void histogram_add(struct histogram *histogram, int64_t value); /* below 0 counts as 0 */
void histogram_add_each(struct histogram *histogram, const int64_t *values, size_t count);
void histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_release(struct histogram *histogram);

/* NaN when empty. Percentiles are nearest-rank, with `share` from 0 to 1. */
double histogram_mean(const struct histogram *histogram);
double histogram_deviation(const struct histogram *histogram);
double histogram_percentile(const struct histogram *histogram, double share);

/* Each occupied bucket, ascending, with the least and greatest value in it. */
typedef void bucket_visitor(void *context, double least, double most, uint64_t count);
void histogram_each(const struct histogram *histogram, bucket_visitor *visit, void *context);

struct distribution {
    double mean, stddev, min, p50, p95, p99, max;
};

/* Each figure is over `unit` (NS_PER_MS for ms), or NaN if it is empty. */
struct distribution histogram_distribution(const struct histogram *histogram, int64_t unit);
void distribution_write(const struct distribution *figures, const char *key,
                        struct json_sink *sink);
/* The same as an object. */
json_t *histogram_json(const struct histogram *histogram, int64_t unit);

#endif
