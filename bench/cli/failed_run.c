#include "bench/cli/failed_run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/core/memory.h"
#include "bench/core/placeholders.h"
#include "bench/run/stored_findings.h"
#include "bench/script/built_in.h"
#include "probes/measure/json.h"
#include "reports/report.h"

extern const struct command run_command;

static const char *const commands_of_peers[] = { "server", "peer", NULL };

bool flag_describes_peers(const struct arguments *arguments, const struct argument *given)
{
    static const char *const others[] = { "players", "dissector", "watchdog", "time-step", NULL };
    if (strcmp(given->flag->name, "set") != 0)
        return flag_is_among(given->flag, commands_of_peers) || flag_is_among(given->flag, others);
    char *key = assignment_key(given->value);
    bool used = false;
    for (size_t i = 0; i < arguments->flag_count; i++)
        used |= flag_is_among(arguments->flags[i].flag, commands_of_peers) &&
                placeholder_in(arguments->flags[i].value, key);
    free(key);
    return used;
}

/* The folder itself, or in a sweep that of the first run that failed. NULL if none did. Free it. */
static char *folder_of_failure(const char *folder, const struct stored_findings *stored,
                               const char **command)
{
    const json_t *result = stored->findings.result;
    const struct comparison *sweep = stored->comparison;
    *command = json_text_at(result, "command");
    if (report_kind(result) != REPORT_HUNT && !sweep)
        return json_array_size(json_object_get(result, "failures")) ? text_copy(folder) : NULL;
    for (size_t i = 0; sweep && i < sweep->run_count; i++) {
        const struct kept_run *run = &sweep->runs[i];
        if (run->folder) {
            *command = run->command ? run->command : "";
            return text_format("%s/%s", folder, run->folder);
        }
    }
    return NULL;
}

static bool is_wanted(const struct arguments *given, const struct arguments *stored,
                      const struct argument *flag)
{
    static const char *const checks[] = { "fail-on-output", "warm-up", NULL };
    bool own_peers = flag_given(given, "peer") || flag_given(given, "server");
    if (flag_is_among(flag->flag, checks))
        return !flag_given(given, flag->flag->name);
    return !own_peers && flag_describes_peers(stored, flag) &&
           (strcmp(flag->flag->name, "set") == 0 || !flag_given(given, flag->flag->name));
}

/* The stored flags come first, so that a --set of the user's wins. */
static bool add_stored_flags(struct failed_run *run, const struct arguments *given,
                             const char *command, struct error *error)
{
    if (!text_starts(command, "lagbench run "))
        return true;
    struct arguments stored = { 0 };
    bool read = wordexp(command, &run->words, WRDE_NOCMD) == 0 &&
                arguments_parse(&stored, &run_command, (int)run->words.we_wordc - 2,
                                run->words.we_wordv + 2, error);
    struct argument *flags = allocate(stored.flag_count + given->flag_count + 1, sizeof *flags);
    size_t count = 0;
    for (size_t i = 0; read && i < stored.flag_count; i++)
        if (is_wanted(given, &stored, &stored.flags[i]))
            flags[count++] = stored.flags[i];
    memcpy(flags + count, given->flags, given->flag_count * sizeof *flags);
    run->arguments.flags = run->own_flags = flags;
    run->arguments.flag_count += count;
    arguments_release(&stored);
    return read || fail(error, "%s: its result.json has a damaged command", given->operands[0]);
}

bool failed_run_open(struct failed_run *run, const struct arguments *given, struct error *error)
{
    const char *operand = given->operands[0];
    struct stat status;
    run->arguments = *given;
    if (built_in_find(operand) || stat(operand, &status) != 0 || !S_ISDIR(status.st_mode))
        return true;
    struct stored_findings stored = { 0 };
    if (!stored_result_load(&stored, operand, error)) {
        stored_findings_release(&stored);
        return false;
    }
    const char *command;
    char *folder = folder_of_failure(operand, &stored, &command);
    bool opened = folder ? add_stored_flags(run, given, command, error)
                         : fail(error,
                                "%s holds no run that failed, so there is nothing to shrink; name "
                                "a scenario to search",
                                operand);
    if (opened)
        run->script = text_format("%s/scenario.lua", folder);
    free(folder);
    stored_findings_release(&stored);
    return opened;
}

void failed_run_close(struct failed_run *run)
{
    if (run->words.we_wordv)
        wordfree(&run->words);
    free(run->own_flags);
    free(run->script);
}
