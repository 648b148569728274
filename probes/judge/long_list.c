#include "probes/judge/long_list.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/judge/json_line.h"

enum { INDENT = 2, MEMBER_DEPTH = 1, ITEM_DEPTH = 2 };

json_t *long_list_get(const struct long_list *list, size_t index)
{
    return index < list->count ? list->item(list, index) : NULL;
}

/* Makes the text `size` longer, and returns the part to fill in. */
static char *extend(struct text *out, size_t size)
{
    if (out->length + size > out->capacity)
        out->data = grow(out->data, &out->capacity, out->length + size, 1);
    out->length += size;
    return out->data + out->length - size;
}

static void new_line(struct text *out, size_t depth)
{
    char *line = extend(out, 1 + INDENT * depth);
    *line = '\n';
    memset(line + 1, ' ', INDENT * depth);
}

static size_t token_length(const char *json)
{
    static const bool ends_word[256] = { [0] = true,   ['"'] = true, ['{'] = true, ['}'] = true,
                                         ['['] = true, [']'] = true, [','] = true, [':'] = true };
    size_t length = 1;
    if (*json == '"') {
        while (json[length] && json[length] != '"')
            length += json[length] == '\\' && json[length + 1] ? 2 : 1;
        return length + (json[length] != '\0');
    }
    while (!ends_word[(unsigned char)*json] && !ends_word[(unsigned char)json[length]])
        length++;
    return length;
}

/* Lays out sound JSON as RESULT_JSON_FLAGS would, far faster than parsing it would. */
static void add_indented(struct text *out, const char *json, size_t depth)
{
    bool opened = false;
    for (size_t length; *json; json += length) {
        length = 1;
        if ((unsigned char)*json <= ' ')
            continue;
        bool closes = *json == '}' || *json == ']';
        depth -= closes;
        if (opened != closes)
            new_line(out, depth);
        length = token_length(json);
        memcpy(extend(out, length), json, length);
        opened = *json == '{' || *json == '[';
        depth += opened;
        if (*json == ':')
            *extend(out, 1) = ' ';
        else if (*json == ',')
            new_line(out, depth);
    }
}

/* Takes the value, which may be NULL. */
static char *text_of(json_t *value)
{
    struct text line = { 0 };
    if (value)
        json_line_add(&line, value);
    json_decref(value);
    return line.data;
}

static void add_value(struct text *out, json_t *value)
{
    char *text = text_of(value);
    add_indented(out, text, MEMBER_DEPTH);
    free(text);
}

static void flush(struct text *out, FILE *stream)
{
    fwrite(out->data, 1, out->length, stream);
    out->length = 0;
}

static bool write_items(struct text *out, const struct long_list *list, FILE *stream)
{
    for (size_t i = 0; i < list->count && !ferror(stream); i++) {
        char *text = list->text ? list->text(list, i) : text_of(list->item(list, i));
        if (!text)
            return false;
        *extend(out, 1) = i ? ',' : '[';
        new_line(out, ITEM_DEPTH);
        add_indented(out, text, ITEM_DEPTH);
        free(text);
        flush(out, stream);
    }
    new_line(out, MEMBER_DEPTH);
    *extend(out, 1) = ']';
    return true;
}

bool long_lists_write(const json_t *object, const struct long_list *lists, size_t count,
                      FILE *stream)
{
    struct text out = { 0 };
    bool whole = true;
    char before = '{';
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        *extend(&out, 1) = before;
        before = ',';
        new_line(&out, MEMBER_DEPTH);
        add_value(&out, json_string(key));
        add_indented(&out, ":", MEMBER_DEPTH);
        size_t i = 0;
        while (i < count && !(lists[i].count && strcmp(lists[i].key, key) == 0))
            i++;
        if (i == count)
            add_value(&out, json_incref(value));
        else if (!(whole = write_items(&out, &lists[i], stream)))
            break;
    }
    if (whole) {
        new_line(&out, 0);
        *extend(&out, 1) = '}';
        flush(&out, stream);
    }
    free(out.data);
    return whole;
}
