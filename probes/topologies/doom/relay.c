#include "probes/topologies/doom/relay.h"

#include <math.h>

enum { SYNC_NEW, SYNC_OLD };
enum { NEW_SYNC_LEAD = 9, RECEIVE_WINDOW = 128 };
/* Sooner than the original. Old sync judges its clock once a frame, so this changes its rate. */
enum { REDRAW_AFTER = 5 };

#define ACKNOWLEDGE_AFTER_NS (200 * NS_PER_MS)

struct relay_settings {
    int sync;
    int64_t extratics;
};

static const struct setting relay_settings[] = {
    { "sync", SETTING_CHOICE, offsetof(struct relay_settings, sync), "new", NULL, NULL,
      (const char *const[]){ "new", "old", NULL }, 0,
      "With new, a player leads by nine tics and steers its clock; with old, by five, as in PC "
      "Doom" },
    { "extratics", SETTING_COUNT, offsetof(struct relay_settings, extratics), "1", NULL, "9", NULL,
      0, "Earlier commands that each packet repeats" },
};

static const struct setting_table relay_table =
    SETTING_TABLE(relay_settings, struct relay_settings);

uint32_t relay_first_to_send(const struct relay_peer *relay, uint32_t turn)
{
    return turn > relay->extratics ? turn - relay->extratics : 0;
}

/* A controller that brings this player's latency level with the worst of the others'. */
void relay_adjust_clock(struct relay_peer *relay, int64_t now_ns, uint32_t turn, int64_t others_ms)
{
    const struct player *player = &relay->player;
    if (turn >= player->sampled)
        relay->latency_ms = 0;
    else if (player->sampled - turn <= player->sample_mask)
        relay->latency_ms = (now_ns - player_sample_at(player, turn)->at_ns) / NS_PER_MS;
    relay->latency_ms = time_min(relay->latency_ms, INT16_MAX);

    int64_t error_ms = relay->latency_ms - others_ms;
    relay->summed_error_ms += error_ms;
    double offset_ms = 0.1 * (double)error_ms - 0.01 * (double)relay->summed_error_ms +
                       0.02 * (double)(relay->previous_error_ms - error_ms);
    relay->previous_error_ms = error_ms;
    if (relay->new_sync && player->players > 1)
        relay->loop.offset_ns = llround(offset_ms * 1e6);
}

/* The next tic wanted from the server. */
static uint32_t received(const struct relay_peer *relay)
{
    const struct player *player = &relay->player;
    return relay->clients ? relay->clients[player->index].sent
                          : player->commands.held[relay->gaps.column];
}

static bool server_count(const struct player *player, uint32_t *count)
{
    *count = received((const struct relay_peer *)player);
    return player->index != 0;
}

static void send_commands(struct relay_peer *relay, int64_t now_ns, uint32_t first, uint32_t end)
{
    struct player *player = &relay->player;
    if (first >= end || first + player->commands.reach < player->sampled)
        return;
    struct wire_writer packet;
    wire_begin(&packet, RELAY_DATA);
    wire_put(&packet, received(relay), 4);
    wire_put(&packet, (uint32_t)relay->latency_ms, 2);
    player_write_hash(player, &packet);
    command_buffer_write(&player->commands, &packet, ONE_PLAYER(player->index), first, end);
    node_send(&player->node, now_ns, 1, &packet);
    relay->acknowledge_at_ns = TIME_NEVER;
}

static void advanced(struct player *player, int64_t now_ns, uint32_t first)
{
    struct relay_peer *relay = (struct relay_peer *)player;
    for (uint32_t turn = first; turn < player->sampled; turn++) {
        if (relay->clients)
            relay_server_note_latency(relay, player->index, turn, (uint16_t)relay->latency_ms);
        else
            send_commands(relay, now_ns, relay_first_to_send(relay, turn), turn + 1);
    }
    if (relay->clients)
        relay_server_update(relay, now_ns);
}

