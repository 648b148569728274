#include <stdio.h>
#include <stdlib.h>

#include "bench/cli/driver_choice.h"
#include "bench/cli/live_page.h"
#include "bench/cli/message.h"
#include "bench/cli/programs.h"
#include "bench/cli/sweeps.h"
#include "bench/cli/terminal.h"
#include "bench/run/dissection.h"

static void say_where(void *context, struct experiment *experiment)
{
    (void)context;
    if (!experiment->options->folder && experiment->options->programs.show)
        print_line(stderr, "Running in %s", experiment->folder);
}

static enum exit_status run_once(const struct arguments *arguments,
                                 struct experiment_options *options, struct error *error)
{
    options->fresh_folder = true;
    options->scenario.warn = terminal_warn;
    options->starting = say_where;
    return present_live_run(arguments, options, error);
}

static enum exit_status run_seeds(const struct arguments *arguments,
                                  const struct experiment_options *options, struct error *error)
{
    struct grid grid = { 0 };
    grid_start(&grid, options, 0);
    bool planned = axis_add(&grid.axes[AXIS_SCENARIO], options->scenario.source, error) &&
                   plan_grid(arguments, &grid, error);
    enum exit_status status = planned ? present_grid(arguments, &grid, NULL, error) : error->status;
    grid_release(&grid);
    return status;
}

static bool check_seeds(const struct arguments *arguments, struct error *error)
{
    if (flag_given(arguments, "seeds"))
        return flag_given(arguments, "virtual-time") ||
               fail(error,
                    "--seeds needs --virtual-time; `lagbench compare` repeats runs in real time");
    const char *flag = flag_first_given(arguments, sweep_flags);
    return !flag || fail(error, "--%s needs --virtual-time and --seeds", flag);
}

static bool check_clock(const struct arguments *arguments, struct error *error)
{
    const char *flag = flag_first_given(arguments, ui_flags);
    return !flag || !flag_given(arguments, "virtual-time") ||
           fail(error, "--%s needs the real clock, so it cannot go with --virtual-time", flag);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct experiment_options options = { .rehearse = true };
    union chosen_driver driver;
    char *rate_setting = NULL;
    enum exit_status status;
    if (!options_read(arguments, &options, error) || !programs_read(arguments, &options, error) ||
        !dissection_adopt_rate(options.dissector, &options.scenario, &rate_setting, error) ||
        !check_seeds(arguments, error) || !check_clock(arguments, error) ||
        !driver_choose(arguments, &options, flag_given(arguments, "seeds"), &driver, error))
        status = error->status;
    else if (flag_given(arguments, "seeds"))
        status = run_seeds(arguments, &options, error);
    else
        status = run_once(arguments, &options, error);
    options_release(&options);
    free(rate_setting);
    return status;
}

const struct command run_command = {
    .name = "run",
    .operands = "SCENARIO",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Put real programs through a scenario, with no need for root",
    .details =
        "Each command runs under sh -c as a machine of its own: peer N is 10.77.0.N, fd77::N "
        "and peerN, counting from the server. The run ends when every --peer has exited, or "
        "at the duration. With no command, the reference peers play as processes. Results go "
        "to --out, or to a new folder under runs/.",
    .example = "lagbench run 3g --server 'iperf3 -s' --peer 'ping -c 5 peer1'",
    .flag_groups = (const struct flag *const[]){ program_flags, namespace_flags, preload_flags,
                                                 sweep_flags, watching_flags, ui_flags, game_flags,
                                                 scenario_flags, output_flags, log_flags, NULL },
    .run = run,
};
