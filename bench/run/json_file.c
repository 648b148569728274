#include "bench/run/json_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/core/memory.h"
#include "bench/core/spool.h"
#include "probes/analyze/readers/input.h"
#include "probes/analyze/readers/json_walk.h"
#include "probes/analyze/readers/text_source.h"

struct item_ranges {
    struct byte_range *items;
    size_t count, capacity;
};

struct json_file {
    char *path;
    struct input input;
    struct text_source text;
    /* A plain file is read again in place. A pipe or UTF-16 is copied to the spool as it comes. */
    bool in_place;
    struct source copied;
    struct spool spool;
    struct json_walk walk;
    json_t *root;
    struct item_ranges lists[JSON_FILE_MOST_LISTS];
};

static size_t read_and_copy(struct source *source, uint8_t *into, size_t size)
{
    struct json_file *file = CONTAINER_OF(source, struct json_file, copied);
    size = source_take(&file->text.source, into, size);
    spool_add(&file->spool, into, size);
    return size;
}

static bool read_again(const struct json_file *file, struct byte_range range, char *into)
{
    return file->in_place ? byte_range_read(file->input.fd, range, into)
                          : spool_read(&file->spool, range, into);
}

static size_t lines_before(const struct json_file *file, uint64_t end)
{
    char block[65536];
    size_t lines = 0;
    for (struct byte_range range = { 0 }; range.offset < end; range.offset += range.size) {
        range.size = end - range.offset < sizeof block ? end - range.offset : sizeof block;
        if (!read_again(file, range, block))
            break;
        for (size_t i = 0; i < range.size; i++)
            lines += block[i] == '\n';
    }
    return lines;
}

/* `line` counts from 1 at the offset. */
static bool fail_as_damaged(const struct json_file *file, uint64_t offset, int line,
                            const char *problem, struct error *error)
{
    return fail(error, "%s:%zu: damaged, incomplete or not JSON: %s", file->path,
                lines_before(file, offset) + (size_t)line, problem);
}

static json_t *parse(const struct json_file *file, struct byte_range range, const void *bytes,
                     struct error *error)
{
    json_error_t problem;
    json_t *value = json_loadb(bytes, range.size, JSON_DECODE_ANY, &problem);
    if (!value)
        fail_as_damaged(file, range.offset, problem.line, problem.text, error);
    return value;
}

static bool expect(struct json_file *file, int wanted, struct error *error)
{
    struct error problem = { 0 };
    return json_walk_expect(&file->walk, wanted, &problem) ||
           fail_as_damaged(file, file->walk.source->offset, 1, problem.message, error);
}

/* Where the next value lies. One that does not end takes the rest, for jansson to find fault with.
 */
static struct byte_range next_range(struct json_file *file, const uint8_t **bytes)
{
    size_t length = json_walk_measure(&file->walk, &(struct error){ 0 });
    size_t available = source_peek(file->walk.source, length, bytes);
    return (struct byte_range){ file->walk.source->offset, length ? length : available };
}

static json_t *take_value(struct json_file *file, struct error *error)
{
    const uint8_t *bytes;
    struct byte_range range = next_range(file, &bytes);
    json_t *value = parse(file, range, bytes, error);
    source_skip(file->walk.source, range.size);
    return value;
}

static bool find_items(struct json_file *file, struct item_ranges *list, struct error *error)
{
    while (!json_walk_accept(&file->walk, ']')) {
        if (list->count > 0 && !expect(file, ',', error))
            return false;
        const uint8_t *bytes;
        list->items = grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
        list->items[list->count] = next_range(file, &bytes);
        source_skip(file->walk.source, list->items[list->count++].size);
    }
    return true;
}

/* A lost quote or brace shows only further on, so the last items found may hold the real fault. */
static void blame_damaged_item(const struct json_file *file, size_t list, struct error *error)
{
    size_t count = file->lists[list].count;
    json_t *item;
    for (size_t i = count > 2 ? count - 2 : 0;
         i < count && (item = json_file_item(file, list, i, error)); i++)
        json_decref(item);
}

static bool read_member(struct json_file *file, const char *key, const char *const *keys,
                        size_t key_count, struct error *error)
{
    for (size_t list = 0; list < key_count; list++) {
        if (strcmp(key, keys[list]) != 0)
            continue;
        file->lists[list].count = 0;
        if (!json_walk_accept(&file->walk, '['))
            break;
        json_object_set_new(file->root, key, json_array());
        if (find_items(file, &file->lists[list], error))
            return true;
        blame_damaged_item(file, list, error);
        return false;
    }
    return json_object_set_new(file->root, key, take_value(file, error)) == 0;
}

