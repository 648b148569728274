/* What became of a peer's command, in the result. */
#ifndef LAGBENCH_DRIVERS_PEERS_VERDICT_H
#define LAGBENCH_DRIVERS_PEERS_VERDICT_H

#include "bench/drivers/peers/keeper.h"

/* Adds `command`, `exit_status` and `stopped` to its entry in `peers`, and any failure. */
void peer_verdict_add(struct experiment *experiment, uint32_t peer, const char *command,
                      const char *folder, const struct keeper_report *report);

#endif
