/* A scenario's network with no game on it: a test sends the packets, and reads what became of them.
 */
#ifndef LAGBENCH_TESTS_RIG_H
#define LAGBENCH_TESTS_RIG_H

#include "bench/core/memory.h"
#include "bench/script/scenario.h"
#include "tests/unit/unit.h"

#define US(count) ((int64_t)(count)*NS_PER_US)
#define MS(count) ((int64_t)(count)*NS_PER_MS)

struct outcome {
    struct packet_record record; /* without its pointers */
    int64_t cause_ns[CAUSE_COUNT];
    uint8_t frame[64]; /* its start */
};

struct rig {
    struct scenario_options options;
    struct scenario *scenario;
    struct outcome *outcomes; /* in the order in which fates were met */
    size_t count, capacity;
    size_t sent, duplicated, fates[FATE_COUNT]; /* per receiver */
    char script[1024];
};

/* There is one rig; opening it again frees what it held. */
extern struct rig rig;

void rig_open_seeded(const char *script, uint32_t peers, uint64_t seed);
/* All peers on one medium, given as Lua: "link { delay = '5ms' }". */
void rig_open(const char *medium, uint32_t peers);
/* A medium for everyone but peer 1, which is straight on the bridge. */
void rig_open_with_host(const char *medium, uint32_t peers);
/* Checks that the medium is refused, with `mention` in the message. */
void rig_refuses(const char *medium, uint32_t peers, const char *mention);
/* A cmocka teardown. */
int rig_close(void **state);

void rig_run(int64_t until_ns);
/* Runs until `at_ns` first. `to` may be PEER_ALL. */
void rig_send(int64_t at_ns, uint32_t from, uint32_t to, size_t ip_bytes);
/* From peer 1 to peer 2, starting now; then runs for an hour. */
void rig_stream(size_t count, int64_t gap_ns, size_t ip_bytes);
void rig_set(const char *key, const char *value);
bool rig_warned(const char *mention);
double rig_figure(const char *name);

/* Of the packet with this id, from 1, for its first receiver. */
const struct outcome *rig_outcome(uint64_t id);
double rig_delay_ms(uint64_t id);
double rig_share(enum fate fate);
/* Delivered packets that came after a later one of their flow. */
size_t rig_overtaken(void);
/* The mean length of runs of lost packets. */
double rig_loss_run(void);

struct delays {
    double mean, deviation, least, most, correlation; /* in ms; with the next one sent */
};

struct delays rig_delays(void);
double rig_share_within_ms(double delay_ms);

#endif
