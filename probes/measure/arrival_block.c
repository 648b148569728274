/*
 * An arrival is stored as the changes in its gap and its delay since the one before:
 *
 *     | gap's size : 4 bits | delay's size : 4 bits | gap : 0-8 bytes | delay : 0-8 bytes |
 *
 * Each change is little-endian, with its sign in the lowest bit.
 */
#include "probes/measure/arrival_block.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"

/* Changes are written and read as whole words, so the last may reach beyond `used`. */
enum { MOST_BYTES = 1 + 2 * sizeof(uint64_t), FIRST_CAPACITY = 56 };

static unsigned put_change(uint8_t *at, uint64_t change)
{
    uint64_t folded = change << 1 ^ (0 - (change >> 63)), word = htole64(folded);
    memcpy(at, &word, sizeof word);
    return folded ? (71 - (unsigned)__builtin_clzll(folded)) / 8 : 0;
}

static uint64_t take_change(const uint8_t *at, unsigned size)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    /* In two shifts, since one of 64 bits is undefined. */
    uint64_t folded = le64toh(word) & ~(UINT64_MAX << 4 * size << 4 * size);
    return folded >> 1 ^ (0 - (folded & 1));
}

__attribute__((noinline)) static void enlarge(struct arrival_block *block)
{
    block->capacity = (uint16_t)(block->capacity ? block->capacity * 3 / 2 : FIRST_CAPACITY);
    block->bytes = realloc(block->bytes, block->capacity);
    if (!block->bytes)
        memory_exhausted();
}

void arrival_block_add(struct arrival_block *block, struct flow_arrival arrival)
{
    if (block->used + MOST_BYTES > block->capacity)
        enlarge(block);
    uint8_t *at = block->bytes + block->used;
    uint64_t gap_ns = (uint64_t)arrival.at_ns - block->at_ns;
    uint64_t gap_change = gap_ns - block->gap_ns;
    uint64_t delay_change = (uint64_t)arrival.delay_ns - block->delay_ns;
    block->at_ns = (uint64_t)arrival.at_ns;
    block->gap_ns = gap_ns;
    block->delay_ns = (uint64_t)arrival.delay_ns;
    block->count++;

    unsigned gap_size = put_change(at + 1, gap_change);
    unsigned delay_size = put_change(at + 1 + gap_size, delay_change);
    *at = (uint8_t)(gap_size << 4 | delay_size);
    block->used = (uint16_t)(block->used + 1 + gap_size + delay_size);
}

size_t arrival_block_read(const struct arrival_block *block,
                          struct flow_arrival arrivals[BLOCK_ARRIVALS])
{
    const uint8_t *at = block->bytes;
    uint64_t at_ns = 0, gap_ns = 0, delay_ns = 0;
    for (size_t i = 0; i < block->count; i++) {
        unsigned gap_size = *at >> 4, delay_size = *at & 15U;
        gap_ns += take_change(at + 1, gap_size);
        delay_ns += take_change(at + 1 + gap_size, delay_size);
        at_ns += gap_ns;
        arrivals[i] = (struct flow_arrival){ (int64_t)at_ns, (int64_t)delay_ns };
        at += 1 + gap_size + delay_size;
    }
    return block->count;
}

void arrival_block_clear(struct arrival_block *block)
{
    *block = (struct arrival_block){ .bytes = block->bytes, .capacity = block->capacity };
}
