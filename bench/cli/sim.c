#include "bench/cli/common.h"
#include "bench/drivers/simulation/simulation.h"

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct experiment_options options = { .driver = &simulation_driver,
                                          .plots = !flag_given(arguments, "json"),
                                          .packs_flows = true };
    if (flag_given(arguments, "packet-log") && !flag_given(arguments, "out")) {
        error_set(error, EXIT_BAD_INPUT,
                  "--packet-log needs --out; without it, sim writes no files");
        return error->status;
    }
    enum exit_status status = options_read(arguments, &options, error)
                                  ? present_run(arguments, &options, error)
                                  : error->status;
    options_release(&options);
    return status;
}

const struct command sim_command = {
    .name = "sim",
    .operands = "SCENARIO",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Play reference peers through a scenario in simulated time",
    .details = "SCENARIO is a .lua file or a built-in name. Files are written only with --out.",
    .example = "lagbench sim wifi-ap --topology server-repeat --set wifi.frame_error=30%",
    .flag_groups =
        (const struct flag *const[]){ game_flags, scenario_flags, output_flags, log_flags, NULL },
    .run = run,
};
