#include "bench/drivers/preloaded/replay/replay.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/cli/common.h"
#include "bench/cli/driver_choice.h"
#include "bench/cli/message.h"
#include "bench/core/limits.h"
#include "bench/core/units.h"
#include "bench/os/interrupt.h"
#include "bench/programs/supervisor.h"
#include "probes/measure/json.h"

#define SLOWEST_SPEED 0.001
#define FASTEST_SPEED 1e6

static const struct flag replay_flags[] = {
    { "peer", "N", "The peer to replay", false },
    { "life", "N", "Which life of a restarted peer to play: 2 follows its first restart", false },
    { "speed", "X", "Play at X times real time (default: as fast as it can)", false },
    { "until", "TIME|TIC", "Stop at a time (5s) or a tic (144), for a debugger to take over",
      false },
    { "under", "CMD", "Run the game under a tool: 'gdb --args', valgrind, 'perf record'", false },
    { "env", "NAME=VALUE", "Set a variable, over the recorded environment", true },
    { "watchdog", "TIME", "Fail the peer if it computes for this long without waiting (default 8s)",
      false },
    { "json", NULL, "Print the outcome as JSON; the peer's output goes to standard error", false },
    { 0 },
};

static bool read_speed(const char *text, double *speed, struct error *error)
{
    if (!text)
        return true;
    char *number = text_copy_part(text, strlen(text) - text_ends(text, "x"));
    bool sound =
        parse_number(number, speed, error) && *speed >= SLOWEST_SPEED && *speed <= FASTEST_SPEED;
    free(number);
    return sound || fail(error, "--speed: '%s' is not a number from %g to %.0f; 1 is real time",
                         text, SLOWEST_SPEED, FASTEST_SPEED);
}

/* "5s", "144", "tic 144", "tic:144" or "144 tics". */
static bool read_until(const char *text, struct replay_options *options, struct error *error)
{
    if (!text)
        return true;
    const char *digits =
        strncasecmp(text, "tic", 3) == 0 ? text + 3 + strspn(text + 3, " :=") : text;
    char *rest;
    long long tic = strtoll(digits, &rest, 10);
    rest += strspn(rest, " ");
    if (isdigit((unsigned char)*digits) && tic <= UINT32_MAX &&
        (!*rest || text_same(rest, "tic") || text_same(rest, "tics"))) {
        options->until = UNTIL_TIC;
        options->until_value = tic;
        return true;
    }
    options->until = UNTIL_TIME;
    return (parse_time(text, &options->until_value, error) && options->until_value >= 0 &&
            options->until_value <= LIMIT_DURATION_NS) ||
           fail(error, "--until: '%s' is neither a time, such as 5s, nor a tic, such as 144", text);
}

static bool read_variables(const struct arguments *arguments, struct replay_options *options,
                           struct error *error)
{
    options->variables = flag_values(arguments, "env", &options->variable_count);
    for (size_t i = 0; i < options->variable_count; i++)
        if (!strchr(options->variables[i], '=') || options->variables[i][0] == '=')
            return fail(error, "--env: '%s' is not NAME=VALUE", options->variables[i]);
    return true;
}

static bool read_options(const struct arguments *arguments, struct replay_options *options,
                         struct error *error)
{
    int64_t peer = 0, life = 0;
    if (!flag_count(arguments, "peer", 1, LIMIT_REAL_PEERS, &peer, error) ||
        !flag_count(arguments, "life", 1, INT32_MAX, &life, error))
        return false;
    if (peer == 0)
        return fail(error, "replay needs --peer N, the number of the peer to play");
    options->peer = (uint32_t)peer;
    options->life = (uint32_t)life;
    options->under = flag_value(arguments, "under");
    if (options->under && !options->under[strspn(options->under, " \t")])
        return fail(error, "--under: the command is empty");
    if (options->under && flag_given(arguments, "watchdog"))
        return fail(error, "--under turns the watchdog off; leave out --watchdog");
    return read_variables(arguments, options, error) &&
           read_speed(flag_value(arguments, "speed"), &options->speed, error) &&
           read_until(flag_value(arguments, "until"), options, error) &&
           watchdog_read(arguments, &options->watchdog_ns, error);
}

