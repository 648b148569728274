/*
 * A file that holds a JSON object, in any encoding. Its long lists stay on the disk, and an item is
 * parsed each time that it is asked for.
 */
#ifndef LAGBENCH_RUN_JSON_FILE_H
#define LAGBENCH_RUN_JSON_FILE_H

#include <jansson.h>

#include "bench/core/error.h"

enum { JSON_FILE_MOST_LISTS = 3 };

struct json_file;

/* The lists under `keys` are the long ones, numbered in that order. NULL on error. */
struct json_file *json_file_open(const char *path, const char *const *keys, size_t key_count,
                                 struct error *error);
void json_file_close(struct json_file *file);

/* With the long lists empty. It belongs to the file. JSON that is no object comes whole. */
json_t *json_file_root(const struct json_file *file);
size_t json_file_count(const struct json_file *file, size_t list);
/* A new reference; NULL if the item is damaged or cannot be read. */
json_t *json_file_item(const struct json_file *file, size_t list, size_t index,
                       struct error *error);

#endif
