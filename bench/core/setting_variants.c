#include "bench/core/settings_private.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"

/* The values for one sender and receiver, either of which may be nobody in particular. */
struct variant {
    struct variant *next;
    uint32_t from, to;
    max_align_t values[];
};

struct peer_entry {
    bool special;          /* some value was given for it, or for a pair that it is in */
    struct variant **with; /* by receiver */
    size_t capacity;
};

static void apply_scope(const struct settings *settings, uint32_t peer, uint32_t to, char *values)
{
    for (size_t i = 0; i < settings->given.count; i++) {
        const struct given *given = &settings->given.items[i];
        if (given->assignment.scope.peer == peer && given->assignment.scope.to == to)
            setting_store(given->assignment.setting, given->value,
                          values + settings->offsets[given->table]);
    }
}

static void resolve(const struct settings *settings, struct variant *variant)
{
    char *values = memcpy(variant->values, settings->defaults, settings->values_size);
    apply_scope(settings, 0, 0, values);
    if (variant->to)
        apply_scope(settings, variant->to, 0, values);
    if (variant->from)
        apply_scope(settings, variant->from, 0, values);
    if (variant->from && variant->to)
        apply_scope(settings, variant->from, variant->to, values);
}

void variants_resolve(struct settings *settings)
{
    for (struct variant *variant = settings->general; variant; variant = variant->next)
        resolve(settings, variant);
}

void variants_open(struct settings *settings)
{
    settings->general = allocate(1, sizeof(struct variant) + settings->values_size);
    variants_resolve(settings);
}

void variants_release(struct settings *settings)
{
    for (struct variant *variant = settings->general, *next; variant; variant = next) {
        next = variant->next;
        free(variant);
    }
    for (size_t i = 0; i < settings->peer_capacity; i++)
        free(settings->peers[i].with);
    free(settings->peers);
}

void variants_single_out(struct settings *settings, uint32_t peer)
{
    if (!peer)
        return;
    settings->peers =
        grow(settings->peers, &settings->peer_capacity, peer + 1U, sizeof *settings->peers);
    settings->peers[peer].special = true;
}

static uint32_t if_special(const struct settings *settings, uint32_t peer)
{
    return peer < settings->peer_capacity && settings->peers[peer].special ? peer : 0;
}

static struct variant *variant_for(struct settings *settings, uint32_t from, uint32_t to)
{
    from = if_special(settings, from);
    to = if_special(settings, to);
    if (!from && !to)
        return settings->general;

    struct peer_entry *entry = &settings->peers[from];
    if (to >= entry->capacity)
        entry->with = grow(entry->with, &entry->capacity, to + 1U, sizeof(struct variant *));
    if (!entry->with[to]) {
        struct variant *variant = allocate(1, sizeof *variant + settings->values_size);
        *variant = (struct variant){ settings->general->next, from, to };
        settings->general->next = entry->with[to] = variant;
        resolve(settings, variant);
    }
    return entry->with[to];
}

const void *settings_for_pair(struct settings *settings, const struct setting_table *table,
                              uint32_t from, uint32_t to)
{
    size_t index = 0;
    while (settings->tables[index] != table) {
        index++;
        assert(index < settings->table_count);
    }
    return (const char *)variant_for(settings, from, to)->values + settings->offsets[index];
}

const void *settings_for_peer(struct settings *settings, const struct setting_table *table,
                              uint32_t peer)
{
    return settings_for_pair(settings, table, peer, 0);
}

const void *settings_values(struct settings *settings, const struct setting_table *table)
{
    return settings_for_pair(settings, table, 0, 0);
}
