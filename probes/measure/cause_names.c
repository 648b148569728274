#include "probes/measure/cause_names.h"

#include <string.h>

#define DROPPED(fate) (BLAME_FIRST_DROP + (fate)-FATE_FIRST_DROP)

static const struct {
    const char *summary, *event;
} words[BLAME_COUNT] = {
    [CAUSE_WIRE] = { "the path's own delay", "was held up by the path's own delay" },
    [CAUSE_QUEUE] = { "queueing", "waited in a queue" },
    [CAUSE_CONTENTION] = { "waiting for the channel", "waited for its turn on the channel" },
    [CAUSE_RETRIES] = { "radio retries", "was held up by radio retries" },
    [CAUSE_BEACON] = { "waiting for a beacon", "waited for the DTIM beacon" },
    [CAUSE_WAKEUP] = { "a radio waking up", "waited for a radio to wake up" },
    [CAUSE_HOLD] = { "pauses in the connection", "was held while the connection paused" },
    [CAUSE_SCRIPT] = { "the scenario's script", "was delayed by the scenario's script" },
    [DROPPED(DROP_LOSS)] = { "packet loss", "was lost" },
    [DROPPED(DROP_QUEUE)] = { "queueing", "was dropped by a full queue" },
    [DROPPED(DROP_CODEL)] = { "CoDel's drops", "was dropped by CoDel" },
    [DROPPED(DROP_OUTAGE)] = { "an outage", "was lost in an outage" },
    [DROPPED(DROP_PARTITION)] = { "a partition", "was lost to a partition" },
    [DROPPED(DROP_MTU)] = { "packets over the MTU", "was too large for the MTU" },
    [DROPPED(DROP_RETRY_LIMIT)] = { "frames out of retries", "ran out of radio retries" },
    [DROPPED(DROP_EXPIRED)] = { "packets expiring in a queue", "expired in a queue" },
    [DROPPED(DROP_COLLISION)] = { "collisions", "was lost in a collision" },
    [DROPPED(DROP_FRAME_ERROR)] = { "frame errors", "was lost to a frame error" },
    [DROPPED(DROP_BLOCKED)] = { "blocked packets", "was blocked" },
    [DROPPED(DROP_ISOLATED)] = { "client isolation", "was stopped by client isolation" },
    [DROPPED(DROP_SCRIPT)] = { "the scenario's script", "was dropped by the scenario's script" },
    [DROPPED(DROP_EMULATOR)] = { "lagbench's own drops", "was dropped by lagbench itself" },
    [DROPPED(DROP_NAT_UNMAPPED)] = { "closed router ports", "met a closed port on a router" },
    [DROPPED(DROP_NAT_EXPIRED)] = { "idle NAT mappings", "came after its NAT mapping expired" },
    [DROPPED(DROP_NAT_REBOUND)] = { "a router rebinding", "came after a router had rebound" },
    [DROPPED(DROP_NAT_FILTERED)] = { "NAT filtering", "was filtered out by a router" },
    [DROPPED(DROP_NAT_HAIRPIN)] = { "a lack of hairpinning", "needed a router to hairpin" },
    [DROPPED(DROP_NAT_FULL)] = { "a full NAT table", "found a router's table full" },
    [DROPPED(DROP_NAT_PROTOCOL)] = { "untranslatable packets", "could not be translated" },
    [DROPPED(DROP_TTL)] = { "packets out of hops", "ran out of hops" },
    [DROPPED(DROP_UNROUTABLE)] = { "unreachable addresses", "was for an unreachable address" },
    [DROPPED(DROP_MISDIRECTED)] = { "reused NAT ports", "was passed to another peer by a router" },
    [DROPPED(DROP_MOVED)] = { "a change of network", "went to a network that the peer had left" },
    [DROPPED(DROP_HANDOVER)] = { "a gap between networks", "was lost between two networks" },
    [BLAME_CORRUPTION] = { "corrupted packets", "arrived corrupted" },
    [BLAME_RESET] = { "a connection being reset", "waited for a connection that was reset" },
    [BLAME_TIME_STEP] = { "lagbench's own --time-step", "was handed over late by --time-step" },
    [BLAME_SLOW_PEER] = { "a slow peer", "was sent late: its sender was running slow" },
    [BLAME_PACING] = { "sending less often than each tic", "was kept back for a later packet" },
    [BLAME_ABSENT_PEER] = { "waiting for a peer that was away", "waited for an absent peer" },
    [BLAME_UNKNOWN] = { "something that could not be traced", "never came" },
};

const char *blame_name(unsigned blame)
{
    static const char *const own[] = { "corruption", "reset",       "time_step", "slow_peer",
                                       "pacing",     "absent_peer", "unknown" };
    if (blame < BLAME_FIRST_DROP)
        return cause_name((enum cause)blame);
    if (blame < BLAME_CORRUPTION)
        return fate_name((enum fate)(blame - BLAME_FIRST_DROP + FATE_FIRST_DROP));
    return own[blame - BLAME_CORRUPTION];
}

const char *blame_event(unsigned blame)
{
    return words[blame].event ? words[blame].event : "was dropped";
}

const char *blame_summary(const char *name)
{
    for (unsigned blame = 0; blame < BLAME_COUNT; blame++)
        if (words[blame].summary && strcmp(name, blame_name(blame)) == 0)
            return words[blame].summary;
    return name;
}
