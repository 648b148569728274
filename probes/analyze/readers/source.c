#include "probes/analyze/readers/source.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"

enum { READ_BYTES = 64 * 1024 };

void source_fill(struct source *source, size_t wanted)
{
    source->buffer = grow(source->buffer, &source->capacity, wanted + READ_BYTES, 1);
    memmove(source->buffer, source->buffer + source->start, source->end - source->start);
    source->end -= source->start;
    source->start = 0;
    while (source->end < wanted && !source->ended) {
        size_t size =
            source->read(source, source->buffer + source->end, source->capacity - source->end);
        source->end += size;
        source->ended = size == 0;
    }
}

bool source_skip_far(struct source *source, uint64_t size)
{
    while (size > 0) {
        const uint8_t *bytes;
        size_t available = source_peek(source, 1, &bytes);
        if (available == 0)
            return false;
        size_t step = size < available ? (size_t)size : available;
        source->start += step;
        source->offset += step;
        size -= step;
    }
    return true;
}

size_t source_take(struct source *source, void *into, size_t size)
{
    const uint8_t *bytes;
    size_t available = source_peek(source, 1, &bytes);
    if (size > available)
        size = available;
    memcpy(into, bytes, size);
    source_skip(source, size);
    return size;
}

void source_close(struct source *source)
{
    free(source->buffer);
}
