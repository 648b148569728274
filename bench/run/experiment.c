#include "bench/run/experiment.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "bench/os/command_files.h"
#include "bench/os/files.h"
#include "bench/os/wall_clock.h"
#include "bench/run/description.h"
#include "bench/run/dissection.h"
#include "bench/run/folder.h"
#include "bench/run/idle_settings.h"
#include "bench/run/input_log.h"
#include "bench/run/warm_up.h"
#include "probes/judge/run_headline.h"
#include "probes/measure/game_figures.h"
#include "probes/measure/histogram.h"
#include "probes/measure/json.h"

#define SAMPLE_INTERVAL_NS (50 * NS_PER_MS)

static void observe_sent(void *recorder, const struct packet_record *record, bool first)
{
    recorder_sent(recorder, record, first);
}

static void observe_fate(void *recorder, const struct packet_record *record)
{
    recorder_fate(recorder, record);
}

static void observe_aired(void *recorder, int64_t sent_ns)
{
    recorder_aired(recorder, sent_ns);
}

static void sample_media(void *context, int64_t now_ns)
{
    struct experiment *experiment = context;
    struct medium *medium;
    for (size_t i = 0; (medium = network_medium(experiment->scenario->network, i)); i++) {
        bool shared = medium->busy_ns != TIME_UNKNOWN;
        struct medium_record record = {
            .medium = medium->index,
            .at_ns = now_ns,
            .interval_ns = now_ns - experiment->sampled_ns,
            .busy_ns = shared ? medium->busy_ns - medium->sampled_busy_ns : TIME_UNKNOWN,
            .most_queued = medium->most_queued,
        };
        medium->sampled_busy_ns = shared ? medium->busy_ns : 0;
        medium->most_queued = medium->queued;
        recorder_medium(experiment->recorder, &record);
    }
    experiment->sampled_ns = now_ns;
    timer_set(experiment->scenario->events, &experiment->sampler, now_ns + SAMPLE_INTERVAL_NS);
    if (experiment->logs)
        run_logs_watch_disk(experiment->logs, now_ns);
}

static bool open_logs(struct experiment *experiment, struct error *error)
{
    const struct experiment_options *options = experiment->options;
    const struct scenario *scenario = experiment->scenario;
    int64_t end_ns = scenario_end_ns(scenario);
    struct run_forecast forecast = {
        .folder = experiment->folder,
        .peer_count = options->driver->starts_programs ? scenario->peer_count : 0,
        .form = options->packet_log,
        .end_ns = options->twice && end_ns != TIME_NEVER ? 2 * end_ns : end_ns,
    };
    experiment->logs =
        run_logs_new(forecast, !options->driver->kind->repeats, options->scenario.warn);

    const char *name = packet_log_name(options->packet_log);
    struct log_file *packets = NULL, *tics;
    if ((name && !(packets = run_logs_add(experiment->logs, name, error))) ||
        !(tics = run_logs_add(experiment->logs, TICS_NAME, error)))
        return false;
    packet_log_attach(experiment->recorder, packets, tics);
    return !input_log_wanted(scenario) || input_log_open(experiment, error);
}

static bool open_folder(struct experiment *experiment, struct error *error)
{
    const struct experiment_options *options = experiment->options;
    command_files_visit(options->programs.server, NULL, NULL);
    for (size_t i = 0; i < options->programs.peer_count; i++)
        command_files_visit(options->programs.peers[i], NULL, NULL);
    if (options->folder &&
        (options->folder_is_ready ||
         folder_prepare_for_run(options->folder, options->force, options->packet_log, error)))
        experiment->folder = text_copy(options->folder);
    else if (!options->folder)
        experiment->folder = folder_make_fresh(experiment->scenario->name, error);
    return experiment->folder && open_logs(experiment, error);
}

/* A refusal must not cost the results that --force would replace, so these come first. */
static bool prepare(struct experiment *experiment, struct error *error)
{
    const struct experiment_options *options = experiment->options;
    bool rehearse = options->rehearse || (options->folder && options->force);
    return warm_up_start(experiment, error) && check_clock_settings(experiment, error) &&
           (!rehearse || scenario_rehearse(&options->scenario, error)) &&
           (!options->driver->check || options->driver->check(experiment, error)) &&
           (!options->scenario.real_programs || dissection_attach(experiment, error));
}

/* The script's `fail_on_output` and `warm_up` hold where the command line gives none. */
static void adopt_checks(struct experiment_options *options, const struct scenario *scenario)
{
    if (!options->programs.fail_pattern_count) {
        options->programs.fail_patterns = (const char *const *)scenario->fail_patterns;
        options->programs.fail_pattern_count = scenario->fail_pattern_count;
    }
    if (!options->warm_up_ns)
        options->warm_up_ns = scenario->warm_up_ns;
}

