/* libnl's calls, which work once libnl_load has succeeded. */
#ifndef LAGBENCH_DRIVERS_NAMESPACES_LIBNL_H
#define LAGBENCH_DRIVERS_NAMESPACES_LIBNL_H

#include <netlink/route/addr.h>
#include <netlink/route/link/veth.h>
#include <netlink/route/neighbour.h>
#include <netlink/route/route.h>

#include "bench/os/shared_library.h"

/* clang-format off */
#define LIBNL_CALLS(CALL) \
    CALL(nl_addr_build) CALL(nl_addr_put) CALL(nl_addr_set_prefixlen) CALL(nl_connect) \
    CALL(nl_geterror) CALL(nl_socket_alloc) CALL(nl_socket_free) CALL(nl_socket_get_fd) \
    CALL(nl_syserr2nlerr) CALL(rtnl_addr_add) CALL(rtnl_addr_alloc) CALL(rtnl_addr_delete) \
    CALL(rtnl_addr_put) CALL(rtnl_addr_set_broadcast) CALL(rtnl_addr_set_flags) \
    CALL(rtnl_addr_set_ifindex) CALL(rtnl_addr_set_local) CALL(rtnl_link_add) \
    CALL(rtnl_link_alloc) CALL(rtnl_link_change) CALL(rtnl_link_get_kernel) \
    CALL(rtnl_link_get_operstate) CALL(rtnl_link_put) CALL(rtnl_link_set_addr) \
    CALL(rtnl_link_set_flags) CALL(rtnl_link_set_ifindex) CALL(rtnl_link_set_name) \
    CALL(rtnl_link_set_ns_fd) CALL(rtnl_link_set_operstate) CALL(rtnl_link_veth_alloc) \
    CALL(rtnl_link_veth_get_peer) CALL(rtnl_neigh_add) CALL(rtnl_neigh_alloc) \
    CALL(rtnl_neigh_put) CALL(rtnl_neigh_set_dst) CALL(rtnl_neigh_set_ifindex) \
    CALL(rtnl_neigh_set_lladdr) CALL(rtnl_neigh_set_state) CALL(rtnl_route_add) \
    CALL(rtnl_route_add_nexthop) CALL(rtnl_route_alloc) CALL(rtnl_route_delete) \
    CALL(rtnl_route_nh_alloc) CALL(rtnl_route_nh_set_gateway) CALL(rtnl_route_nh_set_ifindex) \
    CALL(rtnl_route_put) CALL(rtnl_route_set_dst)
/* clang-format on */

extern struct libnl_calls {
    LIBNL_CALLS(LIBRARY_CALL_MEMBER)
} libnl;

bool libnl_load(struct error *error);

#endif
