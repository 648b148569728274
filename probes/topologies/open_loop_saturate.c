/*
 * saturate: peer 1 keeps its own transmit queue topped up with datagrams for peer 2. A datagram
 * that does not lengthen that queue (there is none, it is full, or the driver cannot see it) tells
 * the sender nothing about the path, so such datagrams are paced at `blind_rate`.
 */
#include <stdlib.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "probes/topologies/open_loop.h"

enum { SENDER = 1, RECEIVER = 2, FIRST_DEPTH = 8, MOST_DEPTH = 256 };

#define POLL_NS (100 * NS_PER_US)

struct flood_options {
    int64_t payload;
    int64_t blind_rate_bps;
    int64_t tics;
};

static const struct setting flood_settings[] = {
    { "payload", SETTING_BYTES, offsetof(struct flood_options, payload), "1200", NULL, "65507",
      NULL, 0, "UDP payload of each datagram" },
    { "blind_rate", SETTING_RATE, offsetof(struct flood_options, blind_rate_bps), "100Mbit",
      "1kbit", "10Gbit", NULL, 0,
      "The rate to send at when the sender has no queue of its own to slow it" },
    { "tics", SETTING_COUNT, offsetof(struct flood_options, tics), NULL, NULL, NULL, NULL, 0,
      "Stop sending after this many tics" },
};

static const struct setting_table flood_table = SETTING_TABLE(flood_settings, struct flood_options);

struct flood {
    struct peer_host *host;
    struct flood_options options;
    double rate_hz;
    int64_t tic;
    struct timer tick_timer;

    struct timer poll_timer;
    int64_t end_ns;
    int64_t paced_until_ns;
    size_t depth; /* of the queue that it keeps */
    bool was_full;
    uint32_t sent;
    uint8_t payload[];
};

static void tick(void *context, int64_t now_ns)
{
    struct flood *flood = context;
    open_loop_record_tick(flood->host, now_ns, flood->tic++);
    if (flood->tic != flood->options.tics)
        timer_set(flood->host->events, &flood->tick_timer,
                  open_loop_tic_ns(flood->tic, flood->rate_hz));
}

static void top_up(void *context, int64_t now_ns)
{
    struct flood *flood = context;
    struct peer_host *host = flood->host;
    size_t size = (size_t)flood->options.payload;
    int64_t pace_ns =
        time_to_send(8 * (UDP4_HEADER_BYTES + (int64_t)size), flood->options.blind_rate_bps);
    int64_t next_ns = now_ns + POLL_NS;

    /* A medium that empties the whole queue between polls, as aggregation does, can take more. */
    size_t queued = host->backlog(host);
    if (queued == 0 && flood->was_full && flood->depth < MOST_DEPTH)
        flood->depth *= 2;

    flood->paced_until_ns = time_max(flood->paced_until_ns, now_ns);
    while (queued < flood->depth && flood->paced_until_ns < next_ns) {
        open_loop_number(flood->payload, size, flood->sent++);
        host->send(host, now_ns, RECEIVER, flood->payload, size, NO_TICS);
        size_t before = queued;
        queued = host->backlog(host);
        if (queued <= before)
            flood->paced_until_ns += pace_ns;
    }
    flood->was_full = queued >= flood->depth;

    if (next_ns < flood->end_ns)
        timer_set(host->events, &flood->poll_timer, next_ns);
}

static void *start_flood(const struct topology *topology, struct peer_host *host,
                         struct error *error)
{
    (void)topology, (void)error;
    const struct flood_options *options = settings_values(host->game, &flood_table);

    struct flood *flood = allocate(1, sizeof *flood + (size_t)options->payload);
    flood->host = host;
    flood->options = *options;
    flood->rate_hz = game_rate_hz(host->game);
    flood->depth = FIRST_DEPTH;
    flood->tick_timer = (struct timer){ .fire = tick, .context = flood };
    flood->poll_timer = (struct timer){ .fire = top_up, .context = flood };
    if (options->tics == 0)
        return flood;

    bool endless = options->tics == SETTING_UNSET ||
                   (double)options->tics / game_rate_hz(host->game) > time_to_s(LIMIT_DURATION_NS);
    flood->end_ns =
        endless ? TIME_NEVER : open_loop_tic_ns(options->tics, game_rate_hz(host->game));
    timer_set(host->events, &flood->tick_timer, 0);
    if (host->self == SENDER)
        timer_set(host->events, &flood->poll_timer, 0);
    return flood;
}

static void stop_flood(void *peer, int64_t now_ns)
{
    (void)now_ns;
    struct flood *flood = peer;
    timer_cancel(flood->host->events, &flood->tick_timer);
    timer_cancel(flood->host->events, &flood->poll_timer);
    free(flood);
}

static bool plan_flood(const struct topology *topology, struct settings *game, uint32_t players,
                       uint32_t *peer_count, struct error *error)
{
    (void)game, (void)peer_count;
    return players >= RECEIVER || fail(error, "%s needs at least 2 players", topology->name);
}

static const struct setting_table *const flood_tables[] = { &flood_table, NULL };

const struct topology saturate_topology = {
    .name = "saturate",
    .open_loop = true,
    .summary = "Open loop: peer 1 sends to peer 2 as fast as its medium takes datagrams",
    .tables = flood_tables,
    .plan = plan_flood,
    .start = start_flood,
    .receive = open_loop_receive,
    .stop = stop_flood,
};
