#include "bench/cli/common.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/cli/message.h"
#include "bench/core/limits.h"
#include "bench/run/folder.h"
#include "bench/run/run.h"
#include "probes/measure/game_figures.h"
#include "probes/measure/json.h"
#include "reports/report.h"

/* Whole numbers up to here survive any JSON reader. */
#define LARGEST_SEED ((INT64_C(1) << 53) - 1)

const struct flag game_flags[] = {
    { "topology", "NAME", "The reference peers' design, or a Lua file (default p2p)", false },
    { "players", "N", "The number of players, whatever the scenario says", false },
    { 0 },
};

const struct flag scenario_flags[] = {
    { "duration", "TIME", "How long to play, such as 30s (reference peers: 60s)", false },
    { "warm-up", "TIME", "Leave the start of the run, such as 5s, out of the figures", false },
    { "seed", "N", "The seed of every random draw (default 1)", false },
    { "set", "KEY=VALUE", "Change MEDIUM.SETTING, game.SETTING, a param or a command's {KEY}",
      true },
    { "expect", "'METRIC < VALUE'", "Exit 1 unless this holds", true },
    { "higher-is-better", "NAME", "Treat higher values of the game's own figure NAME as better",
      true },
    { 0 },
};

const struct flag output_flags[] = {
    { "out", "DIR", "Write the results and the report to this folder", false },
    { "force", NULL, "Replace the results that are already in the --out folder", false },
    { "json", NULL, "Print the result as JSON, and nothing else, on standard output", false },
    { 0 },
};

const struct flag log_flags[] = {
    { "packet-log", "FORM",
      "Write packets.csv plain (the default), gzip (as packets.csv.gz) or none", false },
    { 0 },
};

const struct flag json_flags[] = {
    { "json", NULL, "Print it as JSON, and nothing else, on standard output", false },
    { 0 },
};

void present_json(json_t *json)
{
    json_write(json, stdout, RESULT_JSON_FLAGS);
    putchar('\n');
    json_decref(json);
}

void print_script_line(const char *line)
{
    print_line(stderr, "%s", line);
}

static bool read_better_figures(const struct arguments *arguments,
                                struct experiment_options *options, struct error *error)
{
    options->higher_is_better = flag_values(arguments, "higher-is-better", &options->higher_count);
    for (size_t i = 0; i < options->higher_count; i++) {
        const char *name = options->higher_is_better[i];
        if (!game_figure_name_is_valid(name, strlen(name)))
            return fail(error,
                        "--higher-is-better '%s': give one figure's NAME alone, such as "
                        "score; " FIGURE_NAME_RULE,
                        name);
    }
    return true;
}

bool options_read_scenario(const struct arguments *arguments, struct experiment_options *options,
                           struct error *error)
{
    static const char *const not_part_of_the_run[] = { "out", "force", "json", "packet-log", NULL };
    struct scenario_options *scenario = &options->scenario;
    scenario->source = arguments->operands[0];
    scenario->sets = flag_values(arguments, "set", &scenario->set_count);
    scenario->expects = flag_values(arguments, "expect", &scenario->expect_count);
    scenario->print = print_script_line;
    scenario->warn = print_warning;
    options->command = arguments_text(arguments, not_part_of_the_run);
    options->folder = flag_value(arguments, "out");
    options->force = flag_given(arguments, "force");

    int64_t seed = 1;
    const char *packet_log = flag_value(arguments, "packet-log");
    if ((packet_log && !packet_log_form_read(packet_log, &options->packet_log, error)) ||
        !read_better_figures(arguments, options, error) ||
        !flag_count(arguments, "seed", 0, LARGEST_SEED, &seed, error))
        return false;
    scenario->seed = (uint64_t)seed;
    scenario->seed_given = flag_given(arguments, "seed");
    return flag_time(arguments, "warm-up", 0, LIMIT_DURATION_NS, &options->warm_up_ns, error) &&
           flag_time(arguments, "duration", NS_PER_MS, LIMIT_DURATION_NS, &scenario->duration_ns,
                     error);
}

bool options_read(const struct arguments *arguments, struct experiment_options *options,
                  struct error *error)
{
    int64_t players = 0;
    if (!options_read_scenario(arguments, options, error) ||
        !flag_count(arguments, "players", 1, LIMIT_PEERS, &players, error))
        return false;
    options->scenario.players = (uint32_t)players;
    options->scenario.topology = flag_value(arguments, "topology");
    return true;
}

void options_release(struct experiment_options *options)
{
    free((void *)options->scenario.sets);
    free((void *)options->scenario.expects);
    free((void *)options->scenario.commands);
    free((void *)options->programs.peers);
    free((void *)options->programs.fail_patterns);
    free((void *)options->higher_is_better);
    free((void *)options->command);
}

bool wants_colour(void)
{
    const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(refused && *refused) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

enum exit_status present_findings(const struct arguments *arguments, const char *folder,
                                  const struct findings *findings,
                                  const struct comparison *comparison, struct error *error)
{
    report_add_headline(findings->result, comparison);
    if (folder && (error->status || !findings_save(folder, findings, comparison, error)))
        folder = NULL;

    bool json = flag_given(arguments, "json");
    if (!json)
        report_text(stdout, findings, comparison, wants_colour());
    else if (!report_json(stdout, findings, comparison, error))
        return error->status;
    if (folder)
        print_line(json ? stderr : stdout, "%sReport: %s%sreport.html", json ? "" : "\n", folder,
                   text_ends(folder, "/") ? "" : "/");
    fflush(stdout);

    const json_t *failure;
    size_t count;
    json_array_foreach(json_object_get(findings->result, "failures"), count, failure)
        print_line(stderr, "lagbench: %s", json_string_value(failure));
    return error->status ? error->status : count ? EXIT_FAILED : EXIT_DONE;
}

static void say_if_identical(const struct arguments *arguments, const json_t *result)
{
    if (json_is_true(json_at(result, "twice.identical")))
        fprintf(flag_given(arguments, "json") ? stderr : stdout,
                "The two runs are identical: %.0f packets and %.0f tics.\n",
                json_figure_at(result, "twice.equal_packets"),
                json_figure_at(result, "twice.equal_tics"));
}

static enum exit_status present_experiment(const struct arguments *arguments,
                                           struct experiment *experiment, struct error *error)
{
    /* An expectation that cannot be judged is listed among the failures, but sets the status. */
    struct error unjudged = { 0 };
    bool judged = experiment_judge(experiment, &unjudged);
    experiment_save(experiment, error);
    enum exit_status status =
        present_findings(arguments, experiment->folder, &experiment->findings, NULL, error);
    say_if_identical(arguments, experiment->findings.result);
    if (experiment->logs_cut.status) {
        print_line(stderr, "lagbench: %s", experiment->logs_cut.message);
        return experiment->logs_cut.status;
    }
    return judged || status > EXIT_FAILED ? status : unjudged.status;
}

enum exit_status present_run(const struct arguments *arguments,
                             const struct experiment_options *options, struct error *error)
{
    struct experiment *experiment = run_play(options, error);
    enum exit_status status =
        experiment ? present_experiment(arguments, experiment, error) : error->status;
    experiment_free(experiment);
    return status;
}
