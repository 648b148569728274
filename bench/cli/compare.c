#include <stdlib.h>
#include <string.h>

#include "bench/cli/driver_choice.h"
#include "bench/cli/programs.h"
#include "bench/cli/sweeps.h"
#include "bench/cli/terminal.h"
#include "bench/core/limits.h"
#include "bench/core/placeholders.h"
#include "bench/core/units.h"
#include "bench/drivers/simulation/simulation.h"
#include "bench/run/dissection.h"
#include "bench/sweep/find.h"
#include "probes/judge/priorities.h"

static const struct flag grid_flags[] = {
    { "topology", "NAME,...", "Topologies to compare: built-in names or Lua files", false },
    { "players", "N,...", "Player counts; 2..8 is a range", false },
    { "vary", "KEY=A,B",
      "A setting, a param or a command's {KEY} to try at each value; 0..4 is a range", true },
    { "find", "KEY=LOW..HIGH", "Bisect for the value at which the expectations start to fail",
      false },
    { "tune", "KEY=A,B",
      "Let each design or build compete at its own best value of KEY; 0..8 is a range", true },
    { "genre", "NAME", "Rank by what a fighting, shooter or strategy game needs", false },
    { "priority", "NAME=LIMIT",
      "Change how much of something players notice, such as remote_lag=150ms", true },
    { 0 },
};

static bool read_players(const char *list, struct axis *axis, struct error *error)
{
    struct axis typed = { 0 };
    bool read = axis_add_list(&typed, list, error);
    for (size_t i = 0; i < typed.count && read; i++) {
        int64_t players = 0;
        read = parse_count(typed.values[i], &players, error);
        if (read && (players < 1 || players > LIMIT_PEERS))
            read = fail(error, "%s is not from 1 to the limit of %d", typed.values[i], LIMIT_PEERS);
        char *plain = text_format("%lld", (long long)players);
        read = read && axis_add(axis, plain, error);
        free(plain);
    }
    axis_release(&typed);
    return read;
}

/* Built-in names are the same in any case; files' names are not. */
static bool check_spellings(const struct axis *axis, struct error *error)
{
    for (size_t i = 0; i < axis->count; i++) {
        const char *name = axis->values[i];
        for (size_t earlier = 0; earlier < i && !strpbrk(name, "./"); earlier++) {
            if (text_same(axis->values[earlier], name))
                return fail(error, "'%s' is listed twice, once as '%s'", axis->values[earlier],
                            name);
        }
    }
    return true;
}

static bool check_key_is_free(const struct grid *grid, const struct axis *axis, struct error *error)
{
    for (const struct axis *other = grid->axes; other < axis; other++) {
        if (other->count > 1 || other >= grid->axes + AXIS_FIRST_VARIED) {
            if (text_same(other->key, axis->key))
                return fail(error, "%s is varied twice; give all its values at once", axis->key);
        }
    }
    for (size_t i = 0; i < grid->base->scenario.set_count; i++) {
        char *key = assignment_key(grid->base->scenario.sets[i]);
        bool same = text_same(key, axis->key);
        free(key);
        if (same)
            return fail(error, "%s is also fixed by --set; give only one of them", axis->key);
    }
    return true;
}

static bool read_varied(const struct grid *grid, const char *text, struct axis *axis,
                        struct error *error)
{
    size_t equals = strcspn(text, "=");
    if (equals == 0 || !text[equals])
        return fail(error, "expected KEY=A,B, such as game.input_delay=0,2,4");
    axis->key = assignment_key(text);
    axis->takes_empty = placeholder_in(grid->base->scenario.commands, axis->key);
    return check_key_is_free(grid, axis, error) && axis_add_list(axis, text + equals + 1, error);
}

static bool read_searched(struct grid *grid, const char *text, struct finder *finder,
                          struct error *error)
{
    struct axis *axis = &grid->axes[grid->axis_count - 1];
    size_t equals = strcspn(text, "=");
    if (equals == 0 || !text[equals])
        return fail(error, "expected KEY=LOW..HIGH, such as link.delay=0ms..300ms");
    axis->key = assignment_key(text);
    return check_key_is_free(grid, axis, error) &&
           finder_read(finder, text + equals + 1, axis, error);
}

static bool read_axes(const struct arguments *arguments, struct grid *grid,
                      const char *const *varied, struct error *error)
{
    for (size_t i = 0; i < arguments->operand_count; i++) {
        if (!axis_add(&grid->axes[AXIS_SCENARIO], arguments->operands[i], error))
            return fail_at(error, "scenarios");
    }
    if (!check_spellings(&grid->axes[AXIS_SCENARIO], error))
        return fail_at(error, "scenarios");
    const char *topologies = flag_value(arguments, "topology");
    if ((topologies && !axis_add_list(&grid->axes[AXIS_TOPOLOGY], topologies, error)) ||
        !check_spellings(&grid->axes[AXIS_TOPOLOGY], error))
        return fail_at(error, "--topology");
    const char *players = flag_value(arguments, "players");
    if (players && !read_players(players, &grid->axes[AXIS_PLAYERS], error))
        return fail_at(error, "--players");
    for (size_t axis = AXIS_FIRST_VARIED; *varied; axis++, varied++) {
        if (!read_varied(grid, *varied, &grid->axes[axis], error))
            return fail_at(error, "--vary %s", *varied);
    }
    return true;
}

