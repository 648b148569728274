/* --help, and text laid out for an 80-column terminal. */
#ifndef LAGBENCH_CLI_HELP_H
#define LAGBENCH_CLI_HELP_H

#include <stdio.h>

#include "bench/cli/command.h"

void help_overview(FILE *out);
void help_command(FILE *out, const struct command *command);

/* Prints `term`, then `text` wrapped from column `indent`. Newlines in the text are kept. */
void print_entry(FILE *out, const char *term, int indent, const char *text);

#endif
