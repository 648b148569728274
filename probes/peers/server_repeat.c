/*
 * A packet server that sends on its own clock, with each player's newest command however old.
 *
 *   to the server:  u32 turns held, hash, u32 newest sample's number, u8 count, the commands
 *   to a client:    u32 its samples heard, hash, the turns
 */
#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/peers/repeater.h"

enum {
    /* The host stops once a client is this many turns behind: four minutes at 35 Hz. */
    HISTORY_TURNS = 8192,
    /* The server uses only the newest, so a long silence need not make packets longer still. */
    MOST_SAMPLES_SENT = 32,
};

struct streamer {
    struct repeater repeater;
    uint32_t
        *acknowledged; /* by peer: the turns that a client holds, or the samples the host has */
};

static void client_tick(struct node *node, int64_t now_ns)
{
    struct streamer *client = (struct streamer *)node;
    struct player *player = &client->repeater.player;
    repeater_sample(&client->repeater, now_ns);
    uint32_t count = player->sampled - client->acknowledged[1];
    count = count < MOST_SAMPLES_SENT ? count : MOST_SAMPLES_SENT;

    struct wire_writer packet;
    wire_begin(&packet, 0);
    wire_put(&packet, player->commands.complete, 4);
    player_write_hash(player, &packet);
    wire_put(&packet, player->sampled, 4);
    wire_put(&packet, count, 1);
    for (uint32_t age = 1; age <= count; age++)
        wire_put(&packet, player_sample_at(player, player->sampled - age)->command, 4);
    node_send(node, now_ns, 1, &packet);
}

static void client_receive(struct node *node, int64_t now_ns, uint32_t from,
                           struct wire_reader *packet)
{
    struct streamer *client = (struct streamer *)node;
    if (from != 1)
        return;
    acknowledge(&client->acknowledged[1], wire_get(packet, 4), client->repeater.player.sampled);
    player_read_hash(&client->repeater.player, now_ns, packet);
    repeater_read_turns(&client->repeater, packet);
}

static void server_tick(struct node *node, int64_t now_ns)
{
    struct streamer *server = (struct streamer *)node;
    struct player *player = &server->repeater.player;
    bool room = true;
    for (uint32_t peer = 2; peer <= node->host->peer_count; peer++)
        room &= player->commands.complete - server->acknowledged[peer] < HISTORY_TURNS;
    repeater_sample(&server->repeater, now_ns);
    if (room)
        repeater_fill_turn(&server->repeater);

    for (uint32_t peer = 2; peer <= node->host->peer_count; peer++) {
        uint32_t index = player_at(player, peer);
        struct wire_writer packet;
        wire_begin(&packet, 0);
        wire_put(&packet, server->repeater.newest[index].sample, 4);
        player_write_hash(player, &packet);
        repeater_write_turns(&server->repeater, &packet, index, server->acknowledged[peer]);
        node_send(node, now_ns, peer, &packet);
    }
}

static void server_receive(struct node *node, int64_t now_ns, uint32_t from,
                           struct wire_reader *packet)
{
    struct streamer *server = (struct streamer *)node;
    struct player *player = &server->repeater.player;
    acknowledge(&server->acknowledged[from], wire_get(packet, 4), player->commands.complete);
    player_read_hash(player, now_ns, packet);
    struct newest offer = { .sample = wire_get(packet, 4) };
    uint32_t count = wire_get(packet, 1);
    offer.command = wire_get(packet, 4);
    if (count > 0 && !packet->failed)
        repeater_offer(&server->repeater, player_at(player, from), offer);
}

static void finish(struct node *node, int64_t now_ns)
{
    free(((struct streamer *)node)->acknowledged);
    repeater_finish(node, now_ns);
}

static void *start(const struct topology *topology, struct peer_host *host, struct error *error)
{
    static const struct node_calls server = {
        .tick = server_tick, .receive = server_receive, .update = player_run, .finish = finish
    };
    static const struct node_calls client = {
        .tick = client_tick, .receive = client_receive, .update = player_run, .finish = finish
    };
    (void)topology, (void)error;
    bool hosting = host->self == 1;
    struct player_setup setup = { .window = 32,
                                  .least_reach = hosting ? HISTORY_TURNS : 0,
                                  .least_samples = HISTORY_TURNS };
    struct streamer *streamer =
        repeater_new(sizeof(*streamer), host, hosting ? &server : &client, setup);
    streamer->acknowledged = allocate((size_t)host->peer_count + 1, sizeof(uint32_t));
    return streamer;
}

const struct topology server_repeat_topology = {
    .name = "server-repeat",
    .summary =
        "lockstep; the host sends on its own clock, and repeats a late player's last command",
    .tables =
        (const struct setting_table *const[]){ &host_table, &poll_table, LOCKSTEP_TABLES, NULL },
    .plan = game_plan,
    .start = start,
    NODE_TOPOLOGY,
};
