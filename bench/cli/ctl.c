#include <stdlib.h>
#include <string.h>

#include "bench/cli/common.h"
#include "bench/run/control.h"
#include "bench/script/steering.h"
#include "reports/report.h"

static bool check_request(const struct arguments *arguments, struct error *error)
{
    const char *verb = arguments->operands[1];
    bool status = strcmp(verb, "status") == 0, known = status || strcmp(verb, "save") == 0;
    if (known && arguments->operand_count > 2)
        return fail(error, "%s takes nothing more, and writes to standard output", verb);
    struct hint hint = { .wrong = verb };
    for (size_t i = 0; steering_verb(i); i++) {
        known |= strcmp(verb, steering_verb(i)) == 0;
        hint_offer(&hint, steering_verb(i));
    }
    hint_offer(&hint, "status");
    hint_offer(&hint, "save");
    if (!known)
        return fail(error, "unknown request '%.80s'; %s", verb, hint_text(&hint));
    return status || !flag_given(arguments, "json") || fail(error, "--json is for status alone");
}

static bool present_status(const struct arguments *arguments, const char *answer,
                           struct error *error)
{
    struct findings findings = { json_loads(answer, 0, NULL), NULL };
    if (!findings.result)
        return fail_with(error, EXIT_FAILED, "the run's answer cannot be read");
    if (flag_given(arguments, "json")) {
        present_json(findings.result);
        return true;
    }
    puts("The run is still going. These are its figures so far.\n");
    report_text(stdout, &findings, NULL, wants_colour());
    json_decref(findings.result);
    return true;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    if (!check_request(arguments, error))
        return error->status;
    const char *const *words = arguments->operands + 1;
    char *answer =
        control_request(arguments->operands[0], words, arguments->operand_count - 1, error);
    bool done = answer != NULL;
    if (done && strcmp(words[0], "status") == 0)
        done = present_status(arguments, answer, error);
    else if (done)
        fputs(answer, stdout);
    free(answer);
    return done ? EXIT_DONE : error->status;
}

static const struct flag flags[] = {
    { "json", NULL, "Print the status as JSON, in the form of a result", false },
    { 0 },
};

const struct command ctl_command = {
    .name = "ctl",
    .operands = "DIR REQUEST...",
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .summary = "Watch or change a run or proxy while it plays",
    .details =
        "DIR is the run's folder. `status` prints the figures so far. `set KEY=VALUE...` "
        "changes MEDIUM.SETTING, or MEDIUM.peerN.SETTING for one peer. `outage TIME "
        "[MEDIUM]` hits every medium, one MEDIUM, or MEDIUM.peerN. `partition TIME PEERS "
        "[PEERS...]` parts groups such as 1,2 from each other, or one from the rest. `rebind "
        "[NAT]` makes routers forget their mappings. `move PEER MEDIUM [GAP]` takes a peer "
        "to another network. `reset [MEDIUM]` resets TCP connections. `mark TEXT` notes the "
        "moment. Each of these is listed in the "
        "result's events, and `save` prints a scenario that repeats them.",
    .example = "lagbench ctl out set link.delay=80ms link.loss=2%\n"
               "lagbench ctl out outage 2s wifi.peer3\n"
               "lagbench ctl out mark 'the door opened late'\n"
               "lagbench ctl out status",
    .flag_groups = (const struct flag *const[]){ flags, NULL },
    .run = run,
};
