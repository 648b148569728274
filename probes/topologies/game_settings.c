#include "probes/topologies/game_settings.h"

#include <math.h>

#include "probes/topologies/saved_inputs.h"

#define DEFAULTS_RATE_HZ 35.0

enum { MOST_TICS_AHEAD = 250 };

static const struct setting machine_settings[] = {
    { "clock_drift", SETTING_SHARE, offsetof(struct machine_settings, clock_drift), "0%", "-50%",
      "50%", NULL, SETTING_PER_PEER, "How much faster the peer's clock runs; negative for slower" },
    { "frame_time", SETTING_TIME, offsetof(struct machine_settings, frame_time_ns), "0ms", NULL,
      "10s", NULL, SETTING_PER_PEER,
      "Processor time to draw a frame; a slow machine drops frames, never tics" },
    { "cpu_stolen", SETTING_SHARE, offsetof(struct machine_settings, cpu_stolen), "0%", NULL, "95%",
      NULL, SETTING_PER_PEER, "Share of every 100 ms in which a daemon holds the processor" },
};

static const struct setting padding_settings[] = {
    { "payload", SETTING_BYTES, offsetof(struct padding_settings, payload_bytes), "0", NULL,
      "65000", NULL, SETTING_PER_PEER, "Pad each datagram to at least this size" },
};

static const struct setting play_settings[] = {
    { "input_delay", SETTING_COUNT, offsetof(struct play_settings, input_delay), "0", NULL, "250",
      NULL, SETTING_PER_PEER, "Tics that a command waits, at least, between sampling and running" },
    { "desync_tic", SETTING_COUNT, offsetof(struct play_settings, desync_tic), NULL, NULL,
      "1000000000", NULL, 0, "Plant a desync: one peer makes a stray random draw in this tic" },
    { "desync_peer", SETTING_COUNT, offsetof(struct play_settings, desync_peer), NULL, "1", NULL,
      NULL, 0, "The peer that goes out of sync at desync_tic; by default the last player" },
    { "save_inputs", SETTING_SWITCH, offsetof(struct play_settings, save_inputs), "false", NULL,
      NULL, NULL, 0, "Write every tic's commands to inputs.txt in the run folder" },
    { "replay", SETTING_FILE, offsetof(struct play_settings, replay), NULL, NULL, NULL, NULL, 0,
      "Play the commands of this inputs.txt, and end the game with them" },
};

static const struct setting buffer_settings[] = {
    { "buffer", SETTING_COUNT, offsetof(struct buffer_settings, buffer), "0", NULL, "250", NULL,
      SETTING_PER_PEER, "Tics that a peer holds back, to play uneven arrivals evenly" },
};

static const struct setting sampling_settings[] = {
    { "input_every", SETTING_COUNT, offsetof(struct sampling_settings, input_every), "1", "1", "35",
      NULL, 0, "Sample and send on every Nth tic, and run each command N times (Doom's ticdup)" },
};

static const struct setting window_settings[] = {
    { "window", SETTING_COUNT, offsetof(struct window_settings, window), "5", "1", "250", NULL, 0,
      "Commands that a player samples ahead, beyond its input delay; the default is for 35 Hz" },
};

static const struct setting host_settings[] = {
    { "dedicated", SETTING_SWITCH, offsetof(struct host_settings, dedicated), "false", NULL, NULL,
      NULL, 0, "Add a host that does not play, as peer 1" },
};

static const struct setting relayed_settings[] = {
    { "relayed", SETTING_SWITCH, offsetof(struct relayed_settings, relayed), "false", NULL, NULL,
      NULL, 0, "Send everything through a relay that does not play, as peer 1" },
};

static const struct setting poll_settings[] = {
    { "server_poll", SETTING_TIME, offsetof(struct poll_settings, server_poll_ns), "0ms", NULL,
      "10s", NULL, 0, "How often the host reads its packets; 0 answers each at once" },
};

