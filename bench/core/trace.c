#include "bench/core/trace.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"

enum { QUOTED_BYTES = 40 };

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static bool refuse_line(const char *text, size_t length, struct error *error)
{
    char quoted[QUOTED_BYTES + 1] = "";
    for (size_t i = 0; i < length && i < QUOTED_BYTES; i++)
        quoted[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    return fail(error,
                "'%s' is not a time: each line of a Mahimahi trace is one whole number of "
                "milliseconds, such as 12",
                quoted);
}

static bool take_time(struct trace_reader *reader, const char *text, size_t length,
                      struct error *error)
{
    if (reader->blank_line) {
        reader->line = reader->blank_line;
        return fail(error, "an empty line inside the trace; remove it");
    }
    uint64_t ms = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] < '0' || text[i] > '9')
            return refuse_line(text, length, error);
        ms = ms * 10 + (uint64_t)(text[i] - '0');
        if (ms > UINT32_MAX)
            return fail(error, "the time is past 49 days; a trace counts milliseconds from 0");
    }
    if (ms < reader->last_ms)
        return fail(error, "%u comes after %u: the times of a trace must not decrease",
                    (unsigned)ms, reader->last_ms);
    reader->last_ms = (uint32_t)ms;
    reader->count++;
    return true;
}

enum trace_line trace_read_line(struct trace_reader *reader, const char *text, size_t length,
                                struct error *error)
{
    const char *end = text + length;
    if (++reader->line == 1 && length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    while (text < end && is_blank(*text))
        text++;
    while (text < end && is_blank(end[-1]))
        end--;
    if (text < end)
        return take_time(reader, text, (size_t)(end - text), error) ? TRACE_OPPORTUNITY : TRACE_BAD;
    if (!reader->blank_line)
        reader->blank_line = reader->line;
    return TRACE_BLANK;
}

bool trace_read_end(struct trace_reader *reader, struct error *error)
{
    reader->line = reader->count ? reader->count : 1;
    if (!reader->count)
        return fail(error, "the trace is empty; the single line 1 would mean 12 Mbit/s");
    if (!reader->last_ms)
        return fail(error, "the trace takes no time: its last line must be above 0");
    return true;
}

bool trace_parse(const char *name, const char *text, size_t size, struct trace *trace,
                 struct error *error)
{
    struct trace_reader reader = { 0 };
    uint32_t *times_ms = NULL;
    size_t capacity = 0;
    enum trace_line kind = TRACE_BLANK;
    for (size_t at = 0; at < size && kind != TRACE_BAD;) {
        const char *newline = memchr(text + at, '\n', size - at);
        size_t length = newline ? (size_t)(newline - text) - at : size - at;
        kind = trace_read_line(&reader, text + at, length, error);
        if (kind == TRACE_OPPORTUNITY) {
            times_ms = grow(times_ms, &capacity, reader.count, sizeof(*times_ms));
            times_ms[reader.count - 1] = reader.last_ms;
        }
        at += length + 1;
    }
    if (kind == TRACE_BAD || !trace_read_end(&reader, error)) {
        free(times_ms);
        return fail_at(error, "%s:%zu", name, reader.line);
    }
    *trace = (struct trace){ times_ms, reader.count };
    return true;
}
