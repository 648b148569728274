/* What settings.c (the values given) shares with setting_variants.c (which hold for whom). */
#ifndef LAGBENCH_CORE_SETTINGS_PRIVATE_H
#define LAGBENCH_CORE_SETTINGS_PRIVATE_H

#include "bench/core/setting_value.h"

enum { MOST_TABLES = 16 };

struct given {
    struct assignment assignment;
    size_t table;
    struct setting_value value;
};

struct given_list {
    struct given *items;
    size_t count, capacity;
};

struct settings {
    char *owner;
    const struct setting_loader *loader;
    const struct setting_table *tables[MOST_TABLES];
    size_t offsets[MOST_TABLES]; /* of each table's struct within a variant's values */
    size_t table_count;
    size_t values_size;
    void *defaults;
    struct given_list given, committed;
    struct variant *general; /* also the head of the list of all variants */
    struct peer_entry *peers;
    size_t peer_capacity;
    char **texts; /* media may keep pointers to text values, so these are never freed early */
    size_t text_count, text_capacity;
};

/* Once the tables and defaults are in place. */
void variants_open(struct settings *settings);
void variants_release(struct settings *settings);
/* From now on the peer has variants of its own. 0 is nobody. */
void variants_single_out(struct settings *settings, uint32_t peer);
/* Fills every variant in again from `given`. */
void variants_resolve(struct settings *settings);

#endif
