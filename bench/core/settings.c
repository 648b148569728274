#include "bench/core/settings.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"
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

static void resolve_all(struct settings *settings)
{
    for (struct variant *variant = settings->general; variant; variant = variant->next)
        resolve(settings, variant);
}

struct settings *settings_new(const char *owner, const struct setting_table *const *tables,
                              const struct setting_loader *loader)
{
    struct settings *settings = allocate(1, sizeof *settings);
    settings->owner = text_copy(owner);
    settings->loader = loader;
    for (; *tables; tables++) {
        assert(settings->table_count < MOST_TABLES);
        settings->offsets[settings->table_count] = settings->values_size;
        settings->tables[settings->table_count++] = *tables;
        size_t units = ((*tables)->struct_size + sizeof(max_align_t) - 1) / sizeof(max_align_t);
        settings->values_size += units * sizeof(max_align_t);
    }

    settings->defaults = allocate(1, settings->values_size);
    for (size_t t = 0; t < settings->table_count; t++) {
        for (size_t i = 0; i < settings->tables[t]->count; i++) {
            const struct setting *setting = &settings->tables[t]->settings[i];
            struct setting_value value;
            struct error error;
            if (!setting_parse(setting, setting->initial, loader, &value, &error))
                abort(); /* the table's own default is not one of its values */
            setting_store(setting, value, (char *)settings->defaults + settings->offsets[t]);
        }
    }
    settings->general = allocate(1, sizeof(struct variant) + settings->values_size);
    resolve_all(settings);
    return settings;
}

static void list_clear(struct given_list *list)
{
    while (list->count)
        free(list->items[--list->count].assignment.text);
}

static void list_copy(struct given_list *to, const struct given_list *from)
{
    list_clear(to);
    to->items = grow(to->items, &to->capacity, from->count, sizeof *to->items);
    for (; to->count < from->count; to->count++) {
        to->items[to->count] = from->items[to->count];
        to->items[to->count].assignment.text = text_copy(from->items[to->count].assignment.text);
    }
}

void settings_free(struct settings *settings)
{
    if (!settings)
        return;
    for (struct variant *variant = settings->general, *next; variant; variant = next) {
        next = variant->next;
        free(variant);
    }
    for (size_t i = 0; i < settings->peer_capacity; i++)
        free(settings->peers[i].with);
    for (size_t i = 0; i < settings->text_count; i++)
        free(settings->texts[i]);
    list_clear(&settings->given);
    list_clear(&settings->committed);
    free(settings->given.items);
    free(settings->committed.items);
    free(settings->texts);
    free(settings->peers);
    free(settings->defaults);
    free(settings->owner);
    free(settings);
}

static const struct setting *find(const struct settings *settings, const char *name, size_t *table)
{
    for (*table = 0; *table < settings->table_count; ++*table)
        for (size_t i = 0; i < settings->tables[*table]->count; i++)
            if (text_same(settings->tables[*table]->settings[i].name, name))
                return &settings->tables[*table]->settings[i];
    return NULL;
}

const struct setting *settings_find(const struct settings *settings, const char *name)
{
    size_t table;
    return find(settings, name, &table);
}

void settings_offer_names(const struct settings *settings, unsigned flags, struct hint *hint)
{
    for (size_t t = 0; t < settings->table_count; t++)
        for (size_t i = 0; i < settings->tables[t]->count; i++)
            if (!flags || (settings->tables[t]->settings[i].flags & flags))
                hint_offer(hint, settings->tables[t]->settings[i].name);
}

static const struct setting *find_for_scope(const struct settings *settings,
                                            struct setting_scope scope, const char *name,
                                            size_t *table, struct error *error)
{
    const struct setting *setting = find(settings, name, table);
    unsigned needed = !scope.peer ? 0 : SETTING_PER_PAIR | (scope.to ? 0 : SETTING_PER_PEER);
    if (setting && (!needed || (setting->flags & needed)))
        return setting;

    struct hint hint = { .wrong = name };
    settings_offer_names(settings, needed, &hint);
    if (setting)
        error_set(error, EXIT_BAD_INPUT, "'%s' of %s cannot differ for one %s; these can: %s", name,
                  settings->owner, scope.to ? "pair" : "peer", hint.names[0] ? hint.names : "none");
    else
        error_set(error, EXIT_BAD_INPUT, "%s has no setting '%.80s'; %s", settings->owner, name,
                  hint_text(&hint));
    return NULL;
}

