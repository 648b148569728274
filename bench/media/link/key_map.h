/* Things found by a 64-bit key, at a cost that does not grow with their number. */
#ifndef LAGBENCH_MEDIA_LINK_KEY_MAP_H
#define LAGBENCH_MEDIA_LINK_KEY_MAP_H

#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct key_map {
    struct key_map_entry {
        uint64_t key;
        void *item; /* NULL if the entry is free */
    } * entries;
    size_t count, capacity;
};

/* NULL if there is none. */
void *key_map_find(const struct key_map *map, uint64_t key);
/* The key must be new, and the item not NULL. */
void key_map_add(struct key_map *map, uint64_t key, void *item);
void key_map_free(struct key_map *map, void (*free_item)(void *item));

#endif
