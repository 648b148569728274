/* A list of strings that owns them. They are valid UTF-8, so storing them changes nothing. */
#ifndef LAGBENCH_PROBES_JUDGE_TEXT_LIST_H
#define LAGBENCH_PROBES_JUDGE_TEXT_LIST_H

#include <jansson.h>

#include "bench/core/hash_map.h"
#include "bench/core/text.h"

/* Starts zeroed. */
struct text_list {
    char **items;
    size_t count, capacity;
    struct hash_map positions; /* from 1, for text_list_intern */
};

/* A copy, with U+FFFD for bytes that are not UTF-8. NULL for NULL. Free it. */
char *text_copy_valid(const char *text);
/* The same, but one copy serves all who ask and is never freed: for names that every run repeats.
 */
const char *text_shared(const char *text);

void text_list_add(struct text_list *list, const char *format, ...) PRINTF_LIKE(2, 3);
/* The position of `text`, which is added if it is new. Do not mix it with text_list_add. */
size_t text_list_intern(struct text_list *list, const char *text);
bool text_list_has(const struct text_list *list, const char *text);
void text_list_release(struct text_list *list);

json_t *text_list_json(const struct text_list *list);
/* Adds the strings of an array. */
void text_list_read(struct text_list *list, const json_t *array);

#endif
