/* Who is a member of which medium: at the start, and as peers move. */
#include <string.h>

#include "bench/core/memory.h"
#include "bench/network/network_private.h"
#include "bench/network/roughness.h"

/* Media allocate for their newcomers in advance. So many places are shared out among them all. */
enum { SPARE_PLACES = 16384, LEAST_SPARE_PLACES = 8 };

static void make_room(struct medium *medium, uint32_t needed)
{
    size_t capacity = medium->member_capacity, same = capacity;
    medium->member_peers = grow(medium->member_peers, &capacity, needed, sizeof(uint32_t));
    medium->members = grow(medium->members, &same, needed, sizeof *medium->members);
    medium->member_capacity = (uint32_t)capacity;
}

static void count_peer(struct medium *medium, int change)
{
    for (; medium; medium = medium->uplink)
        medium->peers_behind += (uint32_t)change;
}

uint32_t members_add(struct medium *medium, uint32_t peer, struct medium *branch)
{
    make_room(medium, medium->member_count + 1);
    medium->member_peers[medium->member_count] = peer;
    medium->members[medium->member_count] = (struct medium_member){ .branch = branch };
    count_peer(medium, !branch);
    return medium->member_count++;
}

static void reserve_places(struct network *network, struct medium *medium)
{
    size_t absent = network->last_peer - (medium->member_count - medium->branch_count);
    size_t spare = SPARE_PLACES / network->medium_count;
    spare = spare > LEAST_SPARE_PLACES ? spare : LEAST_SPARE_PLACES;
    uint32_t capacity = medium->member_count + (uint32_t)(absent < spare ? absent : spare);
    make_room(medium, capacity);
    medium->member_capacity = capacity;
}

static uint32_t realm_of(const struct medium *medium)
{
    while (medium && !medium->kind->router)
        medium = medium->uplink;
    return medium ? medium->realm : 0;
}

static void give_address(struct network *network, struct interface *interface)
{
    interface->realm = realm_of(interface->medium);
    if (interface->realm)
        address_table_add(
            network, (struct address_holder){ .peer = interface->peer, .realm = interface->realm });
}

static void list_names(struct network *network)
{
    network->names_in_series = allocate(network->medium_count + 1, sizeof(char *));
    for (size_t i = 0; i < network->medium_count; i++)
        network->names_in_series[i] = network->media[i]->name;
}

void network_connect(struct network *network)
{
    network->routers = allocate(network->medium_count + 1, sizeof(struct medium *));
    for (size_t i = 0; i < network->medium_count; i++) {
        struct medium *medium = network->media[i];
        if (medium->kind->router)
            network->routers[medium->realm = ++network->router_count] = medium;
        if (medium->uplink) {
            medium->uplink_member =
                members_add(medium->uplink, FIRST_BRANCH + medium->index, medium);
            medium->uplink->branch_count++;
        }
        if (medium->uplink && !network->names_in_series)
            list_names(network);
    }
    for (size_t i = 0; i < network->medium_count; i++) {
        network->media[i]->realm = realm_of(network->media[i]);
        reserve_places(network, network->media[i]);
    }
    for (uint32_t router = 1; router <= network->router_count; router++)
        address_table_add(
            network, (struct address_holder){ .router = router,
                                              .realm = outer_realm(network->routers[router]) });
    for (uint32_t peer = 1; peer <= network->last_peer; peer++)
        give_address(network, network_interface(network, peer, 0));
}

bool medium_configure(struct medium *medium, int64_t now_ns, struct error *error)
{
    if (!roughness_check(medium, error) || !medium->kind->configure(medium, now_ns, error))
        return false;
    roughness_configure(medium, now_ns);
    medium->network->changes++;
    return true;
}

static void set_away(struct medium *medium, uint32_t member, bool away)
{
    if (medium) {
        medium->members[member].away = away;
        count_peer(medium, away ? -1 : 1);
    }
}

/* The number that the peer had there before, or the next one. */
static uint32_t place_for(const struct medium *medium, uint32_t peer)
{
    uint32_t member = 0;
    while (member < medium->member_count && medium->member_peers[member] != peer)
        member++;
    return member;
}

static bool join(struct interface *interface, int64_t now_ns, struct medium *medium,
                 struct error *error)
{
    struct network *network = medium->network;
    uint32_t member = place_for(medium, interface->peer), count = medium->member_count;
    if (member == medium->member_capacity)
        return fail(error, "%s has had %u members, which is its limit among %zu media",
                    medium->name, count, network->medium_count);
    struct interface before = *interface;
    medium->member_count += member == count;
    medium->member_peers[member] = interface->peer;
    set_away(before.medium, before.member, true);
    set_away(medium, member, false);
    if (!medium_configure(medium, now_ns, error)) {
        set_away(medium, member, true);
        set_away(before.medium, before.member, false);
        medium->member_count = count;
        return false;
    }

    interface->earlier = memcpy(allocate(1, sizeof before), &before, sizeof before);
    interface->first_packet_id = network->last_id + 1;
    interface->medium = medium;
    interface->member = member;
    interface->outage_until_ns = 0;
    give_address(network, interface);
    /* Having fewer members is nothing that a medium refuses. */
    if (before.medium)
        medium_configure(before.medium, now_ns, &(struct error){ 0 });
    return true;
}

static void tell_driver(struct network *network, int64_t now_ns, const struct interface *interface)
{
    network->changes++;
    if (network->watcher && !network->introduces)
        network->watcher(network->watcher_context, now_ns, interface);
}

static void end_gap(void *context, int64_t now_ns)
{
    struct network_peer *node = context;
    node->interfaces[0].down = false;
    tell_driver(node->network, now_ns, &node->interfaces[0]);
}

bool network_move(struct network *network, int64_t now_ns, uint32_t peer, struct medium *medium,
                  int64_t gap_ns, struct error *error)
{
    struct interface *interface = network_interface(network, peer, 0);
    if (!interface)
        return fail(error, "there is no peer %u", peer);
    const struct medium *shared = medium->subnet ? medium : interface->medium;
    if (shared && shared->subnet)
        return fail(error, "%s is some peer's further interface, so its members cannot change",
                    shared->name);
    if (interface->medium != medium && !join(interface, now_ns, medium, error))
        return false;

    struct network_peer *node = network->nodes[peer];
    node->network = network;
    node->gap_end.fire = end_gap;
    node->gap_end.context = node;
    timer_set(network->events, &node->gap_end, gap_ns ? now_ns + gap_ns : TIME_NEVER);
    interface->down = gap_ns > 0;
    tell_driver(network, now_ns, interface);
    return true;
}

void network_watch_interfaces(struct network *network, interface_watcher *watcher, void *context)
{
    network->watcher = watcher;
    network->watcher_context = context;
}
