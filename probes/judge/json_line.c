#include "probes/judge/json_line.h"

#include "probes/measure/json.h"

#define LINE_FLAGS ((RESULT_JSON_FLAGS & ~(size_t)JSON_MAX_INDENT) | JSON_COMPACT)

static int add_bytes(const char *bytes, size_t size, void *line)
{
    text_add_bytes(line, bytes, size);
    return 0;
}

void json_line_add(struct text *line, const json_t *value)
{
    json_write_with(value, add_bytes, line, LINE_FLAGS);
}
