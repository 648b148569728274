/* What a shell may offer for an operand or a flag's value. */
#ifndef LAGBENCH_CLI_MANUAL_COMPLETION_H
#define LAGBENCH_CLI_MANUAL_COMPLETION_H

#include <stdio.h>

#include "bench/cli/command.h"

/* Names the shell function that completes it, after "_lagbench_". */
const char *completer_of_operands(const struct command *command);
const char *completer_of_flag(const struct flag *flag);

/* Each list of words, as a shell array named `scenarios` and so on, local to a function. */
void completion_write_words(FILE *out);

#endif
