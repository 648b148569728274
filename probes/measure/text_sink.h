/* JSON as text, byte for byte as jansson writes it, which takes several times as long. */
#ifndef LAGBENCH_PROBES_MEASURE_TEXT_SINK_H
#define LAGBENCH_PROBES_MEASURE_TEXT_SINK_H

#include <stdbool.h>

#include "probes/measure/json_sink.h"

struct text_sink {
    struct json_sink sink;
    json_dump_callback_t take;
    void *context;
    size_t flags;
    size_t depth;
    bool at_start; /* of an object or array */
    size_t used;
    char bytes[16384];
};

/* Of jansson's flags, it knows JSON_INDENT, JSON_COMPACT and JSON_REAL_PRECISION. */
void text_sink_start(struct text_sink *text, json_dump_callback_t take, void *context,
                     size_t flags);
/* Hands over what it still holds. */
void text_sink_flush(struct text_sink *text);

#endif
