#include "probes/topologies/snapshot/peer.h"

#include <math.h>

#include "probes/topologies/game_settings.h"

#define BASELINE_AGE_NS NS_PER_S /* a modelling choice: past this, a snapshot goes whole */

struct snapshot_settings {
    double rate_hz;
    int64_t interpolation_ns;
    bool adaptive;
};

static const struct setting snapshot_settings[] = {
    { "snapshot_rate", SETTING_NUMBER, offsetof(struct snapshot_settings, rate_hz), "20", "1",
      "250", NULL, 0, "Snapshots that the host sends each second" },
    { "interpolation", SETTING_TIME, offsetof(struct snapshot_settings, interpolation_ns), NULL,
      NULL, "1s", NULL, SETTING_PER_PEER,
      "How far in the past other players are shown; by default two snapshots, or one if adaptive" },
    { "adaptive", SETTING_SWITCH, offsetof(struct snapshot_settings, adaptive), "false", NULL, NULL,
      NULL, SETTING_PER_PEER,
      "Lengthen the interpolation to cover the worst recent gap, up to 500 ms" },
};

static const struct setting_table snapshot_table =
    SETTING_TABLE(snapshot_settings, struct snapshot_settings);

/* Equal hashes prove that every delta was applied to the right baseline. */
static void record_hash(struct snapshot_peer *peer, int64_t now_ns, const struct snapshot *snapshot)
{
    node_record(&peer->node, now_ns,
                (struct game_record){ .event = GAME_HASH,
                                      .tic = snapshot->number,
                                      .hashed = true,
                                      .hash = history_hash(&peer->history, snapshot) });
}

static void client_tick(struct node *node, int64_t now_ns)
{
    struct snapshot_peer *client = (struct snapshot_peer *)node;
    struct wire_writer packet;
    view_tick(client, now_ns);
    wire_begin(&packet, 0);
    wire_put(&packet, client->history.newest, 4);
    view_write_commands(&client->view, &packet);
    node_send(node, now_ns, 1, &packet);
}

static void client_receive(struct node *node, int64_t now_ns, uint32_t from,
                           struct wire_reader *packet)
{
    struct snapshot_peer *client = (struct snapshot_peer *)node;
    uint32_t lost = wire_get(packet, 4);
    const struct snapshot *snapshot = from == 1 ? history_read(&client->history, packet) : NULL;
    if (!snapshot)
        return;
    record_hash(client, now_ns, snapshot);
    view_take(client, now_ns, snapshot, lost);
}

static void host_tick(struct node *node, int64_t now_ns)
{
    struct snapshot_peer *host = (struct snapshot_peer *)node;
    if (!node->playing)
        return;
    toy_body_move(&host->world[0].body, view_tick(host, now_ns));
    host->world[0].command++;
}

static void host_receive(struct node *node, int64_t now_ns, uint32_t from,
                         struct wire_reader *packet)
{
    struct snapshot_peer *host = (struct snapshot_peer *)node;
    struct snapshot_client *client = &host->clients[from];
    struct player_state *state = &host->world[from - node->first_player];
    uint32_t held = wire_get(packet, 4);
    if (held > client->acknowledged && held <= host->history.newest)
        client->acknowledged = held;
    command_queue_read(&client->queue, now_ns, packet);
    for (const struct queued_command *next; (next = command_queue_take(&client->queue));) {
        client->lost += next->number - state->command - 1;
        toy_body_move(&state->body, next->command);
        state->command = next->number;
    }
}

static void send_snapshot(struct snapshot_peer *host, int64_t now_ns, uint32_t number)
{
    struct node *node = &host->node;
    const struct snapshot *snapshot = history_add(&host->history, number, host->world);
    record_hash(host, now_ns, snapshot);
    if (node->playing)
        view_take(host, now_ns, snapshot, 0);
    for (uint32_t peer = 2; peer <= node->last_player; peer++) {
        struct wire_writer packet;
        wire_begin(&packet, 0);
        wire_put(&packet, host->clients[peer].lost, 4);
        history_write(&host->history, &packet, host->clients[peer].acknowledged);
        node_send(node, now_ns, peer, &packet);
    }
}

static void host_update(struct node *node, int64_t now_ns)
{
    struct snapshot_peer *host = (struct snapshot_peer *)node;
    uint32_t due = (uint32_t)((now_ns - host->started_ns) / host->interval_ns);
    if (due > host->history.newest)
        send_snapshot(host, now_ns, due);
    node_wake_at(node, host->started_ns + (due + 1) * host->interval_ns);
}

static void *start(const struct topology *topology, struct peer_host *host, struct error *error)
{
    static const struct node_calls hosting = { .tick = host_tick,
                                               .receive = host_receive,
                                               .update = host_update };
    static const struct node_calls joining = { .tick = client_tick, .receive = client_receive };
    (void)topology, (void)error;
    struct snapshot_peer *peer =
        node_new(sizeof *peer, host, host->self == 1 ? &hosting : &joining);
    struct node *node = &peer->node;
    const struct snapshot_settings *settings =
        settings_for_peer(host->game, &snapshot_table, host->self);
    peer->interval_ns = llround(1e9 / settings->rate_hz);
    int64_t delay_ns = settings->interpolation_ns;
    if (delay_ns == SETTING_UNSET)
        delay_ns = (settings->adaptive ? 1 : 2) * peer->interval_ns;
    peer->view.playout =
        (struct playout){ .least_delay_ns = delay_ns, .adaptive = settings->adaptive };

    history_init(&peer->history, node,
                 (uint32_t)((delay_ns + BASELINE_AGE_NS) / peer->interval_ns) + 2);
    node->playing = host->self >= node->first_player;
    if (node->playing)
        view_init(peer);
    if (host->self == 1) {
        peer->world = node_allocate(node, peer->history.player_count, sizeof *peer->world);
        peer->clients = node_allocate(node, (size_t)host->peer_count + 1, sizeof *peer->clients);
        peer->started_ns = events_now(host->events);
    }
    return peer;
}

static bool plan(const struct topology *topology, struct settings *game, uint32_t players,
                 uint32_t *peer_count, struct error *error)
{
    return topology_check_mesh(topology, players, error) &&
           game_plan(topology, game, players, peer_count, error);
}

const struct topology snapshot_topology = {
    .name = "snapshot",
    .summary = "The host sends snapshots; players predict themselves, and interpolate the others",
    .tables = (const struct setting_table *const[]){ &snapshot_table, &host_table, &poll_table,
                                                     &machine_table, &padding_table, NULL },
    .plan = plan,
    .start = start,
    NODE_TOPOLOGY,
};
