/* Writes UTF-8 text so that it stays text. Control characters become spaces or U+FFFD. */
#ifndef LAGBENCH_REPORTS_ESCAPE_H
#define LAGBENCH_REPORTS_ESCAPE_H

#include <stdio.h>

/* For HTML and XML, in content and in quoted attributes. Keeps line ends. */
void write_markup(FILE *out, const char *text);
/* On one line, and safe inside a table's cell. */
void write_markdown(FILE *out, const char *text);
/* One field, which no spreadsheet takes for a formula. */
void write_csv_field(FILE *out, const char *text);

/* The bytes of the control character or non-character at `text`; 0 if it is an ordinary one. */
size_t control_length(const char *text);

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

#endif
