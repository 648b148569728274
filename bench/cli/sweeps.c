#include "bench/cli/sweeps.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cli/common.h"
#include "bench/cli/progress.h"
#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/core/units.h"
#include "bench/os/files.h"
#include "bench/os/interrupt.h"
#include "bench/run/folder.h"
#include "bench/sweep/grid_plan.h"
#include "bench/sweep/job.h"
#include "probes/judge/tuning.h"

const struct flag sweep_flags[] = {
    { "seeds", "N", "Run N seeds, counting up from --seed (default 1)", false },
    { "jobs", "N", "Runs at once (default: one per core, or one in real time)", false },
    { "shard", "I/N", "Run only the Ith of N parts, I from 1; merge joins them", false },
    { "resume", NULL, "Continue the sweep in --out, running only what is missing", false },
    { 0 },
};

/* The flags that the grid and its sweep act on. Any other goes to each run as it was typed. */
static const char *const grid_own_flags[] = {
    "runs", "faults", "topology", "players",  "vary",       "find",   "duration", "seed",
    "set",  "expect", "seeds",    "jobs",     "shard",      "resume", "out",      "force",
    "json", "tune",   "genre",    "priority", "packet-log", NULL,
};

/* So that --resume and merge refuse a sweep that differs in any of them. */
static void note_run_flags(struct sweep_plan *plan, const struct arguments *arguments,
                           const struct driver *driver)
{
    static const char *const always[] = { "--server", "--peer", "--dissector", "--twice" };
    static const char *const no_effect[] = { "quiet", "watchdog", "virtual-time", NULL };
    for (size_t i = 0; driver->starts_programs && i < COUNT_OF(always); i++)
        plan_note_words(plan, always[i], NULL, 0);
    if (!driver->kind->repeats)
        plan_note_words(plan, "--virtual-time", (const char *[]){ "off" }, 1);
    for (size_t i = 0; i < arguments->flag_count; i++) {
        const struct argument *given = &arguments->flags[i];
        if (flag_is_among(given->flag, grid_own_flags) || flag_is_among(given->flag, no_effect))
            continue;
        char *name = text_format("--%s", given->flag->name);
        plan_note_words(plan, name, (const char *[]){ given->value ? given->value : "" }, 1);
        free(name);
    }
}

static struct sweep_plan *start_plan(const struct arguments *arguments,
                                     const struct experiment_options *options, struct error *error)
{
    const struct scenario_options *scenario = &options->scenario;
    int64_t seeds = 1;
    if (!flag_count(arguments, "seeds", 1, INT64_MAX, &seeds, error))
        return NULL;
    if (seeds > LIMIT_SWEEP_RUNS) {
        error_set(error, EXIT_BAD_INPUT, "--seeds: %lld is past the limit of %d runs in a sweep",
                  (long long)seeds, LIMIT_SWEEP_RUNS);
        return NULL;
    }

    struct sweep_plan *plan = plan_new(arguments->command->name, scenario->seed, (size_t)seeds);
    char *duration = text_format("%lld", (long long)scenario->duration_ns);
    plan_note_words(plan, "--duration", (const char *[]){ duration }, 1);
    plan_note_words(plan, "--set", scenario->sets, scenario->set_count);
    plan_note_words(plan, "--expect", scenario->expects, scenario->expect_count);
    note_run_flags(plan, arguments, options->driver);
    free(duration);
    return plan;
}

static void note_advice(const struct arguments *arguments, const struct grid *grid)
{
    for (size_t i = 0; i < arguments->flag_count; i++) {
        const struct argument *given = &arguments->flags[i];
        if (strcmp(given->flag->name, "genre") == 0)
            plan_note_words(grid->plan, "--genre", &given->value, 1);
        if (strcmp(given->flag->name, "priority") == 0)
            plan_note_words(grid->plan, "--priority", &given->value, 1);
    }
    const char *tuned[MOST_TUNED_KEYS];
    size_t count = 0;
    for (size_t i = 0; i < grid->axis_count; i++)
        if (grid->axes[i].tuned)
            tuned[count++] = grid->axes[i].key;
    if (count)
        tuning_plan(grid->plan, tuned, count);
}

bool plan_grid(const struct arguments *arguments, struct grid *grid, struct error *error)
{
    grid->flags = flags_text(arguments, grid_own_flags);
    grid->plan = start_plan(arguments, grid->base, error);
    if (grid->plan)
        note_advice(arguments, grid);
    return grid->plan && grid_plan(grid, error);
}

