/* Steps through JSON that is too large for one tree, and hands jansson a value at a time. */
#ifndef LAGBENCH_PROBES_ANALYZE_READERS_JSON_WALK_H
#define LAGBENCH_PROBES_ANALYZE_READERS_JSON_WALK_H

#include <jansson.h>

#include "bench/core/error.h"
#include "probes/analyze/readers/source.h"

enum { JSON_WALK_END = -1 };

/* Start it with the first two. After an error, the source stands at the value or byte at fault. */
struct json_walk {
    struct source *source;
    size_t largest_bytes; /* of one value */
    bool cut_off;         /* the error is that the stream ended */
};

/* The next byte that is not white space, left in the stream. */
int json_walk_peek(struct json_walk *walk);
/* These step over that byte, if it is the one wanted. */
bool json_walk_accept(struct json_walk *walk, int wanted);
bool json_walk_expect(struct json_walk *walk, int wanted, struct error *error);
/* The length of the next value, which is left in the stream unchecked. 0 on error. */
size_t json_walk_measure(struct json_walk *walk, struct error *error);
/* NULL on error. */
json_t *json_walk_take(struct json_walk *walk, struct error *error);

/* How long the value that starts these bytes is; 0 if it goes on beyond them. */
size_t json_value_length(const uint8_t *bytes, size_t size);

#endif