static const struct setting resend_settings[] = {
    { "resend_timeout", SETTING_TIME, offsetof(struct resend_settings, resend_timeout_ns), NULL,
      "1ms", "60s", NULL, 0,
      "Silence after which the host sends again; by default the time of three commands" },
};

const struct setting_table machine_table = SETTING_TABLE(machine_settings, struct machine_settings);
const struct setting_table padding_table = SETTING_TABLE(padding_settings, struct padding_settings);
const struct setting_table play_table = SETTING_TABLE(play_settings, struct play_settings);
const struct setting_table buffer_table = SETTING_TABLE(buffer_settings, struct buffer_settings);
const struct setting_table sampling_table =
    SETTING_TABLE(sampling_settings, struct sampling_settings);
const struct setting_table poll_table = SETTING_TABLE(poll_settings, struct poll_settings);
const struct setting_table window_table = SETTING_TABLE(window_settings, struct window_settings);
const struct setting_table host_table = SETTING_TABLE(host_settings, struct host_settings);
const struct setting_table relayed_table = SETTING_TABLE(relayed_settings, struct relayed_settings);
const struct setting_table resend_table = SETTING_TABLE(resend_settings, struct resend_settings);

const void *game_settings(struct settings *game, const struct setting_table *table, uint32_t peer)
{
    if (settings_find(game, table->settings[0].name) != &table->settings[0])
        return NULL;
    return settings_for_peer(game, table, peer);
}

bool game_is_dedicated(struct settings *game)
{
    const struct host_settings *host = game_settings(game, &host_table, 0);
    const struct relayed_settings *relay = game_settings(game, &relayed_table, 0);
    return (host && host->dedicated) || (relay && relay->relayed);
}

double game_speed_up(struct settings *game)
{
    return game_rate_hz(game) / DEFAULTS_RATE_HZ;
}

bool game_has_default(const struct settings *game, const char *name, uint32_t peer)
{
    const struct assignment *given;
    for (size_t i = 0; (given = settings_assignment(game, i)); i++)
        if (text_same(given->setting->name, name) &&
            (!given->scope.peer || given->scope.peer == peer))
            return false;
    return true;
}

uint32_t game_tics_ahead(struct settings *game, const char *name, int64_t tics)
{
    if (!game_has_default(game, name, 0))
        return (uint32_t)tics;
    return (uint32_t)lround(fmin(fmax((double)tics * game_speed_up(game), 1), MOST_TICS_AHEAD));
}

uint32_t game_window(struct settings *game)
{
    const struct window_settings *settings = settings_values(game, &window_table);
    return game_tics_ahead(game, "window", settings->window);
}

uint32_t game_tics_per_turn(struct settings *game)
{
    const struct sampling_settings *sampling = game_settings(game, &sampling_table, 0);
    return sampling ? (uint32_t)sampling->input_every : 1;
}

static bool check_play(struct settings *game, const struct play_settings *play, uint32_t players,
                       struct error *error)
{
    uint32_t first = 1 + game_is_dedicated(game), last = first + players - 1;
    if (play->desync_peer != SETTING_UNSET) {
        if (play->desync_tic == SETTING_UNSET)
            return fail(error, "game.desync_peer does nothing without game.desync_tic");
        if (play->desync_peer < first || play->desync_peer > last)
            return fail(error, "game.desync_peer must be a player: peer %u to %u", first, last);
    }
    return !play->replay ||
           saved_inputs_check(play->replay, players, game_tics_per_turn(game), error);
}

bool game_plan(const struct topology *topology, struct settings *game, uint32_t players,
               uint32_t *peer_count, struct error *error)
{
    *peer_count += game_is_dedicated(game);
    const struct play_settings *play = game_settings(game, &play_table, 0);
    return !play || (topology_check_mesh(topology, players, error) &&
                     check_play(game, play, players, error));
}
