#include "bench/sweep/sweep.h"

#include <stdlib.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/files.h"
#include "bench/os/interrupt.h"
#include "bench/os/wall_clock.h"
#include "bench/run/folder.h"
#include "bench/sweep/inputs.h"
#include "bench/sweep/ledger.h"
#include "bench/sweep/run_line.h"
#include "bench/sweep/workers.h"

struct sweep_state {
    const struct sweep *sweep;
    struct comparison *comparison;
    struct ledger ledger;
    size_t done, total;
};

static void remove_file(const char *folder, const char *name)
{
    char *path = text_format("%s/%s", folder, name);
    unlink(path);
    free(path);
}

static bool check_same_sweep(const struct sweep *sweep, const struct ledger *ledger,
                             struct error *error)
{
    struct text what = { 0 };
    if (!stored_plans_differ(ledger->plan, sweep->plan, &what) &&
        (ledger->shard.index != sweep->shard.index || ledger->shard.count != sweep->shard.count))
        text_add(&what, "--shard (there: %zu/%zu)", ledger->shard.index, ledger->shard.count);
    if (!what.data)
        return true;
    error_set(error, EXIT_BAD_INPUT,
              "--resume: %s holds a different sweep, which differs in %s. It was: %s\n"
              "Use another --out, or --force in place of --resume to start again",
              sweep->folder, what.data, ledger->command);
    free(what.data);
    return false;
}

static bool open_folder(struct sweep_state *state, struct error *error)
{
    const struct sweep *sweep = state->sweep;
    if (!sweep->resume && !sweep->force && ledger_exists(sweep->folder))
        return fail(error,
                    "%s already holds a sweep; give another --out, add --resume to continue it, or "
                    "add --force to start again",
                    sweep->folder);
    /* Resuming what never began starts it, so that one command serves for every attempt. */
    if (!sweep->resume || !ledger_exists(sweep->folder)) {
        if (sweep->resume)
            remove_file(sweep->folder, LEDGER_NAME ".part");
        if (!folder_prepare(sweep->folder, sweep->force, error) ||
            !ledger_create(sweep->folder, state->comparison, error))
            return false;
    }
    if (!ledger_open(&state->ledger, sweep->folder, true, error) ||
        !check_same_sweep(sweep, &state->ledger, error) || !folder_continue(sweep->folder, error) ||
        !ledger_read_runs(&state->ledger, true, state->comparison, error))
        return false;
    remove_file(sweep->folder, "result.json");
    return true;
}

static void report_progress(const struct sweep_state *state)
{
    if (state->sweep->progress)
        state->sweep->progress(state->sweep->watcher, state->done, state->total);
}

static bool receive_line(void *context, const char *line, size_t size, struct error *error)
{
    struct sweep_state *state = context;
    const struct kept_run *run =
        run_line_read(line, size, state->comparison, state->sweep->shard, error);
    if (!run)
        return false;
    if (!kept_run_is_whole(run))
        return true;
    state->done++;
    report_progress(state);
    return !state->sweep->folder || ledger_append(&state->ledger, line, size, error);
}

/* Those of the list that have not run yet. It overwrites the list. */
static bool run_missing_jobs(struct sweep_state *state, size_t *jobs, size_t count,
                             struct error *error)
{
    size_t missing = 0;
    for (size_t i = 0; i < count; i++) {
        if (!kept_run_is_whole(&state->comparison->runs[jobs[i]]))
            jobs[missing++] = jobs[i];
    }
    return workers_run(state->sweep, jobs, missing, receive_line, state, error);
}

static int by_seed(const void *a, const void *b, void *seeds)
{
    size_t one = *(const size_t *)a, other = *(const size_t *)b, count = *(size_t *)seeds;
    if (one % count != other % count)
        return one % count < other % count ? -1 : 1;
    return (one > other) - (one < other);
}

/* Without a search, one round holds all the shard's jobs. */
static bool run_rounds(struct sweep_state *state, struct error *error)
{
    const struct sweep *sweep = state->sweep;
    struct sweep_search *search = sweep->search;
    size_t *jobs = allocate(plan_job_count(sweep->plan), sizeof *jobs), seeds = sweep->plan->seeds;
    for (size_t job = 0; job < plan_job_count(sweep->plan); job++) {
        if (!shard_holds(sweep->shard, job))
            continue;
        jobs[state->total++] = job;
        state->done += kept_run_is_whole(&state->comparison->runs[job]);
    }
    report_progress(state);

    bool ran;
    size_t count;
    do {
        count = search ? search->choose(search, state->comparison, jobs) : state->total;
        if (sweep->seed_by_seed)
            qsort_r(jobs, count, sizeof *jobs, by_seed, &seeds);
        ran = run_missing_jobs(state, jobs, count, error);
    } while (ran && search && count > 0 && !interrupt_requested());
    if (ran && search)
        search->conclude(search, state->comparison);
    free(jobs);
    return ran;
}

bool sweep_run(const struct sweep *sweep, struct comparison *comparison, struct error *error)
{
    int64_t started_ns = wall_clock_ns();
    comparison_start(comparison, sweep->plan, sweep->command, sweep->shard);
    comparison->summary_only = sweep->summary_only;
    struct sweep_state state = { .sweep = sweep, .comparison = comparison };
    bool ran = (!sweep->folder || open_folder(&state, error)) && run_rounds(&state, error);
    ledger_close(&state.ledger);
    comparison->wall_s = time_to_s(wall_clock_ns() - started_ns);
    return ran;
}
