#include "bench/network/router.h"

#include <stdlib.h>
#include <string.h>

#include "bench/network/nat_table.h"
#include "bench/network/network_private.h"

struct router {
    struct nat_table table;
    /* By sender and direction: later fragments have no ports, and share the first one's fate. */
    struct hash_map fragment_fates;
    uint32_t first_peer; /* behind it, as of the network's `changes`; 0 until it is looked for */
    uint64_t changes;
};

static struct nat_table *table_of(const struct medium *router)
{
    return &((struct router *)router->state)->table;
}

const struct nat_settings *router_settings(const struct medium *router)
{
    return &table_of(router)->rules;
}

void router_rebind(struct medium *router)
{
    nat_table_forget(table_of(router));
}

/* Who stands for the peer inside the router: with IPv6 that is always the peer itself. */
static void inner_address(const struct medium *router, uint32_t peer, int version, uint8_t *address)
{
    const struct network *network = router->network;
    uint32_t realm = version == 4 ? router->realm : network_interface(network, peer, 0)->realm;
    address_of_holder(address_table_front(network, peer, realm), version, address);
}

/* Some peer that is elsewhere, if there is none. */
static uint32_t first_peer_behind(const struct medium *router)
{
    const struct network *network = router->network;
    struct router *state = router->state;
    if (state->first_peer && state->changes == network->changes)
        return state->first_peer;
    uint32_t peer = 1;
    while (peer < network->last_peer && !network_is_behind(router, peer))
        peer++;
    state->changes = network->changes;
    return state->first_peer = peer;
}

/* False unless the port is forwarded to a peer that is there. */
static bool forwarded_end(const struct medium *router, const struct ip_flow *flow, uint16_t port,
                          struct ip_end *end)
{
    const struct port_forward *forward =
        port_forwards_find(&table_of(router)->forwards, flow->protocol, port);
    if (!forward)
        return false;
    uint32_t peer = forward->peer ? forward->peer : first_peer_behind(router);
    if (!network_is_behind(router, peer))
        return false;
    *end = (struct ip_end){ .port = port };
    inner_address(router, peer, flow->version, end->address);
    return true;
}

static bool is_forwarded(const struct medium *router, const struct ip_flow *flow,
                         const struct ip_end *inside)
{
    struct ip_end end;
    return forwarded_end(router, flow, inside->port, &end) &&
           memcmp(end.address, inside->address, sizeof end.address) == 0;
}

static void take_outer_address(const struct medium *router, struct ip_flow *flow)
{
    if (flow->version == 4)
        address_of_router(router->realm, outer_realm(router) != 0, flow->source.address);
}

enum fate router_out(struct medium *router, int64_t now_ns, struct ip_flow *flow)
{
    const struct network *network = router->network;
    struct address_holder sender = address_table_find(network, flow->version, flow->source.address);
    if (!realm_is_within(network, sender.realm, router->realm))
        return sender.peer ? DROP_MOVED : DROP_UNROUTABLE;
    if (!router_settings(router)->hairpin &&
        address_table_find(network, flow->version, flow->target.address).router == router->realm)
        return DROP_NAT_HAIRPIN;
    enum fate fate = is_forwarded(router, flow, &flow->source)
                         ? FATE_DELIVERED
                         : nat_table_out(table_of(router), now_ns, flow);
    take_outer_address(router, flow);
    return fate;
}

enum fate router_in(struct medium *router, int64_t now_ns, struct ip_flow *flow)
{
    bool forwarded = flow->version == 4
                         ? forwarded_end(router, flow, flow->target.port, &flow->target)
                         : is_forwarded(router, flow, &flow->target);
    return forwarded ? FATE_DELIVERED : nat_table_in(table_of(router), now_ns, flow);
}

bool router_foresee(const struct medium *router, struct ip_flow *flow)
{
    if (forwarded_end(router, flow, flow->target.port, &flow->target))
        return true;
    const struct ip_end *owner = nat_table_owner(table_of(router), flow);
    if (owner)
        flow->target = *owner;
    return owner != NULL;
}

