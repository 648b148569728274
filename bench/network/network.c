#include "bench/network/network.h"

#include <assert.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "bench/network/network_private.h"
#include "bench/network/resets.h"

struct network *network_new(struct event_queue *events, uint64_t seed, struct warnings *warnings)
{
    struct network *network = allocate(1, sizeof *network);
    network->events = events;
    network->seed = seed;
    network->warnings = warnings;
    network->pool = packet_pool_new();
    network->subnet_count = 1;
    network->arrival = (struct timer){ .fire = forward_arrivals, .context = network };
    return network;
}

static void free_peer(struct network_peer *node)
{
    struct interface *earlier = node ? node->interfaces[0].earlier : NULL;
    while (earlier) {
        struct interface *next = earlier->earlier;
        free(earlier);
        earlier = next;
    }
    free(node);
}

void network_free(struct network *network)
{
    if (!network)
        return;
    for (size_t i = 0; i < network->medium_count; i++) {
        struct medium *medium = network->media[i];
        if (medium->kind->release)
            medium->kind->release(medium);
        free(medium->state);
        free(medium->roughness);
        free(medium->member_peers);
        free(medium->members);
        free(medium);
    }
    for (size_t i = 0; i < network->node_capacity; i++)
        free_peer(network->nodes[i]);
    hash_map_free(&network->addresses, NULL);
    resets_free(network);
    hash_map_free(&network->contacts, free);
    hash_map_free(&network->attempts, free);
    faults_free(network->faults);
    free(network->routers);
    free(network->names_in_series);
    packet_pool_free(network->pool);
    free(network->nodes);
    free(network->media);
    free(network);
}

struct medium *network_add_medium(struct network *network, const struct medium_kind *kind,
                                  const char *name, struct settings *settings)
{
    struct medium *medium = allocate(1, sizeof *medium);
    *medium = (struct medium){
        .kind = kind,
        .state = allocate(1, kind->state_size),
        .name = name,
        .settings = settings,
        .events = network->events,
        .warnings = network->warnings,
        .random = random_stream(network->seed, name),
        .busy_ns = TIME_UNKNOWN,
        .network = network,
        .index = (uint32_t)network->medium_count,
    };
    network->media = grow(network->media, &network->medium_capacity, network->medium_count + 1,
                          sizeof(struct medium *));
    return network->media[network->medium_count++] = medium;
}

struct random medium_shared_random(const struct medium *medium, const char *name)
{
    return random_stream(medium->network->seed, name);
}

bool network_give_subnet(struct network *network, struct medium *medium)
{
    if (!medium->subnet && network->subnet_count < LIMIT_INTERFACES)
        medium->subnet = network->subnet_count++;
    return medium->subnet != 0;
}

struct interface *network_attach(struct network *network, uint32_t peer, struct medium *medium)
{
    network->nodes =
        grow(network->nodes, &network->node_capacity, peer + 1U, sizeof(struct network_peer *));
    if (!network->nodes[peer])
        network->nodes[peer] = allocate(1, sizeof(struct network_peer));
    if (peer > network->last_peer)
        network->last_peer = peer;

    struct network_peer *node = network->nodes[peer];
    uint32_t index = node->interface_count++;
    uint32_t medium_subnet = medium ? medium->subnet : 0;
    assert(index < LIMIT_INTERFACES && (index == 0 || medium_subnet));
    struct interface *interface = &node->interfaces[index];
    *interface = (struct interface){
        .peer = peer,
        .index = index,
        .subnet = index ? medium_subnet : 0,
        .subnets = (index ? 0U : 1U) | 1U << medium_subnet,
        .medium = medium,
    };
    if (medium)
        interface->member = members_add(medium, peer, NULL);
    return interface;
}

void network_observe(struct network *network, struct network_observer observer)
{
    network->observer = observer;
}

void network_receive_with(struct network *network, network_receiver *receiver, void *context)
{
    network->receiver = receiver;
    network->receiver_context = context;
}

const char *const *network_names_in_series(const struct network *network)
{
    return network->names_in_series;
}

struct medium *network_medium(const struct network *network, size_t index)
{
    return index < network->medium_count ? network->media[index] : NULL;
}

struct interface *network_interface(const struct network *network, uint32_t peer, uint32_t index)
{
    struct network_peer *node = peer < network->node_capacity ? network->nodes[peer] : NULL;
    return node && index < node->interface_count ? &node->interfaces[index] : NULL;
}

struct interface *network_interface_in(const struct network *network, uint32_t peer,
                                       uint32_t subnet)
{
    struct interface *interface;
    for (uint32_t i = 0; (interface = network_interface(network, peer, i)); i++)
        if (interface->subnets & 1U << subnet)
            break;
    return interface;
}

struct interface *network_interface_on(const struct medium *medium, uint32_t peer)
{
    struct interface *interface = network_interface_in(medium->network, peer, medium->subnet);
    return interface && interface->medium == medium ? interface : NULL;
}

bool network_is_behind(const struct medium *medium, uint32_t peer)
{
    const struct interface *own = network_interface(medium->network, peer, 0);
    return network_interface_on(medium, peer) ||
           (own && end_toward(medium, own->medium, own->member) != END_BRIDGE);
}

bool network_has_others(const struct medium *medium)
{
    return network_interface(medium->network, medium->peers_behind + 1, 0) != NULL;
}

struct medium *network_router(const struct network *network, uint32_t number)
{
    return number && number <= network->router_count ? network->routers[number] : NULL;
}

uint32_t network_route(const struct network *network, uint32_t from, uint32_t to)
{
    const struct interface *own;
    for (uint32_t i = 0; network->subnet_count > 1 && (own = network_interface(network, from, i));
         i++)
        if (own->medium && network_interface_on(own->medium, to))
            return own->medium->subnet;
    return 0;
}

size_t network_backlog(const struct network *network, uint32_t peer)
{
    size_t backlog = 0;
    const struct interface *own;
    for (uint32_t i = 0; (own = network_interface(network, peer, i)); i++)
        if (own->medium && own->medium->kind->backlog)
            backlog += own->medium->kind->backlog(own->medium, own->member);
    return backlog;
}

void medium_set_hook(struct medium *medium, struct packet_hook hook)
{
    medium->hook = hook;
    medium->network->changes++;
}

void network_outage(struct medium *medium, uint32_t peer, int64_t until_ns)
{
    int64_t *end_ns =
        peer ? &network_interface_on(medium, peer)->outage_until_ns : &medium->outage_until_ns;
    *end_ns = time_max(*end_ns, until_ns);
    medium->network->disturbed_until_ns = time_max(medium->network->disturbed_until_ns, until_ns);
}

void network_partition(struct network *network, const uint8_t *sides, size_t count,
                       int64_t until_ns)
{
    for (size_t peer = 0; peer < count && peer < network->node_capacity; peer++) {
        if (network->nodes[peer] && sides[peer]) {
            network->nodes[peer]->side = sides[peer];
            network->nodes[peer]->partitioned_until_ns = until_ns;
        }
    }
    network->disturbed_until_ns = time_max(network->disturbed_until_ns, until_ns);
}