struct experiment *experiment_open(const struct experiment_options *given, struct error *error)
{
    int64_t opened_wall_ns = wall_clock_ns();
    struct experiment_options *options = allocate(1, sizeof *options);
    *options = *given;
    struct scenario *scenario = scenario_load(&options->scenario, NULL, error);
    if (!scenario) {
        free(options);
        return NULL;
    }

    adopt_checks(options, scenario);
    bool folder = options->folder || options->fresh_folder;
    struct recorder_setup setup = {
        .peer_count = scenario->peer_count,
        .tic_period_ns = llround(1e9 / game_rate_hz(scenario->game)),
        .real_programs = options->scenario.real_programs,
        .every_peer_plays = options->scenario.real_programs && options->driver->starts_programs,
        .rate_assumed = options->scenario.real_programs && !settings_given(scenario->game, "rate"),
        .warm_up_ns = options->warm_up_ns,
        .plots = options->plots || folder,
        .open_loop =
            scenario->topology && scenario->topology->open_loop && !options->scenario.real_programs,
        .packs_flows = options->packs_flows,
        .medium_names = network_names_in_series(scenario->network),
    };
    struct experiment *experiment = allocate(1, sizeof *experiment);
    *experiment = (struct experiment){
        .options = options,
        .scenario = scenario,
        .recorder = recorder_new(&setup),
        .findings = { json_object(), json_object() },
        .settings = describe_settings(scenario),
        .sampler = { .fire = sample_media, .context = experiment },
        .opened_wall_ns = opened_wall_ns,
    };
    if (!folder && input_log_wanted(scenario))
        warnings_add(&scenario->warnings,
                     "game.save_inputs saves nothing without a run folder: use sim --out DIR");
    expectations_watch(scenario->expectations, experiment->recorder);
    network_observe(scenario->network,
                    (struct network_observer){ observe_sent, observe_fate, observe_aired,
                                               experiment->recorder });
    if (setup.plots)
        timer_set(scenario->events, &experiment->sampler, SAMPLE_INTERVAL_NS);

    if (!prepare(experiment, error) || (folder && !open_folder(experiment, error))) {
        experiment_free(experiment);
        return NULL;
    }
    return experiment;
}

bool experiment_play(struct experiment *experiment, struct error *error)
{
    const struct experiment_options *options = experiment->options;
    if (options->starting)
        options->starting(options->context, experiment);
    return options->driver->play(experiment, error);
}

void experiment_free(struct experiment *experiment)
{
    if (!experiment)
        return;
    recorder_free(experiment->recorder);
    run_logs_free(experiment->logs);
    scenario_free(experiment->scenario);
    json_decref(experiment->findings.result);
    json_decref(experiment->findings.series);
    json_decref(experiment->settings);
    json_decref(experiment->warmed);
    free(experiment->folder);
    free(experiment->options);
    free(experiment);
}

static json_t *failures_of(json_t *result)
{
    if (!json_object_get(result, "failures"))
        json_object_set_new(result, "failures", json_array());
    return json_object_get(result, "failures");
}

static void say_which_figures_should_rise(struct experiment *experiment)
{
    const struct experiment_options *options = experiment->options;
    for (size_t i = 0; i < options->higher_count; i++)
        if (!game_figure_prefer_higher(experiment->findings.result, options->higher_is_better[i]))
            warnings_add(&experiment->scenario->warnings,
                         "--higher-is-better %s: the game reported no figure of that name",
                         options->higher_is_better[i]);
}

static void warn_of_figures_left_out(struct experiment *experiment)
{
    if (json_at(experiment->findings.result, "game.figures_left_out"))
        warnings_add(
            &experiment->scenario->warnings,
            "a run keeps figures of %d names, which is the limit; later names are left out",
            LIMIT_FIGURES);
}

void experiment_name_tcp(struct experiment *experiment, const char *stack,
                         const char *congestion_control)
{
    json_t *result = experiment->findings.result;
    if (json_is_number(json_at(result, "traffic.retransmissions")))
        json_object_set_new(result, "tcp",
                            json_pack("{ss so}", "stack", stack, "congestion_control",
                                      json_text(congestion_control)));
}