static enum fate translate(struct medium *router, int64_t now_ns, const struct packet *packet,
                           const struct ip_view *view, struct ip_flow *flow, bool outward)
{
    struct hash_map *fragment_fates = &((struct router *)router->state)->fragment_fates;
    uint64_t key = (uint64_t)packet->from_peer << 1 | outward;
    enum fate fate = DROP_NAT_PROTOCOL;
    if (ip_flow_read(view, flow))
        fate = (outward ? router_out : router_in)(router, now_ns, flow);
    if (view->fragment && !view->later_fragment)
        hash_map_put_number(fragment_fates, key, fate + 1U);
    if (!view->later_fragment)
        return fate;

    if (outward)
        take_outer_address(router, flow);
    else if (flow->version == 4)
        inner_address(router, packet->to_peer, 4, flow->target.address);
    uint64_t first = hash_map_number(fragment_fates, key);
    return first ? (enum fate)(first - 1) : FATE_DELIVERED;
}

/* Sends on to a member what has been translated to an address inside. */
static enum fate head_inside(struct medium *router, int64_t now_ns, struct packet *packet,
                             const struct ip_flow *flow)
{
    struct network *network = router->network;
    struct address_holder holder = address_table_find(network, flow->version, flow->target.address);
    if (!realm_is_within(network, holder.realm, router->realm))
        return DROP_MOVED;
    if (holder.peer && holder.peer != packet->to_peer)
        account_misdirected(network, now_ns, packet, holder.peer);
    packet_head_for(packet, holder);
    packet->to_end = forward_next_end(router, packet);
    return packet->to_end == END_BRIDGE ? DROP_MOVED : FATE_DELIVERED;
}

static enum fate route(struct medium *router, int64_t now_ns, struct packet *packet)
{
    bool outward = packet->from_end != END_BRIDGE;
    bool inward = !outward || packet->to_router == router->realm;
    struct ip_view view;
    if (outward && packet->to_realm == router->realm)
        return DROP_MOVED;
    if (!frame_parse(packet->frame, packet->size, &view) || (view.version == 6) != packet->ipv6)
        return DROP_NAT_PROTOCOL;
    if (!ip_spend_hop(packet->frame, view.version))
        return DROP_TTL;

    struct ip_flow flow;
    enum fate fate = translate(router, now_ns, packet, &view, &flow, outward);
    if (fate == FATE_DELIVERED && outward && inward) {
        ip_flow_write(packet->frame, &view, &flow);
        fate = translate(router, now_ns, packet, &view, &flow, false);
    }
    if (fate != FATE_DELIVERED)
        return fate;
    if (view.version == 4)
        ip_flow_write(packet->frame, &view, &flow);
    return inward ? head_inside(router, now_ns, packet, &flow) : fate;
}

static void send_packet(struct medium *router, int64_t now_ns, struct packet *packet)
{
    bool crosses = packet->from_end == END_BRIDGE || packet->to_end == END_BRIDGE;
    enum fate fate = crosses && !packet->subnet ? route(router, now_ns, packet) : FATE_DELIVERED;
    /* By a timer, since a hairpin leads straight back into the medium that the packet came from. */
    if (fate == FATE_DELIVERED)
        medium_deliver_at(router, now_ns, packet);
    else
        medium_drop(router, now_ns, packet, fate);
}

static bool configure(struct medium *router, int64_t now_ns, struct error *error)
{
    (void)now_ns;
    struct nat_table *table = table_of(router);
    struct port_forwards forwards = { 0 };
    if (!port_forwards_read(router->settings, &forwards, error)) {
        free(forwards.items);
        return false;
    }
    free(table->forwards.items);
    table->forwards = forwards;
    if (!table->rules.most_mappings)
        table->random = random_branch(&router->random, 0);
    table->rules =
        *(const struct nat_settings *)settings_values(router->settings, &nat_setting_table);
    return true;
}

static void report(struct medium *router, int64_t end_ns, struct figure_sink *sink)
{
    (void)end_ns;
    sink->put(sink, "mappings", (double)table_of(router)->made);
}

static void release(struct medium *router)
{
    nat_table_release(table_of(router));
    hash_map_free(&((struct router *)router->state)->fragment_fates, NULL);
}

const struct medium_kind nat_medium = {
    .name = "nat",
    .summary = "A router that gives private addresses, translates IPv4 and is a firewall for IPv6",
    .tables = (const struct setting_table *const[]){ &nat_setting_table, NULL },
    .state_size = sizeof(struct router),
    .router = true,
    .configure = configure,
    .send = send_packet,
    .report = report,
    .release = release,
};
