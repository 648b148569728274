#include "probes/judge/text_list.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/json.h"

char *text_copy_valid(const char *text)
{
    json_t *valid = json_text(text);
    char *copy = text ? text_copy(json_string_value(valid)) : NULL;
    json_decref(valid);
    return copy;
}

void text_list_add(struct text_list *list, const char *format, ...)
{
    va_list arguments;
    char *text;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        memory_exhausted();
    va_end(arguments);
    list->items = grow(list->items, &list->capacity, list->count + 1, sizeof(char *));
    list->items[list->count++] = text_copy_valid(text);
    free(text);
}

size_t text_list_intern(struct text_list *list, const char *text)
{
    uint64_t key = hash_bytes(0, (const uint8_t *)text, strlen(text));
    if (!hash_map_number(&list->positions, key)) {
        text_list_add(list, "%s", text);
        hash_map_put_number(&list->positions, key, list->count);
    }
    return hash_map_number(&list->positions, key) - 1;
}

const char *text_shared(const char *text)
{
    static struct text_list shared;
    if (!text)
        return NULL;
    size_t position = text_list_intern(&shared, text);
    return shared.items[position];
}

bool text_list_has(const struct text_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], text) == 0)
            return true;
    }
    return false;
}

void text_list_release(struct text_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    hash_map_free(&list->positions, NULL);
    *list = (struct text_list){ 0 };
}

json_t *text_list_json(const struct text_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_string(list->items[i]));
    return array;
}

void text_list_read(struct text_list *list, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (json_is_string(json_array_get(array, i)))
            text_list_add(list, "%s", json_string_value(json_array_get(array, i)));
    }
}
