/*
 * When each peer's program runs: late joins, kills, restarts and suspensions. The scenario decides,
 * and one watcher, the driver's, carries it out. The peer's machine stays on the network meanwhile.
 */
#ifndef LAGBENCH_SCRIPT_LIFECYCLE_H
#define LAGBENCH_SCRIPT_LIFECYCLE_H

#include "bench/script/scenario.h"

/* These do what Lua's calls of the same names do. A refused change changes nothing. */
bool scenario_kill(struct scenario *scenario, uint32_t peer, struct error *error);
bool scenario_restart(struct scenario *scenario, uint32_t peer, struct error *error);
bool scenario_suspend(struct scenario *scenario, uint32_t peer, int64_t length_ns,
                      struct error *error);

/* A restart is a kill, unless the peer is down already, and then a start. */
enum life_change {
    LIFE_START,   /* of a peer that joins late, or was killed */
    LIFE_KILL,    /* which ends a suspension too */
    LIFE_SUSPEND, /* again, if a suspension is made longer */
    LIFE_RESUME,
};

struct life_event {
    enum life_change change;
    uint32_t peer;
    int64_t at_ns;
    int64_t until_ns; /* of a suspension */
};

/* It is called from a timer of its own, so never from within a medium or a peer. */
typedef void life_watcher(void *context, const struct life_event *event);
void scenario_watch_lives(struct scenario *scenario, life_watcher *watcher, void *context);

/* Whether the peer is left out at the start of the run, to wait for a LIFE_START. */
bool scenario_joins_late(const struct scenario *scenario, uint32_t peer);
/* Whether the script has a call of `suspend` anywhere. */
bool scenario_suspends_peers(const struct scenario *scenario);
/* Whether it has a call of that, or of `restart`, which its topology would refuse. */
bool scenario_may_be_refused(const struct scenario *scenario);
/* Whether some peer may yet join or restart, so that the run must go on though nobody plays. */
bool scenario_may_start_peers(const struct scenario *scenario);
/* When it next makes a timed call, or a peer joins or resumes; TIME_NEVER if never. */
int64_t scenario_next_change_ns(const struct scenario *scenario);

#endif
