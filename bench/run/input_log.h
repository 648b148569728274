/* inputs.txt: every tic's commands, for game.replay to play again. */
#ifndef LAGBENCH_RUN_INPUT_LOG_H
#define LAGBENCH_RUN_INPUT_LOG_H

#include "bench/run/experiment.h"

/* Whether game.save_inputs is on. */
bool input_log_wanted(const struct scenario *scenario);
/* Adds it to the logs of the run. */
bool input_log_open(struct experiment *experiment, struct error *error);

#endif
