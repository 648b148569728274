#include <string.h>

#include "bench/cli/manual/completion.h"
#include "bench/cli/manual/manual.h"
#include "bench/cli/manual/tables.h"

static const char completers[] =
    "#compdef lagbench\n"
    "# Made by `lagbench manual zsh`.\n"
    "\n"
    "_lagbench_nothing() { return 1 }\n"
    "_lagbench_file() { _files }\n"
    "_lagbench_folder() { _files -/ }\n"
    "_lagbench_built_in() { compadd -a scenarios }\n"
    "_lagbench_scenario() {\n"
    "    _alternative 'scenarios:built-in scenario:_lagbench_built_in' \\\n"
    "        'files:Lua file:_files -g \"*.lua\"'\n"
    "}\n"
    "_lagbench_name() { compadd -a scenarios media topologies }\n"
    "_lagbench_manual() { compadd -a manuals }\n"
    "_lagbench_format() { compadd -a formats }\n"
    "_lagbench_log_form() { compadd plain gzip none }\n"
    "_lagbench_key() { compadd -S = -a keys }\n"
    "_lagbench_metric() { compadd -S '' -a metrics }\n"
    "_lagbench_request() {\n"
    "    case $CURRENT:$words[3] in\n"
    "    2:*) _lagbench_folder ;;\n"
    "    3:*) compadd status set outage partition rebind move reset mark save ;;\n"
    "    *:set) _lagbench_key ;;\n"
    "    *:outage) compadd -a media ;;\n"
    "    esac\n"
    "}\n"
    "_lagbench_topology() { compset -P '*,'; compadd -q -S , -a topologies || _files -g '*.lua' }\n"
    "\n"
    "_lagbench() {\n";

/* For the inside of single quotes, in a specification where `special` would end the field. */
static void write_escaped(FILE *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            fputc('\\', out);
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fputc(*text, out);
    }
}

static void write_flag(FILE *out, const struct flag *flag)
{
    fprintf(out, "            '%s--%s%s[", flag->repeats ? "*" : "", flag->name,
            flag->value ? "=" : "");
    write_escaped(out, flag->help, "\\[]");
    fputc(']', out);
    if (flag->value) {
        fputc(':', out);
        write_escaped(out, flag->value, "\\:");
        fprintf(out, ":_lagbench_%s", completer_of_flag(flag));
    }
    fputs("' \\\n", out);
}

static void write_command(FILE *out, const struct command *command)
{
    const struct flag *flag;
    fprintf(out, "    %s)\n        _arguments \\\n", command->name);
    for (size_t i = 0; (flag = command_flag(command, i)); i++)
        write_flag(out, flag);
    fprintf(out, "            '--help[show usage]' '*:operand:_lagbench_%s'\n        ;;\n",
            completer_of_operands(command));
}

void manual_zsh_completion(FILE *out)
{
    fputs(completers, out);
    completion_write_words(out);
    fputs("    if (( CURRENT == 2 )); then\n        local -a described=(\n", out);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(out, "            '%s:", (*command)->name);
        write_escaped(out, (*command)->summary, "\\");
        fputs("'\n", out);
    }
    fputs("        )\n"
          "        _describe command described || compadd -- --help --version\n"
          "        return\n"
          "    fi\n"
          "    shift words\n"
          "    (( CURRENT-- ))\n"
          "    case $words[1] in\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        write_command(out, *command);
    fputs("    esac\n}\n\n_lagbench \"$@\"\n", out);
}
