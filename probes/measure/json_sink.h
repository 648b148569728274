/* Takes JSON a piece at a time, so that the same code can make either a tree or text of it. */
#ifndef LAGBENCH_PROBES_MEASURE_JSON_SINK_H
#define LAGBENCH_PROBES_MEASURE_JSON_SINK_H

#include <jansson.h>

/* The first member of a sink's own struct. `key` is NULL within an array, and at the top. */
struct json_sink {
    void (*open)(struct json_sink *sink, const char *key, json_type object_or_array);
    void (*close)(struct json_sink *sink, json_type object_or_array);
    /* Null for NaN or infinity. */
    void (*figure)(struct json_sink *sink, const char *key, double value);
    void (*integer)(struct json_sink *sink, const char *key, json_int_t value);
    /* Any value that is no object or array. It stays the caller's. */
    void (*scalar)(struct json_sink *sink, const char *key, json_t *value);
};

enum { TREE_SINK_DEPTH = 4 };

/* Takes one object or array, and builds it in `open[0]`, which is then the caller's. */
struct tree_sink {
    struct json_sink sink;
    json_t *open[TREE_SINK_DEPTH];
    size_t depth;
};

struct tree_sink tree_sink_start(void);

#endif
