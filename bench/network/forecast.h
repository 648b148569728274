/*
 * How soon each peer could hear from the network, so that a driver may let it run until then.
 * Every time is a lower bound, and holds until the scenario next changes something.
 */
#ifndef LAGBENCH_NETWORK_FORECAST_H
#define LAGBENCH_NETWORK_FORECAST_H

#include "bench/network/network.h"

struct forecast;

/* For the packets that are under way to one peer; TIME_NEVER if there are none. */
struct arrival_bounds {
    int64_t arrives_ns; /* none arrives sooner */
    int64_t needed_ns;  /* none both arrives sooner and is `slack_ns` old by then */
};

/* For the peers 1 to `peer_count`. Make it before the first packet is sent. */
struct forecast *forecast_new(struct network *network, uint32_t peer_count, int64_t slack_ns);
void forecast_free(struct forecast *forecast);

/* Catches up with the network. True if the least delays may have changed. */
bool forecast_update(struct forecast *forecast);
/* Nothing that `from` sends can affect `to` sooner, even by way of other peers' answers. */
int64_t forecast_least_delay(const struct forecast *forecast, uint32_t from, uint32_t to);
struct arrival_bounds forecast_arrival(const struct forecast *forecast, uint32_t peer);

#endif
