#include "bench/sweep/hunt/play.h"

#include <inttypes.h>
#include <stdlib.h>

#include "bench/core/units.h"
#include "bench/os/files.h"
#include "bench/run/folder.h"
#include "bench/run/run.h"
#include "bench/sweep/hunt/exchange.h"
#include "bench/sweep/hunt/symptom.h"
#include "probes/measure/json.h"

static void add_checks(const struct experiment_options *options, struct text *script)
{
    for (size_t i = 0; i < options->programs.fail_pattern_count; i++) {
        text_add(script, "fail_on_output ");
        text_add_lua_string(script, options->programs.fail_patterns[i]);
        text_add(script, "\n");
    }
    if (options->warm_up_ns)
        text_add(script, "warm_up \"%s\"\n", format_time(options->warm_up_ns).text);
}

struct experiment_options trial_options(const struct hunt_ground *ground,
                                        const struct hunt_trial *trial, const char *remark)
{
    struct experiment_options options = *ground->options;
    struct text script = { 0 };
    text_add(&script, "%s%s\n", ground->scenario->text,
             text_ends(ground->scenario->text, "\n") ? "" : "\n");
    if (remark)
        text_add(&script, "%s", remark);
    trial_write(trial, &script);
    add_checks(&options, &script);
    options.scenario.text = script.data;
    options.scenario.seed = trial->seed;
    options.scenario.seed_given = true;
    if (trial->duration_ns)
        options.scenario.duration_ns = trial->duration_ns;
    options.rehearse = false;
    options.command = ground->command;
    return options;
}

struct playing {
    const struct hunt_trial *trial;
    struct exchange *exchange;
};

static void start(void *context, struct experiment *experiment)
{
    struct playing *playing = context;
    playing->exchange = exchange_watch(experiment, playing->trial);
}

static json_t *outcome_new(const struct hunt_trial *trial, const json_t *result, json_t *symptoms)
{
    char key[20];
    snprintf(key, sizeof key, "%016" PRIx64, trial_key(trial));
    return json_pack("{ss sO* sO* sO* sO* so}", "key", key, "headline",
                     json_object_get(result, "headline"), "interrupted",
                     json_object_get(result, "interrupted"), "duration_s",
                     json_object_get(result, "duration_s"), "digest",
                     json_object_get(result, "digest"), "symptoms", symptoms);
}

static json_t *summarise(const struct playing *playing, const json_t *result)
{
    const struct hunt_trial *trial = playing->trial;
    json_t *symptoms = symptoms_of(result, trial->must_end);
    json_t *outcome = outcome_new(trial, result, symptoms);
    if (json_array_size(symptoms) || trial->purpose == TRIAL_FIRST)
        json_object_update_new(
            outcome, json_pack("{so so so sO* sO*}", "flows", exchange_flows(playing->exchange),
                               "hits", exchange_hits(playing->exchange), "around",
                               exchange_around_faults(playing->exchange), "warnings",
                               json_object_get(result, "warnings"), "difference",
                               json_at(result, "twice.difference")));
    if (trial->purpose == TRIAL_AGAIN)
        json_object_set_new(outcome, "own", exchange_own_faults(playing->exchange));
    return outcome;
}

/* An expectation that even the first run cannot judge is the user's mistake. */
static bool judge(struct experiment *experiment, const struct hunt_trial *trial,
                  struct error *error)
{
    struct error unjudged = { 0 };
    if (experiment_judge(experiment, &unjudged) || trial->purpose != TRIAL_FIRST ||
        unjudged.status != EXIT_BAD_INPUT)
        return true;
    json_t *symptoms = symptoms_of(experiment->findings.result, trial->must_end);
    bool explained = !symptom_is(json_array_get(symptoms, 0), "expectation");
    json_decref(symptoms);
    if (!explained)
        *error = unjudged;
    return explained;
}

static bool keep(struct experiment *experiment, struct error *error)
{
    return experiment_save(experiment, error) &&
           findings_save(experiment->folder, &experiment->findings, NULL, error);
}

/* All are as long as FAILURE_FOLDER, since a path's length can move a game's memory. Free it. */
static char *folder_of(const struct hunt_ground *ground, const struct hunt_trial *trial, size_t job)
{
    if (trial->purpose == TRIAL_RECORD)
        return text_format("%s/" FAILURE_FOLDER, ground->folder);
    return ground->options->driver->starts_programs ? text_format("%s/r-%05zu", ground->folder, job)
                                                    : NULL;
}

json_t *trial_play(const struct hunt_ground *ground, const struct hunt_trial *trial, size_t job,
                   struct error *error)
{
    struct playing playing = { .trial = trial };
    struct experiment_options options = trial_options(ground, trial, NULL);
    char *folder = folder_of(ground, trial, job);
    bool stays = trial->purpose == TRIAL_RECORD;
    options.folder = folder;
    options.driver = stays ? ground->recording : options.driver;
    options.packet_log = stays ? options.packet_log : PACKET_LOG_NONE;
    options.twice = trial->purpose == TRIAL_FIRST && options.driver->starts_programs;
    options.starting = start;
    options.context = &playing;

    json_t *outcome = NULL;
    struct experiment *experiment =
        !folder || folder_remove(folder, error) ? run_play(&options, error) : NULL;
    if (experiment && grid_note_inputs(ground->grid, ground->scenario, ground->options, error) &&
        judge(experiment, trial, error) && (!stays || keep(experiment, error)))
        outcome = summarise(&playing, experiment->findings.result);
    else if (!experiment && trial->purpose == TRIAL_CUT && error->status == EXIT_BAD_INPUT)
        outcome = outcome_new(trial, NULL, json_pack("[{ss}]", "kind", "refused"));
    experiment_free(experiment);
    if (folder && !stays)
        folder_remove(folder, &(struct error){ 0 });
    free(folder);
    free((void *)options.scenario.text);
    return outcome;
}
