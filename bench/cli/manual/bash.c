#include "bench/cli/manual/completion.h"
#include "bench/cli/manual/manual.h"
#include "bench/cli/manual/tables.h"

static const char completers[] =
    "# bash completion for lagbench, made by `lagbench manual bash`.\n"
    "\n"
    "_lagbench_offer() { mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen \"$@\"); }\n"
    "_lagbench_words() { _lagbench_offer -W \"$*\" -- \"$current\"; }\n"
    "_lagbench_paths() {\n"
    "    compopt -o filenames 2>/dev/null\n"
    "    _lagbench_offer \"$@\" -- \"$current\"\n"
    "}\n"
    "_lagbench_nothing() { :; }\n"
    "_lagbench_file() { _lagbench_paths -f; }\n"
    "_lagbench_folder() { _lagbench_paths -d; }\n"
    "_lagbench_lua() { _lagbench_paths -f -X '!*.lua'; _lagbench_folder; }\n"
    "_lagbench_built_in() { _lagbench_words \"${scenarios[@]}\"; }\n"
    "_lagbench_scenario() { _lagbench_built_in; _lagbench_lua; }\n"
    "_lagbench_name() { _lagbench_words \"${scenarios[@]}\" \"${media[@]}\" \"${topologies[@]}\"; "
    "}\n"
    "_lagbench_manual() { _lagbench_words \"${manuals[@]}\"; }\n"
    "_lagbench_format() { _lagbench_words \"${formats[@]}\"; }\n"
    "_lagbench_log_form() { _lagbench_words plain gzip none; }\n"
    "_lagbench_key() {\n"
    "    compopt -o nospace 2>/dev/null\n"
    "    _lagbench_offer -S = -W \"${keys[*]}\" -- \"$current\"\n"
    "}\n"
    "_lagbench_metric() {\n"
    "    compopt -o nospace 2>/dev/null\n"
    "    current=${current#[\\\"\\']}\n"
    "    _lagbench_words \"${metrics[@]}\"\n"
    "}\n"
    "_lagbench_request() {\n"
    "    case $COMP_CWORD:${COMP_WORDS[3]} in\n"
    "    2:*) _lagbench_folder ;;\n"
    "    3:*) _lagbench_words status set outage partition rebind move reset mark save ;;\n"
    "    *:set) _lagbench_key ;;\n"
    "    *:outage) _lagbench_words \"${media[@]}\" ;;\n"
    "    esac\n"
    "}\n"
    "_lagbench_topology() {\n"
    "    local last=${current##*,}\n"
    "    _lagbench_offer -P \"${current%\"$last\"}\" -W \"${topologies[*]}\" -- \"$last\"\n"
    "    ((${#COMPREPLY[@]})) || _lagbench_lua\n"
    "}\n"
    "\n"
    "_lagbench() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    COMPREPLY=()\n"
    "    # bash splits --flag=value and KEY=VALUE into three words.\n"
    "    if [[ $current == = ]]; then\n"
    "        current=\n"
    "        [[ $previous == --* ]] || return 0\n"
    "    elif [[ $previous == = ]]; then\n"
    "        previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "        [[ $previous == --* ]] || return 0\n"
    "    fi\n";

static void write_command(FILE *out, const struct command *command)
{
    const struct flag *flag;
    fprintf(out, "    %s)\n        case $previous:$current in\n", command->name);
    for (size_t i = 0; (flag = command_flag(command, i)); i++) {
        if (flag->value)
            fprintf(out, "        --%s:*) _lagbench_%s ;;\n", flag->name, completer_of_flag(flag));
    }
    fputs("        *:-*) _lagbench_words --help", out);
    for (size_t i = 0; (flag = command_flag(command, i)); i++)
        fprintf(out, " --%s", flag->name);
    fprintf(out, " ;;\n        *) _lagbench_%s ;;\n        esac\n        ;;\n",
            completer_of_operands(command));
}

void manual_bash_completion(FILE *out)
{
    fputs(completers, out);
    completion_write_words(out);
    fputs("    if ((COMP_CWORD == 1)); then\n        _lagbench_words --help --version", out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, " %s", (*command)->name);
    fputs("\n        return\n    fi\n    case ${COMP_WORDS[1]} in\n", out);
    for (const struct command *const *command = commands; *command; command++)
        write_command(out, *command);
    fputs("    esac\n    return 0\n}\n\ncomplete -F _lagbench lagbench\n", out);
}
