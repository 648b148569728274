/*
 * A small lockstep game on ENet, standing for a user's program.
 *
 *   enet_game host PLAYERS TICS     relays every player's input, and plays too
 *   enet_game join ADDRESS          plays until the host's last tic
 *
 * Inputs are reliable packets at 35 Hz, and a player runs at most WINDOW tics ahead. Each tic goes
 * to LAGBENCH_TICS_FD with the state's hash. The last line printed is
 * "tics N hash H rtt_ms R seconds S", with ENet's own estimate of the round trip.
 */
#include <enet/enet.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PORT = 7777, RATE = 35, WINDOW = 8, MOST_PLAYERS = 8, MOST_TICS = 100000 };
enum { PATIENCE_MS = 20000, FAREWELL_MS = 3000 };
enum kind { START, INPUT };

/* START: `player` is the receiver's number, `tic` the last one, `value` the number of players. */
struct message {
    uint32_t kind, player, tic, value;
};

struct game {
    ENetHost *net;
    bool hosting, started;
    uint32_t self, players, tics, connected;
    uint32_t received[MOST_PLAYERS];
    uint32_t inputs[MOST_PLAYERS][4 * WINDOW];
    uint32_t executed, start_ms, heard_ms, rtt_ms;
    uint64_t hash;
    int tics_fd;
};

static void send_to(ENetPeer *peer, const struct message *message)
{
    enet_peer_send(peer, 0,
                   enet_packet_create(message, sizeof *message, ENET_PACKET_FLAG_RELIABLE));
}

static void take_input(struct game *game, const struct message *input, const ENetPeer *from)
{
    game->inputs[input->player][input->tic % (4 * WINDOW)] = input->value;
    game->received[input->player]++;
    for (size_t i = 0; i < game->net->peerCount; i++) {
        ENetPeer *peer = &game->net->peers[i];
        if (peer != from && peer->state == ENET_PEER_STATE_CONNECTED)
            send_to(peer, input);
    }
}

static void begin(struct game *game)
{
    game->started = true;
    game->start_ms = enet_time_get();
    for (uint32_t i = 0; game->hosting && i < game->connected; i++)
        send_to(&game->net->peers[i], &(struct message){ START, i + 1, game->tics, game->players });
}

static void receive(struct game *game, const ENetEvent *event)
{
    struct message message;
    if (event->packet->dataLength != sizeof message)
        return;
    memcpy(&message, event->packet->data, sizeof message);
    game->rtt_ms = event->peer->roundTripTime;
    if (message.kind == INPUT && message.player < MOST_PLAYERS) {
        take_input(game, &message, event->peer);
    } else if (message.kind == START && message.value <= MOST_PLAYERS) {
        game->self = message.player;
        game->tics = message.tic;
        game->players = message.value;
        begin(game);
    }
}

static void serve(struct game *game, uint32_t timeout_ms)
{
    ENetEvent event;
    if (enet_host_service(game->net, &event, timeout_ms) <= 0)
        return;
    game->heard_ms = enet_time_get();
    if (event.type == ENET_EVENT_TYPE_RECEIVE) {
        receive(game, &event);
        enet_packet_destroy(event.packet);
    } else if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
        game->connected--;
    } else if (++game->connected == game->players - 1 && game->hosting) {
        begin(game);
    }
}

static bool execute(struct game *game)
{
    for (uint32_t player = 0; player < game->players; player++)
        if (game->received[player] <= game->executed)
            return false;
    for (uint32_t player = 0; player < game->players; player++)
        game->hash = (game->hash ^ game->inputs[player][game->executed % (4 * WINDOW)]) *
                     UINT64_C(0x100000001b3);
    if (game->tics_fd >= 0)
        dprintf(game->tics_fd, "%u %" PRIx64 "\n", game->executed, game->hash);
    game->executed++;
    return true;
}

static bool play(struct game *game)
{
    for (uint32_t ticks = 0; !game->started || game->executed < game->tics;) {
        if (enet_time_get() - game->heard_ms > PATIENCE_MS)
            return false;
        uint32_t elapsed_ms = enet_time_get() - game->start_ms, due_ms = ticks * 1000 / RATE;
        uint32_t tic = game->received[game->self];
        if (!game->started || elapsed_ms < due_ms) {
            serve(game, game->started ? due_ms - elapsed_ms : 100);
        } else {
            ticks++;
            struct message input = { INPUT, game->self, tic, (tic + 1) * (game->self + 3) };
            if (tic < game->tics && tic < game->executed + WINDOW)
                take_input(game, &input, NULL);
        }
        while (game->started && game->executed < game->tics && execute(game))
            continue;
    }
    return true;
}

/* The host stays until the others, who may still need its packets, have left. */
static void leave(struct game *game)
{
    if (!game->hosting)
        enet_peer_disconnect_later(&game->net->peers[0], 0);
    for (uint32_t since_ms = enet_time_get();
         game->connected > 0 && enet_time_get() - since_ms < FAREWELL_MS;)
        serve(game, 50);
}

static bool open_network(struct game *game, int count, char **words)
{
    ENetAddress address = { ENET_HOST_ANY, PORT };
    if (count == 4 && strcmp(words[1], "host") == 0) {
        game->hosting = true;
        game->players = (uint32_t)strtoul(words[2], NULL, 10);
        game->tics = (uint32_t)strtoul(words[3], NULL, 10);
        if (game->players < 2 || game->players > MOST_PLAYERS || game->tics > MOST_TICS)
            return false;
        game->net = enet_host_create(&address, game->players - 1, 1, 0, 0);
        return game->net != NULL;
    }
    if (count != 3 || strcmp(words[1], "join") != 0 || enet_address_set_host(&address, words[2]))
        return false;
    game->net = enet_host_create(NULL, 1, 1, 0, 0);
    return game->net && enet_host_connect(game->net, &address, 1, 0);
}

int main(int count, char **words)
{
    const char *tics_fd = getenv("LAGBENCH_TICS_FD");
    struct game game = { .tics_fd = tics_fd ? (int)strtol(tics_fd, NULL, 10) : -1, .hash = 1 };
    if (enet_initialize() != 0 || !open_network(&game, count, words)) {
        fprintf(stderr, "usage: enet_game host PLAYERS TICS | enet_game join ADDRESS\n");
        return 2;
    }
    game.heard_ms = enet_time_get();
    if (!play(&game)) {
        fprintf(stderr, "nothing heard after tic %u\n", game.executed);
        return 1;
    }
    printf("tics %u hash %" PRIx64 " rtt_ms %u seconds %.3f\n", game.executed, game.hash,
           game.rtt_ms, (enet_time_get() - game.start_ms) / 1000.0);
    fflush(stdout);
    leave(&game);
    enet_host_destroy(game.net);
    return 0;
}
