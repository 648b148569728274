#include "bench/drivers/namespaces/links.h"

#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench/core/frame.h"
#include "bench/core/memory.h"
#include "bench/drivers/namespaces/libnl.h"
#include "bench/drivers/namespaces/offloads.h"

enum { LOOPBACK_INDEX = 1, FIRST_ETH_INDEX = 2 };
enum { DORMANT = 5, OPERATIONAL = 6 }; /* IF_OPER_DORMANT and IF_OPER_UP */
enum { CARRIER_POLLS = 2000, CARRIER_POLL_US = 1000 };

/* After the first failure, every step does nothing. */
struct builder {
    const struct namespaces *namespaces;
    const struct network *network;
    struct nl_sock *hub, *peer;
    uint32_t realm; /* of the peer that is being built */
    bool ipv6;
    const char *failed_step, *reason;
};

struct address {
    int family;
    uint8_t bytes[16];
};

static void check(struct builder *builder, const char *step, int code)
{
    if (code < 0 && !builder->failed_step) {
        builder->failed_step = step;
        builder->reason = libnl.nl_geterror(code);
    }
}

static bool connect_netlink(void *context)
{
    return libnl.nl_connect(context, NETLINK_ROUTE) == 0;
}

/* libnl gives NULL when memory runs out. */
static void *checked(void *made)
{
    if (!made)
        memory_exhausted();
    return made;
}

/* A netlink socket acts on the namespace that it was made in. */
static struct nl_sock *open_netlink(struct builder *builder, uint32_t peer)
{
    struct nl_sock *netlink = checked(libnl.nl_socket_alloc());
    if (!namespaces_visit(builder->namespaces, peer, connect_netlink, netlink))
        check(builder, "open netlink", -libnl.nl_syserr2nlerr(errno));
    return netlink;
}

static int index_of(const struct interface *interface)
{
    return FIRST_ETH_INDEX + (int)interface->index;
}

static struct nl_addr *build_address(const struct address *address, int prefix)
{
    size_t size = address->family == AF_INET ? 4 : address->family == AF_INET6 ? 16 : 6;
    struct nl_addr *built = checked(libnl.nl_addr_build(address->family, address->bytes, size));
    if (prefix >= 0)
        libnl.nl_addr_set_prefixlen(built, prefix);
    return built;
}

static struct address mac_of(uint32_t peer, uint32_t subnet)
{
    struct address mac = { .family = AF_LLC };
    address_mac(peer, subnet, mac.bytes);
    return mac;
}

static struct address ip_of(int family, uint32_t peer, uint32_t subnet)
{
    struct address ip = { .family = family };
    (family == AF_INET ? address_ipv4 : address_ipv6)(peer, subnet, ip.bytes);
    return ip;
}

/* Subnet 0 is the realm's own. */
static struct address local_ip(const struct builder *builder, int family, uint32_t peer,
                               uint32_t subnet)
{
    struct address ip = ip_of(family, peer, subnet);
    if (subnet == 0)
        address_in_realm(family == AF_INET ? 4 : 6, peer, builder->realm, ip.bytes);
    return ip;
}

static struct address link_local_of(uint32_t peer)
{
    struct address ip = ip_of(AF_INET6, peer, 0);
    write_be16(ip.bytes, 0xfe80);
    return ip;
}

static bool skips(const struct builder *builder, int family)
{
    return builder->failed_step || (family == AF_INET6 && !builder->ipv6);
}