/* They are the last axes. */
static bool read_tuned(const struct arguments *arguments, struct grid *grid, struct error *error)
{
    size_t count;
    const char **tuned = flag_values(arguments, "tune", &count);
    bool read =
        count <= MOST_TUNED_KEYS || fail(error, "--tune: the limit is %d keys", MOST_TUNED_KEYS);
    for (size_t i = 0; read && i < count; i++) {
        struct axis *axis = &grid->axes[grid->axis_count - count + i];
        axis->tuned = true;
        read = read_varied(grid, tuned[i], axis, error) || fail_at(error, "--tune %s", tuned[i]);
    }
    free(tuned);
    return read;
}

static bool check_advice(const struct arguments *arguments, struct error *error)
{
    size_t count;
    const char **changes = flag_values(arguments, "priority", &count);
    struct priorities priorities;
    bool read = priorities_read(&priorities, flag_value(arguments, "genre"), changes, count, error);
    free(changes);
    if (read && flag_given(arguments, "find") &&
        (priorities.chosen || flag_given(arguments, "tune")))
        return fail(
            error,
            "--find goes by the expectations alone, so it takes no --tune, --genre or --priority");
    return read;
}

static bool read_grid(const struct arguments *arguments, const struct experiment_options *options,
                      struct grid *grid, struct finder *finder, struct error *error)
{
    const char *searched = flag_value(arguments, "find");
    size_t varied_count, tuned_count;
    free(flag_values(arguments, "tune", &tuned_count));
    const char **varied = flag_values(arguments, "vary", &varied_count);
    grid_start(grid, options, varied_count + tuned_count + (searched != NULL));
    bool read = check_advice(arguments, error) && read_axes(arguments, grid, varied, error) &&
                read_tuned(arguments, grid, error);
    free(varied);
    if (read && searched && !read_searched(grid, searched, finder, error))
        return fail_at(error, "--find %s", searched);
    return read && plan_grid(arguments, grid, error) &&
           (!searched || finder_start(finder, grid, error));
}

/* Any flag that only `run` has asks for its drivers, and otherwise the peers are simulated. */
static bool choose_driver(const struct arguments *arguments, struct experiment_options *options,
                          union chosen_driver *driver, struct error *error)
{
    options->driver = &simulation_driver;
    const char *flag = flag_first_given(arguments, program_flags);
    flag = flag ? flag : flag_first_given(arguments, namespace_flags);
    flag = flag ? flag : flag_first_given(arguments, preload_flags);
    flag = flag ? flag : flag_first_given(arguments, watching_flags);
    bool programs = flag != NULL;
    if (programs && !flag_given(arguments, "peer") && !flag_given(arguments, "server"))
        return fail(error,
                    "--%s is for real programs; add a --peer, or leave it out to simulate "
                    "the reference peers",
                    flag);
    if (!programs && flag_given(arguments, "packet-log"))
        return fail(error, "--packet-log is for a sweep of real programs, which keeps the runs "
                           "that fail; a simulated one writes no packet log");
    if (programs && flag_given(arguments, "topology"))
        return fail(error, "--topology is for the reference peers; to compare builds, put {KEY} "
                           "in a command and add --vary KEY=A,B");
    return !programs || (programs_read(arguments, options, error) &&
                         driver_choose(arguments, options, true, driver, error));
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct experiment_options options = { .scenario.spare_settings = true };
    union chosen_driver driver;
    struct grid grid = { 0 };
    struct finder finder = { 0 };
    char *rate_setting = NULL;
    bool planned =
        options_read_scenario(arguments, &options, error) &&
        choose_driver(arguments, &options, &driver, error) &&
        dissection_adopt_rate(options.dissector, &options.scenario, &rate_setting, error) &&
        read_grid(arguments, &options, &grid, &finder, error);
    struct sweep_search *search = flag_given(arguments, "find") ? &finder.search : NULL;
    enum exit_status status =
        planned ? present_grid(arguments, &grid, search, error) : error->status;
    finder_release(&finder);
    grid_release(&grid);
    options_release(&options);
    free(rate_setting);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .operands = "SCENARIO...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Compare builds or designs on many networks, and say which is best",
    .details = "Runs every combination of scenario, topology, player count and varied value, once "
               "per seed. With --peer it runs your programs as `run` does, and {KEY} in a command "
               "stands for a value of --vary; without, it simulates the reference peers. With two "
               "or more seeds it gives 95% confidence intervals, "
               "and names a winner only where the difference exceeds the noise and is large enough "
               "to matter. With --expect it says which values pass, and exits 1 if any does not.",
    .example = "lagbench compare lte wifi-ap --virtual-time --seeds 5 --players 3 \\\n"
               "    --vary BUILD=old,new --peer './{BUILD}/game'\n"
               "lagbench compare wifi-ap 3g --topology p2p,server-wait,rollback --seeds 10 \\\n"
               "    --tune game.input_delay=0..6 --genre fighting\n"
               "lagbench compare ideal --find link.delay=0ms..300ms \\\n"
               "    --expect 'game.stall_ratio < 1%'",
    .flag_groups = (const struct flag *const[]){ grid_flags, sweep_flags, program_flags,
                                                 namespace_flags, preload_flags, watching_flags,
                                                 scenario_flags, output_flags, log_flags, NULL },
    .run = run,
};