static void say_starting(const char *command)
{
    print_line(stderr, "Replaying: %s", command);
}

static bool say_stopped(double at_s, pid_t pid, bool has_debugger)
{
    fprintf(stderr, "Stopped at %.6f s.\n", at_s);
    if (has_debugger || pid == 0 || tcgetpgrp(STDIN_FILENO) != getpgrp())
        return has_debugger;
    fprintf(stderr,
            "To take over, run `gdb -p %d -ex continue` elsewhere and then press Enter here. "
            "Ctrl-C ends the replay.\n",
            pid);
    char line[256];
    return fgets(line, sizeof line, stdin) != NULL;
}

static json_t *exit_status_of(const struct replay_outcome *outcome)
{
    int status = outcome->wait_status;
    if (!outcome->exited)
        return json_null();
    return json_integer(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

static void print_json(const struct replay_options *options, const struct replay_outcome *outcome)
{
    json_t *warnings = json_array();
    for (size_t i = 0; i < options->warnings->count; i++)
        json_array_append_new(warnings, json_text(options->warnings->messages[i]));
    json_t *json = json_pack(
        "{si ss si sI sI so sf sf sb sb sb so so}", "format", RESULT_FORMAT, "driver", "replay",
        "peer", options->peer, "matched_sends", (json_int_t)outcome->matched_sends,
        "recorded_sends", (json_int_t)outcome->recorded_sends, "difference",
        json_text(outcome->difference), "duration_s", outcome->played_s, "wall_s", outcome->wall_s,
        "cut", outcome->cut, "stopped", outcome->stopped, "interrupted", outcome->interrupted,
        "exit_status", exit_status_of(outcome), "warnings", warnings);
    json_dumpf(json, stdout, RESULT_JSON_FLAGS);
    putchar('\n');
    json_decref(json);
}

static void print_summary(const struct replay_options *options,
                          const struct replay_outcome *outcome)
{
    bool all = outcome->matched_sends == outcome->recorded_sends && !outcome->difference;
    printf("Peer %u: ", options->peer);
    if (outcome->matched_sends == 0)
        printf("%s", outcome->difference ? "its first send differs" : "it sent nothing");
    else
        printf("%s%" PRIu64 " sends%s match the recording", all ? "all " : "the first ",
               outcome->matched_sends, outcome->cut ? " up to the cut" : "");
    printf("; %.3f s played in %.3f s", outcome->played_s, outcome->wall_s);
    char *how =
        outcome->exited && !outcome->stopped ? wait_status_text(outcome->wait_status) : NULL;
    printf("%s%s.\n", how ? ". It " : "", how ? how : "");
    free(how);
}

static enum exit_status replay(const struct arguments *arguments, struct error *error)
{
    struct warnings warnings = { .show = print_warning };
    struct replay_options options = { .folder = arguments->operands[0],
                                      .output_to_stderr = flag_given(arguments, "json"),
                                      .warnings = &warnings,
                                      .starting = say_starting,
                                      .stopped = say_stopped };
    struct replay_outcome outcome = { 0 };
    interrupt_catch();
    if (read_options(arguments, &options, error) && replay_run(&options, &outcome, error)) {
        (options.output_to_stderr ? print_json : print_summary)(&options, &outcome);
        fflush(stdout);
        if (outcome.difference)
            error_set(error, EXIT_FAILED, "peer %u: %s", options.peer, outcome.difference);
        else if (outcome.interrupted && !outcome.stopped)
            error_set(error, EXIT_FAILED, "interrupted before every send was checked");
    }
    free(outcome.difference);
    free(options.variables);
    warnings_clear(&warnings);
    return error->status;
}

const struct command replay_command = {
    .name = "replay",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run one peer again from its journal, alone, and check every send",
    .details =
        "DIR is the folder of a `run --journal`. The peer's recorded command runs again, with "
        "no network, on the environment, clock readings, packets, random bytes and keys that it "
        "had. The "
        "exit status is 1 if a send differs, and the first one is named.",
    .example = "lagbench replay runs/desync --peer 2 --until 144 --under 'gdb -ex run --args'",
    .flag_groups = (const struct flag *const[]){ replay_flags, NULL },
    .run = replay,
};