static bool read_object(struct json_file *file, const char *const *keys, size_t key_count,
                        struct error *error)
{
    file->root = json_object();
    for (bool first = true; !json_walk_accept(&file->walk, '}'); first = false) {
        if (!first && !expect(file, ',', error))
            return false;
        json_t *key = json_walk_peek(&file->walk) == '"' || expect(file, '"', error)
                          ? take_value(file, error)
                          : NULL;
        bool read = key && expect(file, ':', error) &&
                    read_member(file, json_string_value(key), keys, key_count, error);
        json_decref(key);
        if (!read)
            return false;
    }
    return json_walk_peek(&file->walk) == JSON_WALK_END ||
           fail_as_damaged(file, file->walk.source->offset, 1, "more follows its end", error);
}

static bool read_root(struct json_file *file, const char *const *keys, size_t key_count,
                      struct error *error)
{
    const uint8_t *bytes;
    struct source *source = file->walk.source;
    size_t size = source_peek(source, 1, &bytes);
    if (size == 0)
        return fail(error, "%s is empty; run the command that made it again", file->path);
    size_t spaces = 0;
    while (spaces < size && bytes[spaces] <= ' ')
        spaces++;
    if (spaces < size && bytes[spaces] == '{')
        return source_skip(source, spaces + 1) && read_object(file, keys, key_count, error);
    /* Only its start, so that naming a large capture by mistake costs nothing. */
    file->root = parse(file, (struct byte_range){ source->offset, size }, bytes, error);
    return file->root;
}

struct json_file *json_file_open(const char *path, const char *const *keys, size_t key_count,
                                 struct error *error)
{
    struct json_file *file = allocate(1, sizeof *file);
    /* To input_open, "-" is standard input. */
    if (!input_open(&file->input, strcmp(path, "-") == 0 ? "./-" : path, error)) {
        free(file);
        error_locate(error, "%s", path);
        return NULL;
    }
    struct stat status;
    file->path = text_copy(path);
    text_source_start(&file->text, file->input.source);
    file->in_place = file->text.encoding == ENCODING_BYTES &&
                     file->input.source == &file->input.file &&
                     fstat(file->input.fd, &status) == 0 && S_ISREG(status.st_mode);
    file->copied.read = read_and_copy;
    file->walk = (struct json_walk){ .source = file->in_place ? file->input.source : &file->copied,
                                     .largest_bytes = SIZE_MAX };
    bool read = read_root(file, keys, key_count, error);
    if (file->input.error.status)
        read = fail(error, "%s: %s", path, file->input.error.message);
    if (read)
        return file;
    json_file_close(file);
    return NULL;
}

void json_file_close(struct json_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < JSON_FILE_MOST_LISTS; i++)
        free(file->lists[i].items);
    json_decref(file->root);
    spool_release(&file->spool);
    source_close(&file->copied);
    text_source_release(&file->text);
    input_close(&file->input);
    free(file->path);
    free(file);
}

json_t *json_file_root(const struct json_file *file)
{
    return file->root;
}

size_t json_file_count(const struct json_file *file, size_t list)
{
    return file->lists[list].count;
}

/* Indentation is half of a result, and jansson is slow to step over it. Returns the new size. */
static size_t unindent(char *text, size_t size)
{
    char *kept = text;
    for (const char *line = text, *end = text + size; line < end;) {
        const char *line_feed = memchr(line, '\n', (size_t)(end - line));
        size_t length = (size_t)((line_feed ? line_feed + 1 : end) - line);
        kept = (char *)memmove(kept, line, length) + length;
        for (line += length; line < end && *line == ' ';)
            line++;
    }
    return (size_t)(kept - text);
}

json_t *json_file_item(const struct json_file *file, size_t list, size_t index, struct error *error)
{
    struct byte_range range = file->lists[list].items[index];
    char *text = allocate(range.size, 1);
    json_t *item = NULL;
    if (read_again(file, range, text)) {
        range.size = unindent(text, range.size);
        item = parse(file, range, text, error);
    } else {
        error_set(error, EXIT_BAD_INPUT, "%s changed or failed while it was being read: %s",
                  file->path, strerror(errno));
    }
    free(text);
    return item;
}
