#include "bench/sweep/hunt/hunter.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/measure/json.h"

/* A game with no duration is expected to end: by this time with no faults, or it hangs. */
#define FIRST_LIMIT_NS (600 * NS_PER_S)
/* With faults it may take so many times as long as it did, and a minute. */
enum { SLOWEST = 4 };
enum { MOST_GUESSES = 12, RUNS_A_WORKER = 16 };

static size_t largest_round(const struct hunter *hunter)
{
    return hunter->workers * RUNS_A_WORKER;
}

static void take_outcome(struct hunter *hunter, const struct comparison *comparison, size_t job)
{
    if (!kept_run_is_whole(&comparison->runs[job]))
        return;
    char *text = comparison_run_text(comparison, job);
    json_t *outcome = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    free(text);
    uint64_t key = strtoull(json_text_at(outcome, "key"), NULL, 16);
    if (outcome && !hash_map_find(&hunter->outcomes, key))
        hash_map_put(&hunter->outcomes, key, outcome);
    else
        json_decref(outcome);
    if (job >= hunter->free_job)
        hunter->free_job = job + 1;
}

static void end_round(struct hunter *hunter, const struct comparison *comparison)
{
    for (size_t job = 0; !hunter->has_read_ledger && job < comparison->run_count; job++)
        take_outcome(hunter, comparison, job);
    hunter->has_read_ledger = true;
    for (size_t i = 0; i < hunter->round_size; i++) {
        take_outcome(hunter, comparison, hunter->first_job + i);
        trial_release(&hunter->round[i]);
    }
    hunter->round_size = 0;
    hunter->first_job = hunter->free_job;
}

static const json_t *outcome_of(void *context, const struct hunt_trial *trial)
{
    struct hunter *hunter = context;
    uint64_t key = trial_key(trial);
    const json_t *outcome = hash_map_find(&hunter->outcomes, key);
    bool asked = outcome != NULL;
    for (size_t i = 0; i < hunter->round_size && !asked; i++)
        asked = trial_key(&hunter->round[i]) == key;
    if (!asked && hunter->round_size < largest_round(hunter) &&
        hunter->first_job + hunter->round_size < LIMIT_SWEEP_RUNS)
        hunter->round[hunter->round_size++] = trial_copy(trial);
    return outcome;
}

/* `kinds` gets a bit for each kind of fault that it has. */
static struct hunt_trial trial_of_run(const struct hunter *hunter, size_t run, unsigned *kinds)
{
    const struct scenario *scenario = hunter->ground.scenario;
    struct hunt_trial trial = { .purpose = run ? TRIAL_PLAIN : TRIAL_FIRST,
                                .seed = scenario->seed + run,
                                .must_end = scenario_end_ns(scenario) == TIME_NEVER };
    if (trial.must_end && run)
        trial.duration_ns =
            (llround(SLOWEST * json_figure_at(hunter->first, "duration_s")) + 60) * NS_PER_S;
    else if (trial.must_end)
        trial.duration_ns = FIRST_LIMIT_NS;
    *kinds = run ? swarm_fill(&hunter->swarm, json_object_get(hunter->first, "flows"), &trial) : 0;
    return trial;
}

const char *hunter_difference(const struct hunter *hunter)
{
    return json_string_value(json_object_get(hunter->first, "difference"));
}

/* Every shard needs run 1, which shows where the packets are. */
static size_t run_after(const struct hunter *hunter, size_t run)
{
    do
        run++;
    while (!shard_holds(hunter->shard, run));
    return run;
}

/* Takes the next run's outcome. False if it is still to come. */
static bool take_run(struct hunter *hunter)
{
    unsigned kinds;
    struct hunt_trial trial = trial_of_run(hunter, hunter->next_run, &kinds);
    const json_t *outcome = outcome_of(hunter, &trial);
    trial_release(&trial);
    if (!outcome)
        return false;
    if (hunter->next_run == 0)
        hunter->first = outcome;
    if (shard_holds(hunter->shard, hunter->next_run)) {
        hunter->played++;
        hunter->played_s += json_figure_at(outcome, "duration_s");
    }
    for (size_t kind = 0; kind < SWARM_KIND_COUNT; kind++)
        hunter->runs_with[kind] += kinds >> kind & 1;
    hunter->failed = json_array_size(json_object_get(outcome, "symptoms")) > 0;
    if (!hunter->failed)
        hunter->next_run = run_after(hunter, hunter->next_run);
    return true;
}

