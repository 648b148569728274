#include "bench/cli/command.h"

extern const struct command list_command;
extern const struct command show_command;
extern const struct command check_command;
extern const struct command sim_command;

/* In the order of --help. */
const struct command *const commands[] = {
    &list_command,
    &show_command,
    &check_command,
    &sim_command,
    /* One a line. */
    NULL,
};
