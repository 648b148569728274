/* Ties a plan to the files behind it, so that a changed file makes a different sweep. */
#ifndef LAGBENCH_SWEEP_INPUTS_H
#define LAGBENCH_SWEEP_INPUTS_H

#include "bench/script/scenario.h"
#include "probes/judge/sweep_plan.h"

/* Notes the script and each file that it names. False if one has changed since it was noted. */
bool plan_note_scenario(struct sweep_plan *plan, const struct scenario *scenario,
                        const struct scenario_options *options, struct error *error);
/*
 * Notes the binaries and scripts that a shell command names (see command_files.h), and protects
 * every file that it names. `command` may be NULL. False if one has changed since it was noted.
 */
bool plan_note_command(struct sweep_plan *plan, const char *command, struct error *error);
/* The same for --dissector, which may be NULL or a built-in's name. */
bool plan_note_dissector(struct sweep_plan *plan, const char *source, struct error *error);

/*
 * As plans_differ, but an earlier release's plan goes with this one's, whatever its built-in
 * scenarios held. That of 1.0.0, which noted no command's files, goes with any such files.
 */
bool stored_plans_differ(const struct sweep_plan *a, const struct sweep_plan *b, struct text *what);

#endif
