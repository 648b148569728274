/* How a run went for its worst-placed player, failures apart. docs/headlines.md gives the rules. */
#ifndef LAGBENCH_PROBES_JUDGE_RUN_FINDINGS_H
#define LAGBENCH_PROBES_JUDGE_RUN_FINDINGS_H

#include <jansson.h>

/* Makes the worst finding the result's headline. There is always one. */
void run_findings_worsen(json_t *result);

/* The flow with the longest starvation that owed at least `least_packets`; NULL if none. */
const json_t *most_starved_flow(const json_t *result, double least_packets);
/* "Peer 2 was starved for 2.0 s at 6.0 s, by an outage", of either end of the flow. Free it. */
char *starvation_text(const json_t *flow, double peer);

#endif
