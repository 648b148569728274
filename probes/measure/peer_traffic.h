/* What packets alone say of each peer: when it got in, its bandwidth, and whether it starved. */
#ifndef LAGBENCH_PROBES_MEASURE_PEER_TRAFFIC_H
#define LAGBENCH_PROBES_MEASURE_PEER_TRAFFIC_H

#include "probes/measure/starvation.h"

struct peer_traffic;

/* Peers above `count` are ignored. */
struct peer_traffic *peer_traffic_new(uint32_t count);
void peer_traffic_free(struct peer_traffic *traffic);

/* Once for each datagram, and once for each delivery. */
void peer_traffic_sent(struct peer_traffic *traffic, const struct packet_record *record);
void peer_traffic_received(struct peer_traffic *traffic, const struct packet_record *record);
void peer_traffic_game(struct peer_traffic *traffic, const struct game_record *record);
/* False for a packet that was lost on its way to a peer that was killed, or had yet to join. */
bool peer_traffic_is_owed(const struct peer_traffic *traffic, const struct packet_record *record);

struct finished_flow {
    uint32_t from, to;
    uint64_t sent, broadcasts;
    const struct starvation *starvation;
};

/* Once, with every flow. The functions below come after it. */
void peer_traffic_finish(struct peer_traffic *traffic, const struct finished_flow *flows,
                         size_t count);
/* Until when the flow's last silence was the network's doing; TIME_UNKNOWN if it was not. */
int64_t peer_traffic_withheld_until(const struct peer_traffic *traffic, struct finished_flow flow,
                                    const struct starvation *reverse, int64_t end_ns);
/* Fills in `cut_off_s` and the longest starvation. */
void peer_traffic_describe_flow(const struct peer_traffic *traffic, struct finished_flow flow,
                                struct flow_figures *figures);
/* An object for each peer. */
json_t *peer_traffic_json(const struct peer_traffic *traffic);

#endif
