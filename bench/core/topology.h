/* A netcode design, as a reference peer that any driver can host. */
#ifndef LAGBENCH_CORE_TOPOLOGY_H
#define LAGBENCH_CORE_TOPOLOGY_H

#include "bench/core/events.h"
#include "bench/core/frame.h"
#include "bench/core/record.h"
#include "bench/core/settings.h"

enum { REFERENCE_PORT = 5029 }; /* at both ends */

/* The game.* settings that every run has, whoever its peers are. */
struct game_basics {
    double rate_hz;
};

/* Those of real programs, where lagbench gives them their clock. */
struct program_clock {
    int64_t offset_ns;
    double drift;
};

extern const struct setting_table game_basics_table, program_clock_table;

/* Tics a second, from the game.* settings. */
double game_rate_hz(struct settings *game);

/* Over TCP each message follows its size, big-endian. Past so many waiting, more are left out. */
enum { MESSAGE_HEADER_BYTES = 2, MOST_UNSENT_BYTES = 4 << 20 };
enum { TRANSPORT_UDP, TRANSPORT_TCP };

/* How reference peers' messages travel, whatever their topology. */
struct game_transport {
    int protocol;
    bool nagle;
};

extern const struct setting_table game_transport_table;

/* UDP if the game lacks that table: for real programs, or a topology that has its names. */
struct game_transport game_transport(struct settings *game);

/* All that a reference peer knows of the world. It outlives the peer. */
struct peer_host {
    uint32_t self;       /* from 1 */
    uint32_t peer_count; /* a dedicated host included */
    uint64_t seed;       /* the same for all peers */
    struct settings *game;
    struct event_queue *events;

    /* `to` may be PEER_ALL. Never calls back into the peer. */
    void (*send)(struct peer_host *host, int64_t now_ns, uint32_t to, const uint8_t *payload,
                 size_t size, struct tic_span tics);
    void (*record)(struct peer_host *host, const struct game_record *record);
    /* Packets that wait in this peer's own transmit queue; 0 where the driver cannot tell. */
    size_t (*backlog)(struct peer_host *host);
    /* Ends the run with this error: for a user's topology that fails. */
    void (*abort)(struct peer_host *host, const struct error *error);
};

struct topology {
    const char *name;
    const char *summary;
    /* The game.* settings that it takes besides game_basics_table; ends with NULL. */
    const struct setting_table *const *tables;

    /*
     * Refuses a game that cannot run, with the reason. `*peer_count` comes in as `players`; add
     * the nodes that do not play, such as a dedicated host. May be NULL.
     */
    bool (*plan)(const struct topology *topology, struct settings *game, uint32_t players,
                 uint32_t *peer_count, struct error *error);
    /* Called at time 0, or when the peer joins; it sets its own timers. NULL on error. */
    void *(*start)(const struct topology *topology, struct peer_host *host, struct error *error);
    /* The payload may be anything at all. */
    void (*receive)(void *peer, int64_t now_ns, uint32_t from, const uint8_t *payload, size_t size);
    /* The run is over, or the peer is killed: record what is left, then free the peer. No timer
     * fires afterwards. */
    void (*stop)(void *peer, int64_t now_ns);
    /* The peer does nothing until then. NULL if it can neither wait like that nor join late. */
    void (*suspend)(void *peer, int64_t until_ns);
    bool open_loop; /* its peers only send: they run no tics, and so never stall */
    bool restarts;  /* a peer that starts afresh can get back into the game */
    /* The tics in one of its own payloads, for drivers that see only the wire. May be NULL. */
    struct tic_span (*tics_in)(const uint8_t *payload, size_t size);
};

/* For a `plan`: refuses more than LIMIT_MESH_PEERS players. */
bool topology_check_mesh(const struct topology *topology, uint32_t players, struct error *error);

#endif
