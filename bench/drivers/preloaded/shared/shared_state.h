/*
 * The memory that the driver shares with the preload library in every process of every peer.
 *
 * Unless the pace is PACE_FREE, only the task whose turn it is runs and touches its peer's state;
 * see turns.h.
 */
#ifndef LAGBENCH_DRIVERS_PRELOADED_SHARED_SHARED_STATE_H
#define LAGBENCH_DRIVERS_PRELOADED_SHARED_SHARED_STATE_H

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "bench/core/error.h"
#include "bench/core/limits.h"
#include "bench/drivers/preloaded/shared/entry.h"
#include "bench/drivers/preloaded/shared/peer_clock.h"
#include "bench/drivers/preloaded/shared/peer_processes.h"
#include "bench/drivers/preloaded/shared/peer_randomness.h"
#include "bench/drivers/preloaded/shared/peer_sockets.h"
#include "bench/drivers/preloaded/shared/peer_streams.h"
#include "bench/drivers/preloaded/shared/scheduler.h"

/* "DRIVER_PID SHARED_FD PEER TASK", of a fixed width so that it moves no address. */
#define SHARED_VARIABLE "LAGBENCH_SHMEM"
#define SHARED_VARIABLE_FORMAT SHARED_VARIABLE "=%08d %08d %04u %04u"

#define DRIVER_WAKE_SIGNAL SIGURG

enum {
    SHARED_VERSION = 1,
    RING_BYTES = 1 << 18,
    PEER_WARNINGS = 16,
    TOOL_STDIO_FD = 200, /* and the next two: replay's own, for the tool of --under */
};

enum pace {
    PACE_VIRTUAL, /* one task of one peer at a time, on a clock that jumps */
    PACE_TURNS, /* one task of each peer at a time, on the real clock, so that it can be replayed */
    PACE_FREE,  /* the real clock; only the network is replaced */
};

/* What replay adds. */
struct playback {
    int journal_fd, stdin_fd; /* the driver's; the second is 0 unless reads of it can block */
    bool stdin_offered;
    size_t journal_size;
    size_t cursors[ENTRY_KINDS];
    size_t random_used;    /* of the entry at its cursor */
    uint32_t main_program; /* the one that --under and --until are about */
    pid_t main_pid;
    bool trap;          /* stop the main program at its next turn */
    bool differed;      /* a send has */
    pid_t tool_pid;     /* once the tool has started */
    uint64_t tool_mark; /* of the command line that the tool is to start */
    bool tool_obeyed;   /* it has */
    char tool[4096];    /* a shell command; empty for none */
};

/* What a peer tells the driver. */
struct peer_outbox {
    _Atomic bool refused; /* it tried something that needs namespaces, which `refusal` names */
    char refusal[PATH_MAX + 256];
    _Atomic uint32_t warning_count;
    char warnings[PEER_WARNINGS][512];
    _Atomic uint32_t ring_written, ring_taken; /* these only rise, and wrap */
    _Atomic uint32_t ring_answered;            /* futex: no ENTRY_REQUEST before this place waits */
    uint8_t ring[RING_BYTES];                  /* journal entries */
};

struct peer_state {
    uint32_t peer;
    _Atomic pid_t lock; /* of the outbox's ring and the sockets; the thread that holds it */
    struct peer_clock clock;
    int64_t lead_ns[LIMIT_REAL_PEERS]; /* how far it may run ahead of each peer, from 0 */
    struct scheduler scheduler;
    struct peer_sockets sockets;
    struct peer_streams streams;
    struct peer_processes processes;
    struct peer_randomness randomness;
    struct peer_outbox outbox;
};

struct shared_state {
    uint32_t version;
    uint32_t peer_count;
    size_t size;
    enum pace pace;
    bool recording, replaying;
    pid_t driver_pid;
    int64_t monotonic_ns, realtime_ns; /* what true clocks read at time 0 */
    char socket_name[48];              /* the driver's, in the abstract namespace */
    char library[PATH_MAX];
    int files_fd; /* the driver's: a folder with each peer's own /proc/net and /sys/class/net */
    struct playback playback;

    bool wakes_by_signal;     /* with DRIVER_WAKE_SIGNAL, for a driver that waits in poll */
    _Atomic uint32_t wakeups; /* futex: goes up to wake the driver */
    _Atomic uint32_t running; /* virtual time: the peer whose turn it is; 0 for the driver */
    _Atomic uint32_t sockets_made, streams_made;
    _Atomic bool had_unscheduled; /* some peer's count of them has ever been above 0 */
    bool has_server;              /* peer 1, which the run does not wait for */
    int64_t played_ns;            /* the furthest that any other peer has run */
    int64_t limit_ns;             /* nobody runs at or past this */
    /* By peer, from 0. */
    int64_t due_ns[LIMIT_REAL_PEERS];
    int64_t hears_ns[LIMIT_REAL_PEERS]; /* nothing that is under way reaches it sooner */
    int64_t stops_ns[LIMIT_REAL_PEERS]; /* it waits for that here, which is later by a time step */
    struct peer_state peers[];
};

#endif
