/* The stated limits. Past one, lagbench refuses at once and names it. */
#ifndef LAGBENCH_CORE_LIMITS_H
#define LAGBENCH_CORE_LIMITS_H

#include "bench/core/time.h"

enum {
    LIMIT_PEERS = 2000,
    LIMIT_MESH_PEERS = 500,    /* players, where each hears or holds something of every other */
    LIMIT_REAL_PEERS = 250,    /* programs, or a proxy's server and clients: one /24 */
    LIMIT_INTERFACES = 4,      /* of one peer; also the number of subnets */
    LIMIT_PEER_THREADS = 1024, /* and processes, at once, in virtual time or with a journal */
    LIMIT_PEER_SOCKETS = 1024, /* of one peer at once, without namespaces */
    LIMIT_MEDIA = 2000,
    LIMIT_FRAME_BYTES = 65600,
    LIMIT_QUEUE_PACKETS = 1000000,
    LIMIT_SWEEP_RUNS = 100000,
    LIMIT_SWEEP_VALUES = 1000, /* in one list */
    LIMIT_SWEEP_WORKERS = 512,
    LIMIT_PACKET_MEMORY_MIB = 1024, /* all packets in flight */
    LIMIT_INPUT_FILE_MIB = 64,      /* a scenario, or a file that it names */
    LIMIT_SCRIPT_MEMORY_MIB = 128,
    LIMIT_SCRIPT_INSTRUCTIONS = 100000000, /* in one call into Lua */
    LIMIT_SCRIPT_SECONDS = 3,              /* of processor time, in one call into Lua */
    LIMIT_EXPECTATIONS = 200,
    LIMIT_CAPTURE_FLOWS = 1000,      /* with statistics; their ends count as peers */
    LIMIT_COUNTED_FLOWS = 262144,    /* told apart in a capture */
    LIMIT_PING_TARGETS = 256,        /* in one log */
    LIMIT_TIMELINE_ENTRIES = 100000, /* pending at once */
};

#define LIMIT_DURATION_NS (NS_PER_S * 3600 * 24 * 7)

#endif