static void add_pair(struct builder *builder, const struct interface *interface)
{
    struct rtnl_link *port = checked(libnl.rtnl_link_veth_alloc()),
                     *eth = libnl.rtnl_link_veth_get_peer(port);
    char name[IFNAMSIZ];
    snprintf(name, sizeof name, "port%d", hub_port_of(interface));
    libnl.rtnl_link_set_name(port, name);
    libnl.rtnl_link_set_ifindex(port, hub_port_of(interface));
    libnl.rtnl_link_set_flags(port, IFF_UP);

    struct address mac = mac_of(interface->peer, interface->subnet);
    struct nl_addr *built = build_address(&mac, -1);
    snprintf(name, sizeof name, "eth%u", interface->index);
    libnl.rtnl_link_set_name(eth, name);
    libnl.rtnl_link_set_ifindex(eth, index_of(interface));
    libnl.rtnl_link_set_addr(eth, built);
    libnl.rtnl_link_set_ns_fd(eth, builder->namespaces->network[interface->peer]);
    if (!builder->failed_step)
        check(builder, "make a veth pair", libnl.rtnl_link_add(builder->hub, port, NLM_F_CREATE));
    libnl.nl_addr_put(built);
    libnl.rtnl_link_put(eth);
    libnl.rtnl_link_put(port);
}

static void turn_offloads_off(struct builder *builder, const struct interface *interface)
{
    char name[IFNAMSIZ];
    snprintf(name, sizeof name, "eth%u", interface->index);
    if (!builder->failed_step &&
        !offloads_keep_only_checksums(libnl.nl_socket_get_fd(builder->peer), name))
        check(builder, "turn offloads off", -libnl.nl_syserr2nlerr(errno));
}

static void bring_up(struct builder *builder, int index)
{
    struct rtnl_link *link = checked(libnl.rtnl_link_alloc()),
                     *change = checked(libnl.rtnl_link_alloc());
    libnl.rtnl_link_set_ifindex(link, index);
    libnl.rtnl_link_set_flags(change, IFF_UP);
    if (!builder->failed_step)
        check(builder, "bring an interface up",
              libnl.rtnl_link_change(builder->peer, link, change, 0));
    libnl.rtnl_link_put(change);
    libnl.rtnl_link_put(link);
}

/* The kernel notices the carrier in the background, and until then IPv6 multicast has no route. */
static void await_carrier(struct builder *builder, int index)
{
    for (int polls = 0; polls < CARRIER_POLLS && !builder->failed_step; polls++) {
        struct rtnl_link *link = NULL;
        errno = 0;
        check(builder, "read an interface",
              libnl.rtnl_link_get_kernel(builder->peer, index, NULL, &link));
        shortage_check(errno); /* libnl does not tell if it could not read the acknowledgement */
        bool operational = link && libnl.rtnl_link_get_operstate(link) == OPERATIONAL;
        libnl.rtnl_link_put(link);
        if (operational)
            return;
        usleep(CARRIER_POLL_US);
    }
}

static void add_address(struct builder *builder, int index, struct address ip)
{
    if (skips(builder, ip.family))
        return;
    struct rtnl_addr *entry = checked(libnl.rtnl_addr_alloc());
    struct nl_addr *local = build_address(&ip, ip.family == AF_INET ? 24 : 64);
    libnl.rtnl_addr_set_ifindex(entry, index);
    libnl.rtnl_addr_set_local(entry, local);
    if (ip.family == AF_INET) {
        ip.bytes[3] = UINT8_MAX;
        struct nl_addr *broadcast = build_address(&ip, -1);
        libnl.rtnl_addr_set_broadcast(entry, broadcast);
        libnl.nl_addr_put(broadcast);
    } else {
        libnl.rtnl_addr_set_flags(entry, IFA_F_NODAD);
    }
    int code = libnl.rtnl_addr_add(builder->peer, entry, 0);
    if (code < 0 && code != -NLE_NOMEM && ip.family == AF_INET6)
        builder->ipv6 = false; /* this kernel does without */
    else
        check(builder, "add an address", code);
    libnl.nl_addr_put(local);
    libnl.rtnl_addr_put(entry);
}

