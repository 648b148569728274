#include <stdlib.h>
#include <unistd.h>

#include "bench/cli/common.h"
#include "bench/cli/driver_choice.h"
#include "bench/cli/failed_run.h"
#include "bench/cli/message.h"
#include "bench/cli/programs.h"
#include "bench/cli/progress.h"
#include "bench/cli/sweeps.h"
#include "bench/cli/terminal.h"
#include "bench/drivers/simulation/simulation.h"
#include "bench/os/files.h"
#include "bench/os/interrupt.h"
#include "bench/run/dissection.h"
#include "bench/run/folder.h"
#include "bench/sweep/hunt/result.h"
#include "probes/measure/json.h"

static const struct flag hunt_flags[] = {
    { "runs", "N", "Give up after N runs without a failure (default 400)", false },
    { "faults", "KIND[=MOST],...",
      "The kinds to add, and how far each goes: default, loss, burst, late, reorder, duplicate, "
      "one-way, outage, partition, rebind, move, reset, restart",
      false },
    { "jobs", "N", "Runs at once (default: one per core)", false },
    { "shard", "I/N", "Search only the Ith of N parts, I from 1; merge joins them", false },
    { "resume", NULL, "Continue the hunt in --out, perhaps with more --runs", false },
    { "virtual-time", NULL, "Changes nothing: a hunt always plays in virtual time", false },
    TIME_STEP_FLAG,
    { "watchdog", "TIME", "Fail a peer that computes for this long without waiting (default 8s)",
      false },
    { 0 },
};

struct drivers {
    struct preloaded_driver plain, recording;
};

static bool choose_drivers(const struct arguments *arguments, struct experiment_options *options,
                           struct drivers *drivers, struct error *error)
{
    options->driver = &simulation_driver;
    if (!flag_given(arguments, "peer") && !flag_given(arguments, "server")) {
        const char *flag = flag_first_given(arguments, program_flags);
        flag = flag_given(arguments, "dissector") ? "dissector" : flag;
        flag = flag_given(arguments, "watchdog") ? "watchdog" : flag;
        flag = flag_given(arguments, "time-step") ? "time-step" : flag;
        return !flag || fail(error, "--%s is for real programs; add a --peer", flag);
    }
    if (flag_given(arguments, "interactive"))
        return fail(error, "--interactive: a hunt cannot give a peer the terminal");
    if (!freopen("/dev/null", "r", stdin))
        return fail_with(error, EXIT_UNSUPPORTED, "cannot open /dev/null");
    struct preload_options preload = { .virtual_time = true };
    if (!programs_read(arguments, options, error) ||
        !time_step_read(arguments, &preload.time_step_ns, error) ||
        !watchdog_read(arguments, &preload.watchdog_ns, error))
        return false;
    drivers->plain = preloaded_driver(preload);
    preload.journal = true;
    drivers->recording = preloaded_driver(preload);
    options->driver = &drivers->plain.driver;
    return true;
}

/* The command that plays minimal.lua. Free it. */
static char *repeating_command(const struct arguments *arguments, const char *folder, bool programs)
{
    struct text command = { 0 };
    char *path = text_format("%s/" MINIMAL_NAME, folder);
    text_add(&command, "lagbench %s ", programs ? "run" : "sim");
    text_add_shell_word(&command, path);
    free(path);
    text_add(&command, "%s", programs ? " --virtual-time" : "");
    for (size_t i = 0; programs && i < arguments->flag_count; i++) {
        const struct argument *given = &arguments->flags[i];
        if (!flag_describes_peers(arguments, given))
            continue;
        text_add(&command, " --%s ", given->flag->name);
        text_add_shell_word(&command, given->value);
    }
    return command.data;
}

struct hunt_watcher {
    struct progress bar;
    bool told_of_failure, has_line;
};

static void show_progress(void *context, const struct hunter *hunter)
{
    struct hunt_watcher *watcher = context;
    const struct shrinker *shrinker = &hunter->shrinker;
    if (!shrinker->symptom) {
        size_t total =
            (hunter->runs + hunter->shard.count - hunter->shard.index) / hunter->shard.count;
        progress_show(&watcher->bar, hunter->played, total);
        return;
    }
    if (!watcher->told_of_failure) {
        watcher->has_line = watcher->bar.visible;
        progress_erase(&watcher->bar);
        print_line(stderr, "Run %zu failed: %s. Shrinking it.", hunter->next_run + 1,
                   json_text_at(shrinker->symptom, "text"));
        watcher->told_of_failure = true;
    }
    watcher->bar.visible = watcher->has_line;
    progress_erase(&watcher->bar);
    if (watcher->has_line)
        fprintf(stderr, "%zu runs, faults left: %zu", shrinker->runs, shrinker->best.count);
    watcher->bar.visible = watcher->has_line;
}

static enum exit_status present(const struct arguments *arguments, const struct hunter *hunter,
                                const char *command, struct error *error)
{
    json_t *result = hunt_result(hunter, command);
    size_t index;
    json_t *warning;
    json_array_foreach(json_object_get(result, "warnings"), index, warning)
        print_warning(json_string_value(warning));
    enum exit_status status = hunt_save_minimal(hunter, result, error)
                                  ? present_hunt(arguments, hunter->ground.folder, result, error)
                                  : error->status;
    json_decref(result);
    return status;
}

