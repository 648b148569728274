#include "bench/sweep/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/units.h"
#include "bench/os/files.h"
#include "bench/run/folder.h"
#include "bench/run/run.h"
#include "probes/judge/arrival_excerpt.h"
#include "probes/measure/json.h"

enum { MOST_EXCERPTS = 96 };

static void add_flag(struct text *command, const char *name, const char *value)
{
    text_add(command, " --%s%c", name, text_starts(value, "--") ? '=' : ' ');
    text_add_shell_word(command, value);
}

/* The `sim` or `run` command that repeats one run. Free it. */
static char *repeating_command(const struct grid *grid, const struct experiment *experiment)
{
    const struct scenario_options *options = &experiment->options->scenario;
    bool programs = grid->base->driver->starts_programs;
    struct text command = { 0 };
    text_add(&command, "lagbench %s ", programs ? "run" : "sim");
    text_add_shell_word(&command, options->source);
    text_add(&command, "%s", grid->flags);
    if (options->topology)
        add_flag(&command, "topology", options->topology);
    if (options->players)
        text_add(&command, " --players %u", options->players);
    if (options->duration_ns)
        add_flag(&command, "duration", format_time(options->duration_ns).text);
    if (!programs)
        text_add(&command, " --seed %" PRIu64, options->seed);
    for (size_t i = 0; i < options->set_count; i++) {
        if (!setting_is_spare(experiment->scenario, options, options->sets[i]))
            add_flag(&command, "set", options->sets[i]);
    }
    for (size_t i = 0; i < options->expect_count; i++)
        add_flag(&command, "expect", options->expects[i]);
    if (programs)
        text_add(&command, " --seed %" PRIu64, options->seed);
    return command.data;
}

struct job {
    const struct grid *grid;
    bool with_excerpt;
    char *command;
};

static void start(void *context, struct experiment *experiment)
{
    struct job *job = context;
    const struct scenario *scenario = experiment->scenario;
    if (!job->command)
        job->command = repeating_command(job->grid, experiment);
    experiment->options->command = job->command;
    if (job->with_excerpt)
        recorder_add(experiment->recorder,
                     arrival_excerpt_new(scenario->peer_count, scenario_end_ns(scenario)));
}

static void judge(struct experiment *experiment, struct job_outcome *outcome)
{
    struct error unjudged = { 0 };
    if (!experiment_judge(experiment, &unjudged))
        outcome->unjudged = json_text(unjudged.message);
    outcome->result = json_incref(experiment->findings.result);
    outcome->excerpt = json_incref(json_object_get(experiment->findings.series, "excerpt"));
}

/* A run that passed leaves only its result in the sweep's: thousands of logs help nobody. */
static bool keep_if_failed(struct experiment *experiment, struct error *error)
{
    const json_t *result = experiment->findings.result;
    if (json_array_size(json_object_get(result, "failures")) == 0 ||
        json_is_true(json_object_get(result, "interrupted")))
        return folder_remove(experiment->folder, error);
    json_object_set_new(experiment->findings.result, "folder",
                        json_text(basename(experiment->folder)));
    if (experiment_save(experiment, error) &&
        findings_save(experiment->folder, &experiment->findings, NULL, error))
        return true;
    return fail_with(error, error->status, "%s. With room, --resume continues", error->message);
}

static bool play(struct grid *grid, const struct experiment_options *options,
                 struct job_outcome *outcome, struct error *error)
{
    if (options->folder && !folder_remove(options->folder, error))
        return false;
    struct experiment *experiment = run_play(options, error);
    bool ran = experiment && grid_note_inputs(grid, experiment->scenario, options, error);
    if (ran) {
        judge(experiment, outcome);
        ran = !options->folder || keep_if_failed(experiment, error);
    }
    experiment_free(experiment);
    return ran;
}

/* NULL where runs keep no files. Free it. */
static char *job_folder(const struct grid *grid, size_t job)
{
    uint64_t seed = plan_job_seed(grid->plan, job);
    if (!grid->folder)
        return NULL;
    if (grid->plan->combination_count == 1)
        return text_format("%s/seed-%" PRIu64, grid->folder, seed);
    return text_format("%s/case-%zu-seed-%" PRIu64, grid->folder, job / grid->plan->seeds + 1,
                       seed);
}

static bool run_job(void *context, size_t index, struct job_outcome *outcome, struct error *error)
{
    struct grid *grid = context;
    size_t seeds = grid->plan->seeds, combination = index / seeds;
    uint64_t seed = plan_job_seed(grid->plan, index);
    char *folder = job_folder(grid, index);
    struct job job = { .grid = grid,
                       .with_excerpt =
                           !folder && index % seeds == 0 && combination < MOST_EXCERPTS };
    struct grid_cell cell;
    cell_open(&cell, grid, grid->points[combination]);
    cell.options.scenario.seed_given = true;
    cell.options.scenario.seed = seed;
    cell.options.folder = folder;
    cell.options.starting = start;
    cell.options.context = &job;

    bool ran = play(grid, &cell.options, outcome, error);
    cell_close(&cell);
    free(job.command);
    free(folder);
    return ran;
}

struct sweep grid_sweep(struct grid *grid)
{
    return (struct sweep){ .plan = grid->plan,
                           .run = run_job,
                           .context = grid,
                           .fresh_workers = grid->base->driver->starts_programs,
                           .seed_by_seed = !grid->base->driver->kind->repeats,
                           .folder = grid->folder };
}
