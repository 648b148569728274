#include "bench/core/topology.h"

#include "bench/core/limits.h"

static const struct setting game_basics[] = {
    { .name = "rate",
      .kind = SETTING_FREQUENCY,
      .offset = offsetof(struct game_basics, rate_hz),
      .initial = "35",
      .least = "1",
      .most = "10000",
      .help = "Tics a second" },
};

static const struct setting program_clock[] = {
    { "clock_offset", SETTING_TIME, offsetof(struct program_clock, offset_ns), "0ms", "-24h", "24h",
      NULL, SETTING_PER_PEER, "How far ahead the program's clocks are; negative for behind" },
    { "clock_drift", SETTING_SHARE, offsetof(struct program_clock, drift), "0%", "-50%", "50%",
      NULL, SETTING_PER_PEER,
      "How much faster the program's clocks run, sleeps and timeouts included" },
};

const struct setting_table program_clock_table = SETTING_TABLE(program_clock, struct program_clock);
const struct setting_table game_basics_table = SETTING_TABLE(game_basics, struct game_basics);

static const struct setting transport_settings[] = {
    { .name = "transport",
      .kind = SETTING_CHOICE,
      .offset = offsetof(struct game_transport, protocol),
      .initial = "udp",
      .choices = (const char *const[]){ "udp", "tcp", NULL },
      .help = "What reference peers send their messages over" },
    { .name = "nagle",
      .kind = SETTING_SWITCH,
      .offset = offsetof(struct game_transport, nagle),
      .initial = "false",
      .help = "Over TCP, leave Nagle's algorithm on, as a game does that forgets TCP_NODELAY" },
};

const struct setting_table game_transport_table =
    SETTING_TABLE(transport_settings, struct game_transport);

struct game_transport game_transport(struct settings *game)
{
    if (settings_find(game, transport_settings[0].name) != transport_settings)
        return (struct game_transport){ TRANSPORT_UDP, false };
    return *(const struct game_transport *)settings_values(game, &game_transport_table);
}

bool topology_check_mesh(const struct topology *topology, uint32_t players, struct error *error)
{
    return players <= LIMIT_MESH_PEERS ||
           fail(error,
                "%u players are too many for %s, whose memory grows with their square; the limit "
                "is %d. state-grid and stream-server take more",
                players, topology->name, LIMIT_MESH_PEERS);
}

double game_rate_hz(struct settings *game)
{
    const struct game_basics *basics = settings_values(game, &game_basics_table);
    return basics->rate_hz;
}
