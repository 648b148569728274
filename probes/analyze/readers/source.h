/* A stream of bytes with look-ahead, for readers that must work on a pipe. */
#ifndef LAGBENCH_PROBES_ANALYZE_READERS_SOURCE_H
#define LAGBENCH_PROBES_ANALYZE_READERS_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bench/core/bytes.h"

/* Lives in its owner. Start it as { .read = f }. */
struct source {
    /* Returns 0 only at the end. The owner keeps any error, and the stream then just ends. */
    size_t (*read)(struct source *source, uint8_t *into, size_t size);
    uint64_t offset; /* of the next byte */
    uint8_t *buffer;
    size_t start, end, capacity;
    bool ended;
};

/* For the two below, when what is in the buffer will not do. */
void source_fill(struct source *source, size_t wanted);
bool source_skip_far(struct source *source, uint64_t size);

/* Shows at least `wanted` bytes, unless the stream ends first. They last until the next peek. */
static inline size_t source_peek(struct source *source, size_t wanted, const uint8_t **bytes)
{
    if (source->end - source->start < wanted && !source->ended)
        source_fill(source, wanted);
    *bytes = source->buffer + source->start;
    return source->end - source->start;
}

/* False if the stream ends first. */
static inline bool source_skip(struct source *source, uint64_t size)
{
    if (size > source->end - source->start)
        return source_skip_far(source, size);
    source->start += (size_t)size;
    source->offset += size;
    return true;
}

/* Copies out up to `size` bytes; 0 at the end. */
size_t source_take(struct source *source, void *into, size_t size);
void source_close(struct source *source);

#endif
