/*
 * A neighbour's network on the same channel. Its stations obey the same rules as ours, and get
 * full-size packets as a Poisson stream. Arrivals are worked out only when they matter.
 */
#include "bench/media/wifi/state.h"

enum { PACKET_BYTES = 1500 };

static void plan_arrival(struct station *competitor, int64_t after_ns)
{
    const struct wifi_options *options = &competitor->wifi->options;
    if (!options->competing_bps ||
        competitor - competitor->wifi->competitors >= options->competitors) {
        competitor->next_frame_ns = TIME_NEVER;
        return;
    }
    double mean_ns = (double)(8 * PACKET_BYTES * options->competitors * NS_PER_S) /
                     (double)options->competing_bps;
    competitor->next_frame_ns =
        after_ns + (int64_t)(mean_ns * random_exponential(&competitor->luck));
}

static void count_arrivals(struct station *competitor, int64_t now_ns)
{
    while (competitor->next_frame_ns <= now_ns) {
        bool room = competitor->pending < competitor->wifi->options.queue;
        competitor->pending += room;
        plan_arrival(competitor, room ? competitor->next_frame_ns : now_ns);
    }
}

static void await_arrival(struct station *competitor)
{
    timer_set(competitor->wifi->medium->events, &competitor->timer,
              competitor->pending ? TIME_NEVER : competitor->next_frame_ns);
}

static void arrive(void *context, int64_t now_ns)
{
    count_arrivals(context, now_ns);
    channel_request(context, now_ns);
}

void competitors_configure(struct wifi *wifi, int64_t now_ns)
{
    if (!wifi->competitors && wifi->options.competing_bps) {
        wifi->competitors = allocate(MOST_COMPETITORS, sizeof *wifi->competitors);
        for (uint32_t i = 0; i < MOST_COMPETITORS; i++) {
            struct station *competitor = &wifi->competitors[i];
            station_init(competitor, wifi, ROLE_COMPETITOR, i);
            competitor->timer = (struct timer){ .fire = arrive, .context = competitor };
        }
    }
    struct phy_rate rate =
        wifi_options_rate(&wifi->phy, wifi->options.rate_bps, wifi->phy.usual_bps);
    for (uint32_t i = 0; wifi->competitors && i < MOST_COMPETITORS; i++) {
        struct station *competitor = &wifi->competitors[i];
        links_configure(competitor, &wifi->options, &rate);
        plan_arrival(competitor, now_ns); /* the stream has no memory, so nothing is lost */
        if (competitor->next_frame_ns == TIME_NEVER)
            competitor->pending = 0;
        await_arrival(competitor);
    }
}

uint32_t competitor_load(struct station *competitor, int64_t now_ns)
{
    const struct wifi *wifi = competitor->wifi;
    const struct phy_rate *rate = &competitor->up.rate;
    uint32_t frame_bytes = PACKET_BYTES + wifi->phy.header_bytes, bytes = 0, burst = 0;
    count_arrivals(competitor, now_ns);
    if (!competitor->pending)
        return 0;

    while (burst < competitor->pending && burst < wifi->aggregation &&
           aggregate_add(rate, &bytes, frame_bytes))
        burst++;
    competitor->link = &competitor->up;
    competitor->burst = burst > 1 ? burst : 1;
    return burst > 1 ? bytes : aggregate_start(rate, frame_bytes);
}

bool competitor_deliver(struct station *competitor)
{
    uint32_t arrived = 0;
    for (uint32_t i = 0; i < competitor->burst; i++)
        arrived += !link_garbles(competitor, competitor);
    competitor->pending -= arrived;
    competitor->wifi->counts.competing_bits += 8 * PACKET_BYTES * arrived;
    return arrived;
}

void competitor_settle(struct station *competitor, int64_t now_ns)
{
    if (competitor->failures >= competitor->wifi->options.attempts)
        competitor->pending--;
    count_arrivals(competitor, now_ns);
    await_arrival(competitor);
}
