/* The stream topologies: on each tick, one fixed-size datagram to each receiver. */
#include "probes/topologies/open_loop.h"

#include <stdlib.h>

#include "bench/core/memory.h"
#include "bench/core/random.h"
#include "bench/core/units.h"

enum phase { PHASE_SEEDED, PHASE_ALIGNED, PHASE_SPREAD };

struct stream_options {
    int64_t payload;
    int phase;
    int64_t send_jitter_ns;
    int64_t tics;
};

struct host_options {
    bool dedicated;
};

static const char *const phases[] = { "seeded", "aligned", "spread", NULL };

static const struct setting stream_settings[] = {
    { "payload", SETTING_BYTES, offsetof(struct stream_options, payload), "64", NULL, "65507", NULL,
      SETTING_PER_PEER, "UDP payload of each datagram" },
    { "phase", SETTING_CHOICE, offsetof(struct stream_options, phase), "seeded", NULL, NULL, phases,
      0, "Where in the tic each peer's clock starts: at random, together, or evenly apart" },
    { "send_jitter", SETTING_TIME, offsetof(struct stream_options, send_jitter_ns), "0ms", NULL,
      NULL, NULL, SETTING_PER_PEER, "Each tick is late by a random time of up to this much" },
    { "tics", SETTING_COUNT, offsetof(struct stream_options, tics), NULL, NULL, NULL, NULL,
      SETTING_PER_PEER, "Stop sending after this many tics" },
};

static const struct setting host_settings[] = {
    { "dedicated", SETTING_SWITCH, offsetof(struct host_options, dedicated), "false", NULL, NULL,
      NULL, 0, "Add a host that does not play, as peer 1" },
};

static const struct setting_table stream_table =
    SETTING_TABLE(stream_settings, struct stream_options);
static const struct setting_table host_table = SETTING_TABLE(host_settings, struct host_options);

struct stream_sender {
    struct peer_host *host;
    struct stream_options options;
    uint32_t first_receiver, last_receiver; /* but for itself; both PEER_ALL to broadcast */
    double rate_hz;
    int64_t phase_ns;
    int64_t tic;
    struct random random;
    struct timer timer;
    uint8_t payload[];
};

void open_loop_record_tick(struct peer_host *host, int64_t now_ns, int64_t tic)
{
    struct game_record record = {
        .event = GAME_TICK, .peer = host->self, .at_ns = now_ns, .tic = (uint32_t)tic
    };
    host->record(host, &record);
}

void open_loop_number(uint8_t *payload, size_t size, uint32_t number)
{
    for (size_t i = 0; i < sizeof number && i < size; i++)
        payload[i] = (uint8_t)(number >> (24 - 8 * i));
}

void open_loop_receive(void *peer, int64_t now_ns, uint32_t from, const uint8_t *payload,
                       size_t size)
{
    (void)peer, (void)now_ns, (void)from, (void)payload, (void)size;
}

static void await_tick(struct stream_sender *stream)
{
    if (stream->tic == stream->options.tics)
        return;
    int64_t due_ns = stream->phase_ns + open_loop_tic_ns(stream->tic, stream->rate_hz) +
                     random_time(&stream->random, stream->options.send_jitter_ns);
    timer_set(stream->host->events, &stream->timer, due_ns);
}

static void tick(void *context, int64_t now_ns)
{
    struct stream_sender *stream = context;
    struct peer_host *host = stream->host;
    size_t size = (size_t)stream->options.payload;

    open_loop_record_tick(host, now_ns, stream->tic);
    open_loop_number(stream->payload, size, (uint32_t)stream->tic);
    for (uint32_t to = stream->first_receiver; to <= stream->last_receiver; to++) {
        if (to != host->self)
            host->send(host, now_ns, to, stream->payload, size, NO_TICS);
    }
    stream->tic++;
    await_tick(stream);
}

