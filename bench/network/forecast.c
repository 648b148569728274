#include "bench/network/forecast.h"

#include <stdlib.h>

#include "bench/core/frame.h"
#include "bench/core/memory.h"
#include "bench/network/network_private.h"

/* With more under way, arrivals are so close together that looking for the gaps does not pay. */
enum { MOST_EXAMINED_PACKETS = 512 };

struct forecast {
    struct network *network;
    uint32_t peer_count;
    int64_t slack_ns;

    /* As of the network's `changes`. */
    uint64_t changes;
    uint64_t first_packet_id; /* earlier ones set out under other least delays */
    bool hooked;              /* a rule may do anything to anyone, at any packet */
    int64_t gap_end_ns;       /* the first, of which every peer is told */
    int64_t *least_ns;        /* by sender and receiver */

    struct arrival_bounds arrivals[]; /* by peer; that of PEER_ALL holds for each */
};

struct forecast *forecast_new(struct network *network, uint32_t peer_count, int64_t slack_ns)
{
    struct forecast *forecast =
        allocate(1, sizeof *forecast + (peer_count + 1) * sizeof forecast->arrivals[0]);
    *forecast = (struct forecast){
        .network = network,
        .peer_count = peer_count,
        .slack_ns = slack_ns,
        .changes = UINT64_MAX,
        .least_ns = allocate((size_t)peer_count * peer_count, sizeof(int64_t)),
    };
    packet_pool_start_listing(network->pool);
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    free(forecast->least_ns);
    free(forecast);
}

static int64_t *least_of(const struct forecast *forecast, uint32_t from, uint32_t to)
{
    return &forecast->least_ns[(from - 1) * forecast->peer_count + to - 1];
}

static int64_t least_crossing(struct medium *medium, const struct interface *from,
                              const struct interface *to)
{
    struct crossing crossing = { .from_end = end_toward(medium, from->medium, from->member),
                                 .to_end = end_toward(medium, to->medium, to->member),
                                 .from_peer = from->peer };
    bool crosses = crossing.from_end != crossing.to_end;
    return crosses && medium->kind->least_delay ? medium->kind->least_delay(medium, crossing) : 0;
}

/* Up from the sender to the medium that both are behind, and down from there. */
static int64_t least_way(const struct interface *from, const struct interface *to)
{
    int64_t least_ns = 0;
    for (struct medium *up = from->medium; up; up = up->uplink)
        least_ns += least_crossing(up, from, to);
    for (struct medium *down = to->medium; down; down = down->uplink)
        if (end_toward(down, from->medium, from->member) == END_BRIDGE)
            least_ns += least_crossing(down, from, to);
    return least_ns;
}

static int64_t least_between(const struct forecast *forecast, uint32_t from, uint32_t to)
{
    const struct network *network = forecast->network;
    if (forecast->hooked || from == to)
        return 0;
    if (network->steady)
        return faults_least_steady_delay(network);
    int64_t least_ns = LIMIT_DURATION_NS;
    const struct interface *out, *in;
    for (uint32_t i = 0; (out = network_interface(network, from, i)); i++)
        for (uint32_t j = 0; (in = network_interface(network, to, j)); j++)
            least_ns = time_min(least_ns, least_way(out, in));
    return least_ns;
}

/* A third peer that answers at once may be quicker than the direct way. */
static void find_shortcuts(struct forecast *forecast)
{
    uint32_t count = forecast->peer_count;
    for (uint32_t via = 1; via <= count; via++) {
        const int64_t *onward_ns = least_of(forecast, via, 1);
        for (uint32_t from = 1; from <= count; from++) {
            int64_t *least_ns = least_of(forecast, from, 1), there_ns = least_ns[via - 1];
            for (uint32_t i = 0; i < count; i++)
                least_ns[i] = time_min(least_ns[i], there_ns + onward_ns[i]);
        }
    }
}

static void study_network(struct forecast *forecast)
{
    const struct network *network = forecast->network;
    forecast->changes = network->changes;
    forecast->first_packet_id = network->last_id + 1;
    forecast->hooked = false;
    for (size_t i = 0; i < network->medium_count; i++)
        forecast->hooked |= network->media[i]->hook.judge != NULL;
    forecast->gap_end_ns = TIME_NEVER;
    for (uint32_t peer = 1; peer <= network->last_peer; peer++)
        if (network->nodes[peer])
            forecast->gap_end_ns =
                time_min(forecast->gap_end_ns, timer_due_ns(&network->nodes[peer]->gap_end));

    for (uint32_t from = 1; from <= forecast->peer_count; from++)
        for (uint32_t to = 1; to <= forecast->peer_count; to++)
            *least_of(forecast, from, to) = least_between(forecast, from, to);
    find_shortcuts(forecast);
}

/* PEER_ALL unless it is certain: a router may pass a packet to anyone behind it. */
static uint32_t receiver_of(const struct forecast *forecast, const struct packet *packet)
{
    const struct medium *router = network_router(forecast->network, packet->to_router);
    if (forecast->hooked || packet->to_peer > forecast->peer_count ||
        (router && (router->peers_behind > 1 || !network_is_behind(router, packet->to_peer))))
        return PEER_ALL;
    return packet->to_peer;
}

static void expect(struct forecast *forecast, const struct packet *packet, int64_t next_event_ns)
{
    uint32_t to = receiver_of(forecast, packet);
    /* One that has no timer waits in a queue, which any event may move. */
    int64_t arrives_ns = timer_is_set(&packet->timer) ? packet->timer.due_ns : next_event_ns;
    /* One that a router has passed to another peer counts as sent from there. */
    bool may_be_redirected = packet->to_realm && !packet->ipv6;
    if (to != PEER_ALL && packet->id >= forecast->first_packet_id && !may_be_redirected)
        arrives_ns =
            time_max(arrives_ns, packet->sent_ns + *least_of(forecast, packet->from_peer, to));

    struct arrival_bounds *bounds = &forecast->arrivals[to];
    bounds->arrives_ns = time_min(bounds->arrives_ns, arrives_ns);
    bounds->needed_ns =
        time_min(bounds->needed_ns, time_max(arrives_ns, packet->sent_ns + forecast->slack_ns));
}

bool forecast_update(struct forecast *forecast)
{
    const struct network *network = forecast->network;
    bool changed = forecast->changes != network->changes;
    if (changed)
        study_network(forecast);

    size_t count;
    struct packet *const *packets = packet_pool_listed(network->pool, &count);
    int64_t next_event_ns = events_next(network->events);
    int64_t all_ns = count > MOST_EXAMINED_PACKETS ? next_event_ns : forecast->gap_end_ns;
    forecast->arrivals[PEER_ALL] = (struct arrival_bounds){ all_ns, all_ns };
    for (uint32_t peer = 1; peer <= forecast->peer_count; peer++)
        forecast->arrivals[peer] = (struct arrival_bounds){ TIME_NEVER, TIME_NEVER };
    for (size_t i = 0; count <= MOST_EXAMINED_PACKETS && i < count; i++)
        expect(forecast, packets[i], next_event_ns);
    return changed;
}

int64_t forecast_least_delay(const struct forecast *forecast, uint32_t from, uint32_t to)
{
    return *least_of(forecast, from, to);
}

struct arrival_bounds forecast_arrival(const struct forecast *forecast, uint32_t peer)
{
    const struct arrival_bounds *own = &forecast->arrivals[peer];
    const struct arrival_bounds *all = &forecast->arrivals[PEER_ALL];
    return (struct arrival_bounds){ time_min(own->arrives_ns, all->arrives_ns),
                                    time_min(own->needed_ns, all->needed_ns) };
}
