#include <stdio.h>

#include "bench/cli/command.h"
#include "bench/script/built_in.h"

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const struct embedded_file *file = built_in_find(arguments->operands[0]);
    if (file) {
        fputs(file->text, stdout);
        return EXIT_DONE;
    }
    struct hint hint = { .wrong = arguments->operands[0] };
    built_in_offer_names(&hint);
    error_set(error, EXIT_BAD_INPUT, "no built-in scenario is named '%.80s'; %s", hint.wrong,
              hint_text(&hint));
    return error->status;
}

const struct command show_command = {
    .name = "show",
    .operands = "NAME",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Print a built-in scenario's source, to copy",
    .example = "lagbench show wifi-ap > mine.lua",
    .run = run,
};
