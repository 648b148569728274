#include "bench/cli/help.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 80, FLAG_COLUMN = 24 };

void print_entry(FILE *out, const char *term, int indent, const char *text)
{
    int column = *term ? fprintf(out, "  %s", term) : 0;
    if (*term && column + 2 > indent) {
        fputc('\n', out);
        column = 0;
    }
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        int padding = column > indent ? 1 : indent - column;
        column += fprintf(out, "%*s%.*s", length ? padding : 0, "", length, text);
        text += length;
        if (*text == '\n') {
            fputc('\n', out);
            column = 0;
        }
        text += *text != '\0';
    }
    if (column)
        fputc('\n', out);
}

void help_overview(FILE *out)
{
    fputs("lagbench: a network condition emulator and test bench for multiplayer games\n\n"
          "Usage: lagbench COMMAND [ARGUMENT...]\n\nCommands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        print_entry(out, (*command)->name, 12, (*command)->summary);
    fputs("\nExample:\n  lagbench compare wifi-ap 3g --topology p2p,server-repeat\n\n"
          "`lagbench COMMAND --help` gives a command's flags, and --version the version.\n"
          "Exit status: 0 done; 1 an expectation or a peer failed, or no packet crossed;\n"
          "2 bad usage or input; 3 this machine cannot do it.\n",
          out);
}

void help_command(FILE *out, const struct command *command)
{
    const char *operands = command->operands ? command->operands : "";
    fprintf(out, "Usage: lagbench %s%s%s%s\n\n", command->name, *operands ? " " : "", operands,
            command->flag_groups ? " [FLAG...]" : "");
    char *about = text_format("%s.%s%s", command->summary, command->details ? " " : "",
                              command->details ? command->details : "");
    print_entry(out, "", 0, about);
    free(about);

    if (command->flag_groups)
        fputs("\nFlags:\n", out);
    for (const struct flag *const *group = command->flag_groups; group && *group; group++) {
        for (const struct flag *flag = *group; flag->name; flag++) {
            char *term = text_format("--%s %s", flag->name, flag->value ? flag->value : "");
            print_entry(out, term, FLAG_COLUMN, flag->help);
            free(term);
        }
    }
    fputs("\nExample:\n", out);
    for (const char *line = command->example; *line;) {
        size_t length = strcspn(line, "\n");
        fprintf(out, "  %.*s\n", (int)length, line);
        line += length + (line[length] != '\0');
    }
}