static int64_t choose_phase(struct stream_sender *stream)
{
    const struct peer_host *host = stream->host;
    switch (stream->options.phase) {
    case PHASE_ALIGNED:
        return 0;
    case PHASE_SPREAD:
        return open_loop_tic_ns(host->self - 1, stream->rate_hz * host->peer_count);
    default:
        return random_time(&stream->random, open_loop_tic_ns(1, stream->rate_hz));
    }
}

static void *start_stream(const struct topology *topology, struct peer_host *host,
                          struct error *error)
{
    (void)error;
    const struct stream_options *options = settings_for_peer(host->game, &stream_table, host->self);
    struct random all_peers = random_stream(host->seed, "open-loop");

    struct stream_sender *stream = allocate(1, sizeof *stream + (size_t)options->payload);
    stream->host = host;
    stream->options = *options;
    stream->rate_hz = game_rate_hz(host->game);
    stream->random = random_branch(&all_peers, host->self);
    stream->phase_ns = events_now(host->events) + choose_phase(stream);
    stream->timer = (struct timer){ .fire = tick, .context = stream };

    if (topology == &stream_broadcast_topology) {
        stream->first_receiver = stream->last_receiver = PEER_ALL;
    } else {
        bool client = topology == &stream_server_topology && host->self != 1;
        stream->first_receiver = 1;
        stream->last_receiver = client ? 1 : host->peer_count;
    }
    await_tick(stream);
    return stream;
}

static void stop_stream(void *peer, int64_t now_ns)
{
    (void)now_ns;
    struct stream_sender *stream = peer;
    timer_cancel(stream->host->events, &stream->timer);
    free(stream);
}

/* The datagrams that it has missed all go when it resumes, as those of a stopped process do. */
static void suspend_stream(void *peer, int64_t until_ns)
{
    struct stream_sender *stream = peer;
    if (timer_is_set(&stream->timer))
        timer_set(stream->host->events, &stream->timer, time_max(stream->timer.due_ns, until_ns));
}

static bool plan_stream(const struct topology *topology, struct settings *game, uint32_t players,
                        uint32_t *peer_count, struct error *error)
{
    if (topology == &stream_server_topology) {
        const struct host_options *hosting = settings_values(game, &host_table);
        *peer_count = players + hosting->dedicated;
    } else if (!topology_check_mesh(topology, players, error)) {
        return false;
    }
    if (*peer_count < 2)
        return fail(error, "%s needs at least 2 players", topology->name);

    int64_t period_ns = open_loop_tic_ns(1, game_rate_hz(game));
    for (uint32_t peer = 1; peer <= *peer_count; peer++) {
        const struct stream_options *options = settings_for_peer(game, &stream_table, peer);
        if (options->send_jitter_ns > period_ns)
            return fail(error, "game.send_jitter of %s is longer than a tic; the most is %s",
                        format_time(options->send_jitter_ns).text, format_time(period_ns).text);
    }
    return true;
}

static const struct setting_table *const stream_tables[] = { &stream_table, NULL };
static const struct setting_table *const server_tables[] = { &stream_table, &host_table, NULL };

const struct topology stream_p2p_topology = {
    .name = "stream-p2p",
    .summary = "Open loop: each tick, every peer sends a datagram to every other",
    .tables = stream_tables,
    .plan = plan_stream,
    .start = start_stream,
    .receive = open_loop_receive,
    .stop = stop_stream,
    .suspend = suspend_stream,
    .open_loop = true,
    .restarts = true,
};

const struct topology stream_server_topology = {
    .name = "stream-server",
    .summary = "Open loop: each tick, a datagram from each client to peer 1 and one back",
    .tables = server_tables,
    .plan = plan_stream,
    .start = start_stream,
    .receive = open_loop_receive,
    .stop = stop_stream,
    .suspend = suspend_stream,
    .open_loop = true,
    .restarts = true,
};

const struct topology stream_broadcast_topology = {
    .name = "stream-broadcast",
    .summary = "Open loop: each tick, every peer broadcasts one datagram",
    .tables = stream_tables,
    .plan = plan_stream,
    .start = start_stream,
    .receive = open_loop_receive,
    .stop = stop_stream,
    .suspend = suspend_stream,
    .open_loop = true,
    .restarts = true,
};
