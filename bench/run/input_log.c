#include "bench/run/input_log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/topologies/game_settings.h"
#include "probes/topologies/saved_inputs.h"

struct input_log {
    struct probe probe;
    struct log_file *file;
    uint32_t next_tic;
};

bool input_log_wanted(const struct scenario *scenario)
{
    const struct play_settings *play = game_settings(scenario->game, &play_table, 0);
    return play && play->save_inputs;
}

/* Every peer reports every tic; the first to run it is heard. */
static void log_inputs(struct probe *probe, const struct game_record *record)
{
    struct input_log *log = (struct input_log *)probe;
    if (record->event != GAME_INPUTS || record->tic != log->next_tic)
        return;
    char *at = log_file_begin_entry(log->file);
    at += sprintf(at, "%" PRIu32, log->next_tic++);
    for (uint32_t player = 0; player < record->command_count; player++)
        at += sprintf(at, " %08" PRIx32, record->commands[player]);
    log_file_end_entry(log->file, stpcpy(at, "\n"));
}

static void destroy(struct probe *probe)
{
    free(probe);
}

bool input_log_open(struct experiment *experiment, struct error *error)
{
    struct log_file *file = run_logs_add(experiment->logs, "inputs.txt", error);
    if (!file)
        return false;
    log_file_end_entry(file, stpcpy(log_file_begin_entry(file), SAVED_INPUTS_HEADING "\n"));
    struct input_log *log = allocate(1, sizeof *log);
    *log = (struct input_log){ .probe = { .game = log_inputs, .destroy = destroy }, .file = file };
    recorder_add(experiment->recorder, &log->probe);
    return true;
}