/* Permanent entries do not count toward the table's limit, which all namespaces share. */
static void add_neighbour(struct builder *builder, int index, struct address ip, struct address mac)
{
    if (skips(builder, ip.family))
        return;
    struct rtnl_neigh *entry = checked(libnl.rtnl_neigh_alloc());
    struct nl_addr *target = build_address(&ip, -1), *hardware = build_address(&mac, -1);
    libnl.rtnl_neigh_set_ifindex(entry, index);
    libnl.rtnl_neigh_set_dst(entry, target);
    libnl.rtnl_neigh_set_lladdr(entry, hardware);
    libnl.rtnl_neigh_set_state(entry, NUD_PERMANENT);
    check(builder, "add a neighbour",
          libnl.rtnl_neigh_add(builder->peer, entry, NLM_F_CREATE | NLM_F_REPLACE));
    libnl.nl_addr_put(hardware);
    libnl.nl_addr_put(target);
    libnl.rtnl_neigh_put(entry);
}

/* Through eth0. `gateway` may be NULL. */
static struct rtnl_route *build_route(struct address target, int prefix,
                                      const struct address *gateway)
{
    struct rtnl_route *route = checked(libnl.rtnl_route_alloc());
    struct rtnl_nexthop *hop = checked(libnl.rtnl_route_nh_alloc());
    struct nl_addr *built = build_address(&target, prefix);
    struct nl_addr *via = gateway ? build_address(gateway, -1) : NULL;
    libnl.rtnl_route_set_dst(route, built);
    libnl.rtnl_route_nh_set_ifindex(hop, FIRST_ETH_INDEX);
    libnl.rtnl_route_nh_set_gateway(hop, via);
    libnl.rtnl_route_add_nexthop(route, hop);
    libnl.nl_addr_put(via);
    libnl.nl_addr_put(built);
    return route;
}

static void add_route(struct builder *builder, struct address target, int prefix,
                      const struct address *gateway)
{
    if (skips(builder, target.family))
        return;
    struct rtnl_route *route = build_route(target, prefix, gateway);
    check(builder, "add a route", libnl.rtnl_route_add(builder->peer, route, NLM_F_REPLACE));
    libnl.rtnl_route_put(route);
}

static void join_subnet(struct builder *builder, const struct interface *own, uint32_t subnet)
{
    int index = index_of(own);
    add_address(builder, index, local_ip(builder, AF_INET, own->peer, subnet));
    add_address(builder, index, local_ip(builder, AF_INET6, own->peer, subnet));
    add_neighbour(builder, index, local_ip(builder, AF_INET, PEER_ALL, subnet),
                  mac_of(PEER_ALL, subnet));
    for (uint32_t peer = 1; peer < builder->namespaces->count; peer++) {
        if (peer == own->peer || !network_interface_in(builder->network, peer, subnet))
            continue;
        struct address mac =
            mac_of(peer, network_interface_in(builder->network, peer, subnet)->subnet);
        add_neighbour(builder, index, local_ip(builder, AF_INET, peer, subnet), mac);
        add_neighbour(builder, index, local_ip(builder, AF_INET6, peer, subnet), mac);
        if (subnet == own->subnet)
            add_neighbour(builder, index, link_local_of(peer), mac);
    }
}

static const int families[] = { AF_INET, AF_INET6 };

static void add_routes(struct builder *builder)
{
    add_route(builder, (struct address){ AF_INET, { 255, 255, 255, 255 } }, 32, NULL);
    add_route(builder, (struct address){ AF_INET, { 224 } }, 4, NULL);
    struct address mac = mac_of(OUTSIDE_GATEWAY, 0);
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        struct address gateway = local_ip(builder, families[i], OUTSIDE_GATEWAY, 0);
        add_neighbour(builder, FIRST_ETH_INDEX, gateway, mac);
        add_neighbour(builder, FIRST_ETH_INDEX, ip_of(families[i], OUTSIDE_RESOLVER, 0), mac);
        add_route(builder, (struct address){ .family = families[i] }, 0, &gateway);
    }
}

