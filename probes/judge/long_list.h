/*
 * A list in a result that may be too long to hold as a tree, such as a sweep's runs. The result has
 * an empty list in its place, and the items are made or read one at a time.
 */
#ifndef LAGBENCH_PROBES_JUDGE_LONG_LIST_H
#define LAGBENCH_PROBES_JUDGE_LONG_LIST_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

struct long_list {
    const char *key;
    size_t count;
    const void *owner;
    /* It has one of these. Each gives NULL for an item that cannot be read. */
    json_t *(*item)(const struct long_list *list, size_t index);
    char *(*text)(const struct long_list *list, size_t index); /* as JSON, to free */
};

/* A new reference; NULL past the end too. The list must have `item`. */
json_t *long_list_get(const struct long_list *list, size_t index);

/*
 * Writes the object as RESULT_JSON_FLAGS would, with each list's items in place of the empty list
 * under its key. False if an item could not be read. Write errors are left in the stream.
 */
bool long_lists_write(const json_t *object, const struct long_list *lists, size_t count,
                      FILE *stream);

#endif
