/* Values for results. A figure that was not measured is null, never 0. */
#ifndef LAGBENCH_PROBES_MEASURE_JSON_H
#define LAGBENCH_PROBES_MEASURE_JSON_H

#include <jansson.h>
#include <stdio.h>

/* How every result is written. */
#define RESULT_JSON_FLAGS (JSON_INDENT(2) | JSON_REAL_PRECISION(12))

/* Null for NaN or infinity, so that 0.0 / 0.0 means "not measured". */
json_t *json_figure(double value);
/* Null for NULL. Bytes that are not UTF-8 become U+FFFD, where json_string would fail. */
json_t *json_text(const char *text);
/* Follows "game.input_latency_ms.p95" through objects; NULL if a step is missing. */
json_t *json_at(const json_t *root, const char *path);
/* The number there, or NaN. */
double json_figure_at(const json_t *root, const char *path);
/* The string there, or "". */
const char *json_text_at(const json_t *root, const char *path);
/* As json_dumpf and json_dump_callback, but quicker, and they unpack flows. See text_sink.h. */
void json_write(const json_t *json, FILE *stream, size_t flags);
void json_write_with(const json_t *json, json_dump_callback_t take, void *context, size_t flags);
/* A callback for those, which adds to the `struct text` that is its context. */
int json_take_as_text(const char *bytes, size_t size, void *text);

#endif
