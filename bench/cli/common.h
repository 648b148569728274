/* What the commands that play a scenario share: their flags, and presenting the result. */
#ifndef LAGBENCH_CLI_COMMON_H
#define LAGBENCH_CLI_COMMON_H

#include "bench/cli/command.h"
#include "bench/run/experiment.h"
#include "probes/judge/comparison.h"

extern const struct flag game_flags[];     /* --topology, --players */
extern const struct flag scenario_flags[]; /* --duration, --seed, --set, --expect */
extern const struct flag output_flags[];   /* --out, --force, --json */
extern const struct flag log_flags[];      /* --packet-log */
extern const struct flag json_flags[];     /* --json, for a command that writes no folder */

/* Fills zeroed options from the first operand and the groups above. Release them either way. */
bool options_read(const struct arguments *arguments, struct experiment_options *options,
                  struct error *error);
/* The same without game_flags, for a command that reads those its own way. */
bool options_read_scenario(const struct arguments *arguments, struct experiment_options *options,
                           struct error *error);
void options_release(struct experiment_options *options);
/* On standard output. Takes the reference. */
void present_json(json_t *json);
/* What a script prints goes to standard error. */
void print_script_line(const char *line);

/* Whether standard output is a terminal, and NO_COLOR is not set. */
bool wants_colour(void);

/*
 * With a folder, writes report.html and then result.json, which marks the folder as whole. Prints
 * the result as JSON (--json) or as a summary. EXIT_FAILED if it lists any `failures`. A sweep
 * gives its `comparison`, which holds the runs in full; others give NULL. A result that cannot be
 * stored is still printed; so is one whose `error` says that an earlier file could not be.
 */
enum exit_status present_findings(const struct arguments *arguments, const char *folder,
                                  const struct findings *findings,
                                  const struct comparison *comparison, struct error *error);
/* Plays the run, judges and saves it, and presents it. */
enum exit_status present_run(const struct arguments *arguments,
                             const struct experiment_options *options, struct error *error);

#endif