static enum exit_status play(const struct arguments *arguments, struct hunter *hunter,
                             struct sweep *sweep, struct error *error)
{
    static const char *const incidental[] = { "jobs",  "shard", "resume",     "out",
                                              "force", "json",  "packet-log", NULL };
    char *command = arguments_text(arguments, incidental);
    char *repeat = repeating_command(arguments, sweep->folder,
                                     hunter->ground.options->driver->starts_programs);
    struct hunt_watcher watcher = { 0 };
    hunter->ground.command = repeat;
    hunter->progress = flag_given(arguments, "quiet") ? NULL : show_progress;
    hunter->watcher = &watcher;
    sweep->command = command;
    hunter_start(hunter, sweep);

    struct comparison comparison = { 0 };
    interrupt_catch();
    bool ran = sweep_run(sweep, &comparison, error);
    progress_erase(&watcher.bar);
    comparison_release(&comparison);
    enum exit_status status = ran ? present(arguments, hunter, command, error) : error->status;
    hunter_release(hunter);
    free(repeat);
    free(command);
    return status;
}

static bool read_hunt_flags(const struct arguments *arguments, struct hunter *hunter,
                            struct error *error)
{
    int64_t runs = hunter->only_shrinks ? 1 : HUNT_DEFAULT_RUNS;
    const char *kinds = flag_value(arguments, "faults");
    if (hunter->only_shrinks &&
        (kinds || flag_given(arguments, "runs") || flag_given(arguments, "shard")))
        return fail(error, "a folder's run is only shrunk, so --runs, --faults and --shard have no "
                           "place; name a scenario to search");
    plan_note_words(hunter->ground.grid->plan, "--faults", &kinds, kinds != NULL);
    bool read = flag_count(arguments, "runs", 1, HUNT_MOST_RUNS, &runs, error) &&
                swarm_read(&hunter->swarm, kinds, hunter->ground.scenario, error);
    hunter->runs = (size_t)runs;
    return read;
}

static enum exit_status hunt_on(const struct arguments *arguments, struct grid *grid,
                                struct hunter *hunter, struct error *error)
{
    struct grid_cell cell;
    cell_open(&cell, grid, grid->points[0]);
    struct scenario *scenario = scenario_load(&cell.options.scenario, NULL, error);
    hunter->ground.grid = grid;
    hunter->ground.options = &cell.options;
    hunter->ground.scenario = scenario;

    struct sweep sweep = { 0 };
    char *fresh = NULL;
    bool ready = scenario && read_hunt_flags(arguments, hunter, error) &&
                 sweep_flags_read(arguments, &sweep, error) &&
                 (sweep.folder || (sweep.folder = fresh = folder_make_fresh("hunt", error)));
    enum exit_status status = ready ? play(arguments, hunter, &sweep, error) : error->status;
    free(fresh);
    hunter->ground.options = NULL;
    hunter->ground.scenario = NULL;
    scenario_free(scenario);
    cell_close(&cell);
    return status;
}

static enum exit_status hunt(const struct arguments *arguments, const char *script,
                             struct error *error)
{
    struct experiment_options options = { 0 };
    struct drivers drivers;
    struct grid grid = { 0 };
    struct hunter hunter = { .only_shrinks = script != NULL };
    char *rate_setting = NULL;
    bool planned =
        options_read(arguments, &options, error) &&
        choose_drivers(arguments, &options, &drivers, error) &&
        dissection_adopt_rate(options.dissector, &options.scenario, &rate_setting, error);
    if (planned) {
        hunter.ground.recording =
            options.driver->starts_programs ? &drivers.recording.driver : options.driver;
        grid_start(&grid, &options, 0);
        planned =
            axis_add(&grid.axes[AXIS_SCENARIO], script ? script : options.scenario.source, error) &&
            plan_grid(arguments, &grid, error);
    }
    enum exit_status status = planned ? hunt_on(arguments, &grid, &hunter, error) : error->status;
    grid_release(&grid);
    options_release(&options);
    free(rate_setting);
    return status;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct failed_run failed = { 0 };
    enum exit_status status = failed_run_open(&failed, arguments, error)
                                  ? hunt(&failed.arguments, failed.script, error)
                                  : error->status;
    failed_run_close(&failed);
    return status;
}

const struct command hunt_command = {
    .name = "hunt",
    .operands = "SCENARIO|DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Find the network that breaks a game, and shrink it to a few packets",
    .details =
        "Plays the game in virtual time, or the reference peers in simulation, adding faults "
        "to the scenario until a run fails. It then removes every fault that the failure "
        "does not need, and leaves the rest in minimal.lua, with journals for a debugger. "
        "Given the folder of a failed run, it only shrinks that. Exits 1 if it finds a "
        "failure.",
    .example = "lagbench hunt lan --players 2 --peer ./game --out found\n"
               "lagbench hunt lte --peer ./host --peer ./guest --faults default,outage=10s\n"
               "lagbench hunt seeds/seed-6 --out shrunk",
    .flag_groups =
        (const struct flag *const[]){ hunt_flags, program_flags, watching_flags, game_flags,
                                      scenario_flags, output_flags, log_flags, NULL },
    .run = run,
};
