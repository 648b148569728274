#include "probes/measure/json_sink.h"

#include <assert.h>

#include "probes/measure/json.h"

static void add(struct json_sink *sink, const char *key, json_t *value)
{
    struct tree_sink *tree = (struct tree_sink *)sink;
    if (key)
        json_object_set_new(tree->open[tree->depth - 1], key, value);
    else if (tree->depth)
        json_array_append_new(tree->open[tree->depth - 1], value);
}

static void open_container(struct json_sink *sink, const char *key, json_type type)
{
    struct tree_sink *tree = (struct tree_sink *)sink;
    assert(tree->depth < TREE_SINK_DEPTH);
    json_t *container = type == JSON_OBJECT ? json_object() : json_array();
    add(sink, key, container);
    tree->open[tree->depth++] = container;
}

static void close_container(struct json_sink *sink, json_type type)
{
    (void)type;
    ((struct tree_sink *)sink)->depth--;
}

static void add_figure(struct json_sink *sink, const char *key, double value)
{
    add(sink, key, json_figure(value));
}

static void add_integer(struct json_sink *sink, const char *key, json_int_t value)
{
    add(sink, key, json_integer(value));
}

static void add_scalar(struct json_sink *sink, const char *key, json_t *value)
{
    add(sink, key, json_incref(value));
}

struct tree_sink tree_sink_start(void)
{
    return (struct tree_sink){ .sink = { open_container, close_container, add_figure, add_integer,
                                         add_scalar } };
}
