/*
 * Mahimahi traces. Each line is one chance to deliver TRACE_OPPORTUNITY_BYTES, in whole
 * milliseconds from the start. After the last line the trace repeats, shifted by its last time.
 */
#ifndef LAGBENCH_CORE_TRACE_H
#define LAGBENCH_CORE_TRACE_H

#include <stddef.h>
#include <stdint.h>

#include "bench/core/error.h"

enum {
    TRACE_OPPORTUNITY_BYTES = 1504,
    TRACE_HEADER_BYTES = 4, /* what each packet costs beyond its IP length */
};

/* Reads a trace line by line, in constant memory. Starts zeroed. */
struct trace_reader {
    size_t line;       /* the line last read, or after a failure the one at fault; from 1 */
    size_t count;      /* of opportunities so far */
    uint32_t last_ms;  /* the latest of them */
    size_t blank_line; /* the first empty line, which only more of its kind may follow */
};

enum trace_line { TRACE_BAD, TRACE_BLANK, TRACE_OPPORTUNITY };

/*
 * Takes the next line, without its LF; an opportunity's time is then in `last_ms`. What editors
 * add is let through: a BOM, CR, spaces around the number, empty lines at the end.
 * Errors do not name the place: put the file and `line` before them.
 */
enum trace_line trace_read_line(struct trace_reader *reader, const char *text, size_t length,
                                struct error *error);
/* After the last line: refuses a trace that is empty or takes no time. */
bool trace_read_end(struct trace_reader *reader, struct error *error);

struct trace {
    uint32_t *times_ms; /* ascending; free it */
    size_t count;
};

/* A whole file's text. Errors start with "NAME:LINE: ". */
bool trace_parse(const char *name, const char *text, size_t size, struct trace *trace,
                 struct error *error);

#endif
