#include "bench/media/link/key_map.h"

#include <stdlib.h>

#include "bench/core/memory.h"
#include "bench/core/random.h"

enum { FIRST_CAPACITY = 16 };

static struct key_map_entry *entry_for(const struct key_map *map, uint64_t key)
{
    size_t mask = map->capacity - 1, index = random_mix(key) & mask;
    while (map->entries[index].item && map->entries[index].key != key)
        index = (index + 1) & mask;
    return &map->entries[index];
}

void *key_map_find(const struct key_map *map, uint64_t key)
{
    return map->count ? entry_for(map, key)->item : NULL;
}

static void enlarge(struct key_map *map)
{
    struct key_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->entries = allocate(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].item)
            *entry_for(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void key_map_add(struct key_map *map, uint64_t key, void *item)
{
    if (2 * ++map->count > map->capacity)
        enlarge(map);
    *entry_for(map, key) = (struct key_map_entry){ key, item };
}

void key_map_free(struct key_map *map, void (*free_item)(void *item))
{
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].item)
            free_item(map->entries[i].item);
    free(map->entries);
}