static const char *keep_text(struct settings *settings, const char *text)
{
    for (size_t i = 0; i < settings->text_count; i++)
        if (strcmp(settings->texts[i], text) == 0)
            return settings->texts[i];
    settings->texts =
        grow(settings->texts, &settings->text_capacity, settings->text_count + 1, sizeof(char *));
    return settings->texts[settings->text_count++] = text_copy(text);
}

static void mark_special(struct settings *settings, uint32_t peer)
{
    if (!peer)
        return;
    settings->peers =
        grow(settings->peers, &settings->peer_capacity, peer + 1U, sizeof *settings->peers);
    settings->peers[peer].special = true;
}

static struct given *slot_for(struct given_list *list, const struct setting *setting,
                              struct setting_scope scope)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct assignment *old = &list->items[i].assignment;
        if (old->setting == setting && old->scope.peer == scope.peer && old->scope.to == scope.to)
            return &list->items[i];
    }
    list->items = grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count].assignment = (struct assignment){ setting, scope, NULL };
    return &list->items[list->count++];
}

bool settings_assign(struct settings *settings, struct setting_scope scope, const char *name,
                     const char *text, struct error *error)
{
    size_t table;
    struct setting_value value;
    const struct setting *setting = find_for_scope(settings, scope, name, &table, error);
    if (!setting)
        return false;
    if (scope.peer > LIMIT_PEERS || scope.to > LIMIT_PEERS)
        return fail(error, "%s: the limit is %d peers", setting->name, LIMIT_PEERS);
    if (!setting_parse(setting, text, settings->loader, &value, error))
        return fail_at(error, "%s", setting->name);
    if (setting->kind == SETTING_TEXT && value.pointer)
        value.pointer = keep_text(settings, text);

    struct given *given = slot_for(&settings->given, setting, scope);
    char *copy = text_copy(text);
    free(given->assignment.text);
    *given = (struct given){ { setting, scope, copy }, table, value };
    mark_special(settings, scope.peer);
    mark_special(settings, scope.to);
    resolve_all(settings);
    return true;
}

void settings_commit(struct settings *settings)
{
    list_copy(&settings->committed, &settings->given);
}

void settings_undo(struct settings *settings)
{
    list_copy(&settings->given, &settings->committed);
    resolve_all(settings);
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

bool settings_given(const struct settings *settings, const char *name)
{
    for (size_t i = 0; i < settings->given.count; i++) {
        const struct given *given = &settings->given.items[i];
        bool cleared = given->value.number == SETTING_UNSET && !given->value.pointer &&
                       text_same(given->assignment.text, "none");
        if (!cleared && strcmp(given->assignment.setting->name, name) == 0)
            return true;
    }
    return false;
}

const struct assignment *settings_assignment(const struct settings *settings, size_t index)
{
    return index < settings->given.count ? &settings->given.items[index].assignment : NULL;
}

bool settings_number(struct settings *settings, struct setting_scope scope, const char *name,
                     double *number, struct error *error)
{
    size_t table;
    const struct setting *setting = find_for_scope(settings, scope, name, &table, error);
    if (!setting)
        return false;
    const void *values = settings_for_pair(settings, settings->tables[table], scope.peer, scope.to);
    return setting_load_number(setting, values, number) ||
           fail(error, "'%s' holds no quantity to start from; set one first", name);
}

/* Reads "peerN." and moves past it; 0 if that is not what stands there. */
static uint32_t take_peer(const char **key)
{
    if (strncasecmp(*key, "peer", 4) != 0)
        return 0;
    size_t digits = strspn(*key + 4, "0123456789");
    if (digits > 9 || (*key)[4 + digits] != '.')
        return 0;
    uint32_t peer = (uint32_t)strtoul(*key + 4, NULL, 10);
    if (peer)
        *key += 5 + digits;
    return peer;
}

const char *setting_split_scope(const char *key, struct setting_scope *scope)
{
    scope->peer = take_peer(&key);
    scope->to = take_peer(&key);
    return key;
}

void assignment_add_key(const struct assignment *assignment, struct text *key)
{
    if (assignment->scope.peer)
        text_add(key, "peer%u.", assignment->scope.peer);
    if (assignment->scope.to)
        text_add(key, "peer%u.", assignment->scope.to);
    text_add(key, "%s", assignment->setting->name);
}
