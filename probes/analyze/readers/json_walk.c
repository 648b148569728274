#include "probes/analyze/readers/json_walk.h"

enum { FIRST_LOOK_BYTES = 4096 };

int json_walk_peek(struct json_walk *walk)
{
    const uint8_t *bytes;
    for (size_t size; (size = source_peek(walk->source, 1, &bytes)) > 0;) {
        size_t spaces = 0;
        while (spaces < size && bytes[spaces] <= ' ')
            spaces++;
        int next = spaces < size ? bytes[spaces] : JSON_WALK_END;
        source_skip(walk->source, spaces);
        if (next != JSON_WALK_END)
            return next;
    }
    return JSON_WALK_END;
}

bool json_walk_accept(struct json_walk *walk, int wanted)
{
    return json_walk_peek(walk) == wanted && source_skip(walk->source, 1);
}

bool json_walk_expect(struct json_walk *walk, int wanted, struct error *error)
{
    walk->cut_off = json_walk_peek(walk) == JSON_WALK_END;
    return json_walk_accept(walk, wanted) || fail(error, "'%c' is missing", wanted);
}

size_t json_value_length(const uint8_t *bytes, size_t size)
{
    static const bool is_mark[256] = { ['"'] = true, ['{'] = true, ['}'] = true, ['['] = true,
                                       [']'] = true, [','] = true, [':'] = true };
    size_t depth = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = bytes[i];
        if (!is_mark[byte])
            continue;
        if (byte == '"') {
            while (++i < size && bytes[i] != '"')
                i += bytes[i] == '\\';
        } else if (byte == '{' || byte == '[') {
            depth++;
        } else if (depth == 0 && i > 0) {
            return i;
        } else if ((byte == '}' || byte == ']') && (depth == 0 || --depth == 0)) {
            return i + 1;
        }
    }
    return 0;
}

size_t json_walk_measure(struct json_walk *walk, struct error *error)
{
    json_walk_peek(walk);
    for (size_t wanted = FIRST_LOOK_BYTES;;) {
        const uint8_t *bytes;
        size_t size = source_peek(walk->source, wanted, &bytes);
        size_t length = json_value_length(bytes, size);
        if (length)
            return length;
        if (size < wanted || size >= walk->largest_bytes) {
            walk->cut_off = size < wanted;
            error_set(error, EXIT_BAD_INPUT, "a value does not end");
            return 0;
        }
        wanted = 2 * size;
    }
}

json_t *json_walk_take(struct json_walk *walk, struct error *error)
{
    size_t length = json_walk_measure(walk, error);
    if (length == 0)
        return NULL;
    const uint8_t *bytes;
    source_peek(walk->source, length, &bytes);
    json_error_t problem;
    json_t *value = json_loadb((const char *)bytes, length, JSON_DECODE_ANY, &problem);
    if (value)
        source_skip(walk->source, length);
    else
        error_set(error, EXIT_BAD_INPUT, "%s", problem.text);
    return value;
}
