#include "bench/core/packet.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"

static const size_t frame_room[] = { 128, 512, 1600, 9216, LIMIT_FRAME_BYTES };

struct packet_pool {
    struct packet *spare[COUNT_OF(frame_room)];
    struct packet **all;
    size_t count, capacity;
    size_t bytes_in_use;
    struct packet **listed; /* NULL unless asked for */
    size_t listed_count, listed_capacity;
    struct packet *blank; /* copying it is quicker than the string instruction that zeroes one */
};

struct packet_pool *packet_pool_new(void)
{
    struct packet_pool *pool = allocate(1, sizeof *pool);
    pool->blank = allocate(1, sizeof *pool->blank);
    return pool;
}

void packet_pool_free(struct packet_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++)
        free(pool->all[i]);
    free(pool->all);
    free(pool->listed);
    free(pool->blank);
    free(pool);
}

bool packet_pool_full(const struct packet_pool *pool)
{
    return pool->bytes_in_use >= (size_t)LIMIT_PACKET_MEMORY_MIB << 20;
}

void packet_pool_each(struct packet_pool *pool, void (*visit)(void *context, struct packet *packet),
                      void *context)
{
    for (size_t i = 0; i < pool->count; i++)
        if (pool->all[i]->in_use)
            visit(context, pool->all[i]);
}

void packet_pool_start_listing(struct packet_pool *pool)
{
    assert(pool->bytes_in_use == 0);
    pool->listed = grow(pool->listed, &pool->listed_capacity, 1, sizeof(struct packet *));
}

struct packet *const *packet_pool_listed(const struct packet_pool *pool, size_t *count)
{
    *count = pool->listed_count;
    return pool->listed;
}

static void list(struct packet_pool *pool, struct packet *packet)
{
    pool->listed =
        grow(pool->listed, &pool->listed_capacity, pool->listed_count + 1, sizeof(struct packet *));
    packet->listed_at = (uint32_t)pool->listed_count;
    pool->listed[pool->listed_count++] = packet;
}

static void unlist(struct packet_pool *pool, const struct packet *packet)
{
    struct packet *last = pool->listed[--pool->listed_count];
    last->listed_at = packet->listed_at;
    pool->listed[last->listed_at] = last;
}

struct packet *packet_new(struct packet_pool *pool, size_t size)
{
    assert(size <= LIMIT_FRAME_BYTES);
    uint8_t size_class = 0;
    while (size_class + 1U < COUNT_OF(frame_room) && frame_room[size_class] < size)
        size_class++;

    size_t bytes = sizeof(struct packet) + frame_room[size_class];
    struct packet *packet = pool->spare[size_class];
    if (packet) {
        pool->spare[size_class] = packet->next;
    } else {
        packet = allocate(1, bytes);
        pool->all = grow(pool->all, &pool->capacity, pool->count + 1, sizeof(struct packet *));
        pool->all[pool->count++] = packet;
    }
    pool->bytes_in_use += bytes;
    memcpy(packet, pool->blank, offsetof(struct packet, shares));
    packet->size_class = size_class;
    packet->in_use = true;
    packet->size = (uint32_t)size;
    if (pool->listed)
        list(pool, packet);
    return packet;
}

struct packet *packet_copy(struct packet_pool *pool, const struct packet *packet, size_t size)
{
    struct packet *copy = packet_new(pool, size);
    uint8_t size_class = copy->size_class;
    uint32_t listed_at = copy->listed_at;
    *copy = *packet;
    memcpy(copy->frame, packet->frame, size < packet->size ? size : packet->size);
    copy->next = NULL;
    copy->timer = (struct timer){ 0 };
    copy->size_class = size_class;
    copy->listed_at = listed_at;
    copy->size = (uint32_t)size;
    return copy;
}

void packet_free(struct packet_pool *pool, struct packet *packet)
{
    assert(packet->in_use && !timer_is_set(&packet->timer));
    packet->in_use = false;
    if (pool->listed)
        unlist(pool, packet);
    packet->next = pool->spare[packet->size_class];
    pool->spare[packet->size_class] = packet;
    pool->bytes_in_use -= sizeof *packet + frame_room[packet->size_class];
}
