#include "probes/judge/json_line.h"

#include "probes/measure/json.h"

#define LINE_FLAGS ((RESULT_JSON_FLAGS & ~(size_t)JSON_MAX_INDENT) | JSON_COMPACT)

void json_line_add(struct text *line, const json_t *value)
{
    json_write_with(value, json_take_as_text, line, LINE_FLAGS);
}