static bool read_shard(const char *text, struct shard *shard, struct error *error)
{
    *shard = (struct shard){ 1, 1 };
    if (!text)
        return true;

    size_t slash = strcspn(text, "/");
    char *before = text_copy_part(text, slash);
    int64_t index, count;
    struct error ignored = { 0 };
    bool parsed = text[slash] && parse_count(before, &index, &ignored) &&
                  parse_count(text + slash + 1, &count, &ignored);
    free(before);
    if (!parsed || index < 1 || index > count)
        return fail(error, "--shard: '%s' is not I/N with I from 1 to N, such as 1/4", text);
    if (count > LIMIT_SWEEP_RUNS)
        return fail(error, "--shard: more shards than the limit of %d", LIMIT_SWEEP_RUNS);
    *shard = (struct shard){ (size_t)index, (size_t)count };
    return true;
}

/* The cores that this process may use, which on a cluster are fewer than the machine has. */
static int64_t usable_cores(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return count < LIMIT_SWEEP_WORKERS ? count : LIMIT_SWEEP_WORKERS;
}

bool sweep_flags_read(const struct arguments *arguments, struct sweep *sweep, struct error *error)
{
    int64_t workers = sweep->seed_by_seed ? 1 : usable_cores();
    if (!flag_count(arguments, "jobs", 1, LIMIT_SWEEP_WORKERS, &workers, error) ||
        !read_shard(flag_value(arguments, "shard"), &sweep->shard, error))
        return false;
    sweep->workers = (size_t)workers;
    sweep->force = flag_given(arguments, "force");
    sweep->resume = flag_given(arguments, "resume");
    sweep->folder = flag_value(arguments, "out");

    if (sweep->search && sweep->shard.count > 1)
        return fail(error, "--shard: each step of a search needs the results of the one before; "
                           "give each machine its own scenarios instead");
    if (sweep->resume && !flag_given(arguments, "out"))
        return fail(error, "--resume needs --out, the folder of the sweep to continue");
    if (sweep->resume && sweep->force)
        return fail(error, "--resume keeps finished runs and --force discards them; give one");
    return true;
}

enum exit_status present_comparison(const struct arguments *arguments, const char *folder,
                                    struct comparison *comparison, struct error *error)
{
    struct error unjudged = { 0 };
    bool judged = comparison_conclude(comparison, &unjudged);
    struct findings findings = { comparison_json(comparison), comparison_series_json(comparison) };
    for (size_t i = 0; i < comparison->warnings.count; i++)
        print_warning(comparison->warnings.items[i]);

    if (folder)
        folder_write_json(folder, "series.json", findings.series,
                          JSON_COMPACT | JSON_REAL_PRECISION(12), error);
    enum exit_status status = present_findings(arguments, folder, &findings, comparison, error);
    if (!judged && !error->message[0]) {
        *error = unjudged;
        status = error->status;
    }
    json_decref(findings.result);
    json_decref(findings.series);
    return status;
}

/* Programs always need a folder, so they get a new one under runs/ if --out names none. */
static bool choose_folder(struct grid *grid, struct sweep *sweep, struct error *error)
{
    if (!grid->base->driver->starts_programs)
        return true;
    const char *label = grid->plan->combination_count == 1
                            ? grid->plan->combinations[0].at[AXIS_SCENARIO].value
                            : grid->plan->driver;
    grid->folder = sweep->folder ? text_copy(sweep->folder) : folder_make_fresh(label, error);
    sweep->folder = grid->folder;
    return grid->folder != NULL;
}

enum exit_status present_grid(const struct arguments *arguments, struct grid *grid,
                              struct sweep_search *search, struct error *error)
{
    /* How a sweep was divided and stored is no part of its result. */
    static const char *const incidental[] = { "jobs",  "shard", "resume",     "out",
                                              "force", "json",  "packet-log", NULL };
    struct sweep sweep = grid_sweep(grid);
    sweep.search = search;
    if (!sweep_flags_read(arguments, &sweep, error) || !choose_folder(grid, &sweep, error))
        return error->status;

    struct progress progress = { .real_time = !grid->base->driver->kind->repeats,
                                 .run_ns = grid->longest_ns,
                                 .at_once = sweep.workers,
                                 .may_end_early = search != NULL,
                                 .disk = { .folder = sweep.folder,
                                           .form = grid->base->packet_log } };
    char *command = arguments_text(arguments, incidental);
    sweep.command = command;
    sweep.summary_only = !sweep.folder && !flag_given(arguments, "json");
    sweep.progress = progress_show;
    sweep.watcher = &progress;

    struct comparison comparison = { 0 };
    interrupt_catch();
    bool ran = sweep_run(&sweep, &comparison, error);
    progress_erase(&progress);
    enum exit_status status =
        ran ? present_comparison(arguments, sweep.folder, &comparison, error) : error->status;
    comparison_release(&comparison);
    free(command);
    return status;
}

enum exit_status present_hunt(const struct arguments *arguments, const char *folder, json_t *result,
                              struct error *error)
{
    struct findings findings = { result, json_pack("{si}", "format", RESULT_FORMAT) };
    if (folder)
        folder_write_json(folder, "series.json", findings.series, 0, error);
    enum exit_status status = present_findings(arguments, folder, &findings, NULL, error);
    json_decref(findings.series);
    return status;
}
