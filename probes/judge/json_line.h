/* JSON on one line, with the digits of a stored result, so that a second trip through text changes
 * none. */
#ifndef LAGBENCH_PROBES_JUDGE_JSON_LINE_H
#define LAGBENCH_PROBES_JUDGE_JSON_LINE_H

#include <jansson.h>

#include "bench/core/text.h"

/* Adds no line feed. */
void json_line_add(struct text *line, const json_t *value);

#endif
