#include "probes/measure/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/text.h"
#include "probes/measure/flow_figures.h"
#include "probes/measure/text_sink.h"

json_t *json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* The length of the UTF-8 character that starts here, as jansson judges it; 0 if it is none. */
static size_t character_length(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return 1;
    for (size_t length = 2; length <= 4 && text[length - 1]; length++) {
        json_t *character = json_stringn(text, length);
        json_decref(character);
        if (character)
            return length;
    }
    return 0;
}

json_t *json_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    if (string || !text)
        return string;

    struct text repaired = { 0 };
    while (*text) {
        size_t length = character_length(text);
        text_add_bytes(&repaired, length ? text : "\xef\xbf\xbd", length ? length : 3);
        text += length ? length : 1;
    }
    string = json_string(repaired.data);
    free(repaired.data);
    return string;
}

json_t *json_at(const json_t *root, const char *path)
{
    size_t length = strcspn(path, ".");
    json_t *step = json_object_getn(root, path, length);
    return step && path[length] ? json_at(step, path + length + 1) : step;
}

double json_figure_at(const json_t *root, const char *path)
{
    const json_t *value = json_at(root, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *json_text_at(const json_t *root, const char *path)
{
    const char *text = json_string_value(json_at(root, path));
    return text ? text : "";
}

static void put_value(struct json_sink *sink, const char *key, json_t *value)
{
    if (flow_is_packed(value)) {
        packed_flow_write(value, sink);
    } else if (json_is_object(value)) {
        const char *name;
        json_t *member;
        sink->open(sink, key, JSON_OBJECT);
        json_object_foreach(value, name, member)
            put_value(sink, name, member);
        sink->close(sink, JSON_OBJECT);
    } else if (json_is_array(value)) {
        sink->open(sink, key, JSON_ARRAY);
        for (size_t i = 0, count = json_array_size(value); i < count; i++)
            put_value(sink, NULL, json_array_get(value, i));
        sink->close(sink, JSON_ARRAY);
    } else if (value) {
        sink->scalar(sink, key, value);
    }
}

void json_write_with(const json_t *json, json_dump_callback_t take, void *context, size_t flags)
{
    struct text_sink text;
    text_sink_start(&text, take, context, flags);
    put_value(&text.sink, NULL, (json_t *)json);
    text_sink_flush(&text);
}

static int write_to_stream(const char *bytes, size_t size, void *stream)
{
    if (!ferror(stream))
        fwrite(bytes, 1, size, stream);
    return 0;
}

void json_write(const json_t *json, FILE *stream, size_t flags)
{
    json_write_with(json, write_to_stream, stream, flags);
}

int json_take_as_text(const char *bytes, size_t size, void *text)
{
    text_add_bytes(text, bytes, size);
    return 0;
}