void experiment_conclude(struct experiment *experiment, bool interrupted)
{
    const struct scenario *scenario = experiment->scenario;
    int64_t end_ns = events_now(scenario->events);
    json_t *result = experiment->findings.result;
    json_object_update_new(
        result,
        json_pack("{si so so si sI sf sf so so sf sb sO}", "format", RESULT_FORMAT, "scenario",
                  json_text(scenario->name), "topology",
                  json_text(scenario->topology ? scenario->topology->name : NULL), "players",
                  (int)scenario->players, "seed", (json_int_t)scenario->seed, "duration_s",
                  time_to_s(end_ns), "wall_s",
                  time_to_s(wall_clock_ns() - experiment->opened_wall_ns), "driver",
                  json_text(experiment->options->driver->kind->name), "command",
                  json_text(experiment->options->command), "tic_rate", game_rate_hz(scenario->game),
                  "interrupted", interrupted, "settings", experiment->settings));
    json_object_set_new(result, "tic_rate_assumed",
                        json_boolean(recorder_setup(experiment->recorder)->rate_assumed));
    json_object_set_new(experiment->findings.series, "format", json_integer(RESULT_FORMAT));

    network_finish(scenario->network, end_ns);
    recorder_finish(experiment->recorder, end_ns, &experiment->findings);
    experiment_name_tcp(experiment, "model", "cubic");
    warm_up_apply(experiment);
    say_which_figures_should_rise(experiment);
    warn_of_figures_left_out(experiment);
    if (experiment->wire)
        dissection_conclude(experiment);
    warn_of_idle_settings(experiment->scenario, result);
    json_object_set_new(result, "emulator",
                        json_pack("{so sn}", "lateness_us",
                                  histogram_json(&(struct histogram){ 0 }, NS_PER_US), "dropped"));
    scenario_warn_of_idle_filters(experiment->scenario);
    describe_scenario(scenario, experiment->settings, end_ns, result);
    failures_of(result);
}

void experiment_add_failure(struct experiment *experiment, const char *format, ...)
{
    char text[4096];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    json_array_append_new(failures_of(experiment->findings.result), json_text(text));
}

static void fail_if_nothing_crossed(struct experiment *experiment)
{
    const json_t *result = experiment->findings.result;
    double sent = json_figure_at(result, "traffic.sent");
    if (json_figure_at(result, "traffic.delivered") > 0 || experiment->hung)
        return;
    if (sent > 0 && json_figure_at(result, "traffic.in_flight") >= sent)
        experiment_add_failure(experiment,
                               "no packet crossed the network: the %.0f that were sent were still "
                               "on their way when the run ended; let it last longer",
                               sent);
    else if (sent > 0)
        experiment_add_failure(experiment,
                               "no packet crossed the network: none of the %.0f that "
                               "were sent arrived",
                               sent);
    else if (experiment->options->driver->silence_cure)
        experiment_add_failure(experiment, "no packet crossed the network: %s",
                               experiment->options->driver->silence_cure);
    else if (experiment->scenario->peer_count == 1)
        experiment_add_failure(experiment,
                               "no packet crossed the network: 127.0.0.1 stays within a peer, so "
                               "it needs a second --peer to talk to, or --outside");
    else
        experiment_add_failure(experiment, "no packet crossed the network%s",
                               experiment->scenario->topology
                                   ? ""
                                   : ": peers reach each other at 10.77.0.N or peerN, and "
                                     "127.0.0.1 stays within one peer");
}

static void fail_if_desynced(struct experiment *experiment)
{
    const json_t *desync = json_at(experiment->findings.result, "game.desync");
    if (!json_is_object(desync))
        return;
    struct text peers = { 0 };
    const json_t *peer;
    size_t i;
    json_array_foreach(json_object_get(desync, "peers"), i, peer)
        text_add(&peers, "%s%.0f", i ? ", " : "", json_number_value(peer));
    char match[32] = "";
    if (json_object_get(desync, "match"))
        snprintf(match, sizeof match, " of match %.0f", json_figure_at(desync, "match"));
    experiment_add_failure(experiment, "desync at tic %.0f%s: the state differs on peer%s %s",
                           json_figure_at(desync, "tic"), match, i > 1 ? "s" : "",
                           peers.data ? peers.data : "unknown");
    free(peers.data);
}

bool experiment_judge(struct experiment *experiment, struct error *error)
{
    fail_if_nothing_crossed(experiment);
    fail_if_desynced(experiment);
    json_t *result = experiment->findings.result;
    bool judged = expectations_judge(experiment->scenario->expectations, result, error);
    run_headline_set(result);
    return judged;
}

bool scenario_save(const struct scenario *scenario, const char *folder, const char *name,
                   struct error *error)
{
    const struct setting_file *input;
    const char *saved_as;
    for (size_t i = 0; (input = scenario_input_file(scenario, i, &saved_as)); i++)
        if (!output_write(folder, saved_as, input->text, input->size, error))
            return false;
    struct text script = { 0 };
    scenario_write_script(scenario, &script);
    bool saved = output_write(folder, name, script.data, script.length, error);
    free(script.data);
    return saved;
}

bool experiment_save(struct experiment *experiment, struct error *error)
{
    const char *folder = experiment->folder;
    if (!folder)
        return true;
    run_logs_close(experiment->logs, &experiment->findings, &experiment->logs_cut);
    return scenario_save(experiment->scenario, folder, "scenario.lua", error) &&
           folder_write_json(folder, "series.json", experiment->findings.series,
                             JSON_COMPACT | JSON_REAL_PRECISION(12), error);
}
