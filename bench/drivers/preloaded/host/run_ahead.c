#include "bench/drivers/preloaded/host/run_ahead.h"

static void publish_leads(struct hosted_run *run, const struct forecast *forecast)
{
    uint32_t count = run->plan->count;
    for (uint32_t to = 1; to <= count; to++)
        for (uint32_t from = 1; from <= count; from++)
            host_peer(&run->host, to)->lead_ns[from - 1] =
                time_max(forecast_least_delay(forecast, from, to), run->options->time_step_ns);
}

void run_ahead_allow(struct hosted_run *run, struct forecast *forecast)
{
    struct shared_state *shared = run->host.shared;
    if (forecast_update(forecast))
        publish_leads(run, forecast);
    bool has_tcp = shared->streams_made > 0;
    for (uint32_t i = 0; i < shared->peer_count; i++) {
        struct arrival_bounds arrival = forecast_arrival(forecast, i + 1);
        int64_t tcp_ns = has_tcp ? tcp_layer_next_ns(run->peers[i].tcp) : TIME_NEVER;
        shared->hears_ns[i] = time_after(time_min(arrival.arrives_ns, tcp_ns), run->origin_ns);
        shared->stops_ns[i] = time_after(time_min(arrival.needed_ns, tcp_ns), run->origin_ns);
    }
}