/* Rounds grow, so that little is wasted on an early failure, and few cores idle in a long search.
 */
static void ask_for_later_runs(struct hunter *hunter)
{
    size_t wanted = hunter->workers * (1 + hunter->played / 16), run = hunter->next_run;
    while (hunter->first && hunter->round_size < wanted &&
           hunter->round_size < largest_round(hunter) &&
           (run = run_after(hunter, run)) < hunter->runs) {
        unsigned kinds;
        struct hunt_trial trial = trial_of_run(hunter, run, &kinds);
        outcome_of(hunter, &trial);
        trial_release(&trial);
    }
}

static void shrink_from_the_top(struct hunter *hunter)
{
    unsigned kinds;
    trial_release(&hunter->shrinker.best);
    hunter->shrinker = (struct shrinker){
        .outcome_of = outcome_of,
        .context = hunter,
        .at_once = hunter->workers < MOST_GUESSES ? hunter->workers : MOST_GUESSES,
        .scenario_is_steady = hunter->ground.scenario->steady,
        .best = trial_of_run(hunter, hunter->next_run, &kinds),
    };
    shrink(&hunter->shrinker, outcome_of(hunter, &hunter->shrinker.best));
}

static void advance(struct hunter *hunter, const struct comparison *comparison)
{
    end_round(hunter, comparison);
    bool waits = false;
    while (!waits && !hunter->failed && !hunter_difference(hunter) &&
           hunter->next_run < hunter->runs)
        waits = !take_run(hunter);
    if (waits) {
        ask_for_later_runs(hunter);
    } else if (hunter->failed && !hunter_difference(hunter)) {
        shrink_from_the_top(hunter);
        waits = hunter->shrinker.awaited > 0;
    }
    hunter->finished = !waits;
}

static size_t choose(struct sweep_search *search, const struct comparison *comparison, size_t *jobs)
{
    struct hunter *hunter = CONTAINER_OF(search, struct hunter, search);
    advance(hunter, comparison);
    if (hunter->progress)
        hunter->progress(hunter->watcher, hunter);
    for (size_t i = 0; i < hunter->round_size; i++)
        jobs[i] = hunter->first_job + i;
    return hunter->round_size;
}

static void conclude(struct sweep_search *search, struct comparison *comparison)
{
    advance(CONTAINER_OF(search, struct hunter, search), comparison);
}

static bool run_job(void *context, size_t job, struct job_outcome *outcome, struct error *error)
{
    struct hunter *hunter = context;
    outcome->result =
        trial_play(&hunter->ground, &hunter->round[job - hunter->first_job], job, error);
    return outcome->result != NULL;
}

void hunter_start(struct hunter *hunter, struct sweep *sweep)
{
    struct sweep_plan *plan = hunter->ground.grid->plan;
    plan->seeds = LIMIT_SWEEP_RUNS;
    hunter->search = (struct sweep_search){ choose, conclude };
    hunter->shard = sweep->shard;
    hunter->workers = sweep->workers;
    hunter->ground.folder = sweep->folder;
    hunter->round = allocate(largest_round(hunter), sizeof *hunter->round);
    sweep->shard = (struct shard){ 1, 1 };
    sweep->plan = plan;
    sweep->run = run_job;
    sweep->context = hunter;
    sweep->search = &hunter->search;
    sweep->fresh_workers = hunter->ground.options->driver->starts_programs;
    sweep->jobs_name_themselves = true;
}

static void release_outcome(void *outcome)
{
    json_decref(outcome);
}

void hunter_release(struct hunter *hunter)
{
    for (size_t i = 0; i < hunter->round_size; i++)
        trial_release(&hunter->round[i]);
    free(hunter->round);
    trial_release(&hunter->shrinker.best);
    hash_map_free(&hunter->outcomes, release_outcome);
}