static void read_data(struct relay_peer *relay, int64_t now_ns, struct wire_reader *packet)
{
    struct player *player = &relay->player;
    uint32_t others_ms = wire_get(packet, 2);
    player_read_hash(player, now_ns, packet);
    command_buffer_read(&player->commands, packet, OTHER_PLAYERS(&player->commands, player->index));
    gaps_note(&relay->gaps, now_ns, packet);
    relay_adjust_clock(relay, now_ns, packet->first + packet->count - 1, others_ms);
    relay->acknowledge_at_ns = time_min(relay->acknowledge_at_ns, now_ns + ACKNOWLEDGE_AFTER_NS);
}

static void receive(struct node *node, int64_t now_ns, uint32_t from, struct wire_reader *packet)
{
    struct relay_peer *relay = (struct relay_peer *)node;
    if (relay->clients) {
        relay_server_receive(relay, now_ns, from, packet);
    } else if (from == 1 && packet->kind == RESEND_REQUEST) {
        uint32_t first = wire_get(packet, 4), sampled = relay->player.sampled;
        uint32_t end = first + wire_get(packet, 1);
        send_commands(relay, now_ns, first, end < sampled ? end : sampled);
    } else if (from == 1 && packet->kind == RELAY_DATA && packet->count > 0) {
        read_data(relay, now_ns, packet);
    }
}

static void client_update(struct node *node, int64_t now_ns)
{
    struct relay_peer *relay = (struct relay_peer *)node;
    doom_loop_update(&relay->loop, now_ns);
    gaps_update(&relay->gaps, now_ns, 1);
    if (now_ns >= relay->acknowledge_at_ns) {
        struct wire_writer packet;
        wire_begin(&packet, RELAY_ACKNOWLEDGEMENT);
        wire_put(&packet, received(relay), 4);
        node_send(node, now_ns, 1, &packet);
        relay->acknowledge_at_ns = TIME_NEVER;
    }
    node_wake_at(node, relay->acknowledge_at_ns);
}

static void host_update(struct node *node, int64_t now_ns)
{
    struct relay_peer *relay = (struct relay_peer *)node;
    relay_server_update(relay, now_ns);
    if (node->playing)
        doom_loop_update(&relay->loop, now_ns);
    else
        player_run(node, now_ns);
}

static void *start(const struct topology *topology, struct peer_host *host, struct error *error)
{
    static const struct node_calls server = { .receive = receive,
                                              .update = host_update,
                                              .finish = player_finish };
    static const struct node_calls client = { .receive = receive,
                                              .update = client_update,
                                              .finish = player_finish };
    (void)topology, (void)error;
    const struct relay_settings *settings = settings_values(host->game, &relay_table);
    bool new_sync = settings->sync == SYNC_NEW;
    struct player_setup setup = { .window = new_sync ? NEW_SYNC_LEAD : DOOM_LEAD,
                                  .least_reach = RECEIVE_WINDOW };
    struct relay_peer *relay =
        player_new(sizeof(*relay), host, host->self == 1 ? &server : &client, setup);
    struct player *player = &relay->player;
    relay->extratics = (uint32_t)settings->extratics;
    relay->new_sync = new_sync;
    relay->acknowledge_at_ns = TIME_NEVER;
    doom_loop_init(&relay->loop, player);
    relay->loop.redraw_after = REDRAW_AFTER;
    relay->loop.advanced = advanced;
    relay->loop.pace_setter = new_sync ? NULL : server_count;
    if (host->self == 1)
        relay_server_init(relay);
    else
        gaps_init(&relay->gaps, player, 1, (player->index + 1) % player->players);
    return relay;
}

const struct topology relay_topology = {
    .name = "relay",
    .summary = "Chocolate Doom: the host passes each player the others' commands",
    .tables = (const struct setting_table *const[]){ &relay_table, &host_table, &poll_table,
                                                     LOCKSTEP_TABLES, NULL },
    .plan = game_plan,
    .start = start,
    NODE_TOPOLOGY,
};