static void build_peer(struct builder *builder, uint32_t peer)
{
    builder->peer = open_netlink(builder, peer);
    builder->realm = network_machine_realm(builder->network, peer);
    bring_up(builder, LOOPBACK_INDEX);
    const struct interface *own;
    for (uint32_t i = 0; (own = network_interface(builder->network, peer, i)); i++) {
        add_pair(builder, own);
        turn_offloads_off(builder, own);
        bring_up(builder, index_of(own));
        await_carrier(builder, index_of(own));
        add_address(builder, index_of(own), link_local_of(peer));
        for (uint32_t subnet = 0; subnet < LIMIT_INTERFACES; subnet++)
            if (own->subnets & 1U << subnet)
                join_subnet(builder, own, subnet);
    }
    add_routes(builder);
    libnl.nl_socket_free(builder->peer);
}

bool links_build(const struct namespaces *namespaces, const struct network *network,
                 struct error *error)
{
    if (!libnl_load(error))
        return false;
    struct builder builder = { namespaces, network, .ipv6 = true };
    builder.hub = open_netlink(&builder, NAMESPACE_HUB);
    for (uint32_t peer = 1; peer < namespaces->count && !builder.failed_step; peer++)
        build_peer(&builder, peer);
    libnl.nl_socket_free(builder.hub);
    return !builder.failed_step ||
           fail_with(error, EXIT_UNSUPPORTED,
                     "cannot %s for the peers: %s. The kernel needs veth (sudo modprobe veth). "
                     "`lagbench run --no-namespaces` and `lagbench proxy` work without.",
                     builder.failed_step, builder.reason);
}

/* As a WiFi supplicant does. Taking the link down would hold up the emulator for many ms. */
static void set_state(struct builder *builder, uint8_t state)
{
    struct rtnl_link *link = checked(libnl.rtnl_link_alloc()),
                     *change = checked(libnl.rtnl_link_alloc());
    libnl.rtnl_link_set_ifindex(link, FIRST_ETH_INDEX);
    libnl.rtnl_link_set_operstate(change, state);
    if (!builder->failed_step)
        check(builder, "change an interface",
              libnl.rtnl_link_change(builder->peer, link, change, 0));
    libnl.rtnl_link_put(change);
    libnl.rtnl_link_put(link);
}

/* Failures are ignored: the kernel may have no IPv6, or the game may have done this itself. */
static void leave_realm(struct builder *builder, uint32_t peer)
{
    for (size_t i = 0; i < COUNT_OF(families) && !builder->failed_step; i++) {
        struct address gateway = local_ip(builder, families[i], OUTSIDE_GATEWAY, 0);
        struct rtnl_route *route =
            build_route((struct address){ .family = families[i] }, 0, &gateway);
        libnl.rtnl_route_delete(builder->peer, route, 0);
        libnl.rtnl_route_put(route);

        struct address ip = local_ip(builder, families[i], peer, 0);
        struct rtnl_addr *entry = checked(libnl.rtnl_addr_alloc());
        struct nl_addr *local = build_address(&ip, ip.family == AF_INET ? 24 : 64);
        libnl.rtnl_addr_set_ifindex(entry, FIRST_ETH_INDEX);
        libnl.rtnl_addr_set_local(entry, local);
        libnl.rtnl_addr_delete(builder->peer, entry, 0);
        libnl.nl_addr_put(local);
        libnl.rtnl_addr_put(entry);
    }
    set_state(builder, DORMANT);
}

bool links_follow_move(const struct namespaces *namespaces, const struct network *network,
                       const struct interface *moved, struct link_place *place, struct error *error)
{
    if (place->down == moved->down && place->realm == moved->realm)
        return true;
    struct builder builder = { namespaces, network, .realm = place->realm, .ipv6 = true };
    builder.peer = open_netlink(&builder, moved->peer);
    if (!place->down)
        leave_realm(&builder, moved->peer);
    *place = (struct link_place){ moved->realm, moved->down };
    builder.realm = moved->realm;
    if (!moved->down) {
        set_state(&builder, OPERATIONAL);
        join_subnet(&builder, moved, 0);
        add_routes(&builder);
    }
    libnl.nl_socket_free(builder.peer);
    return !builder.failed_step ||
           fail_with(error, EXIT_UNSUPPORTED, "cannot %s as peer %u moves: %s", builder.failed_step,
                     moved->peer, builder.reason);
}
