#include "probes/peers/registry.h"

#include "probes/peers/open_loop.h"

extern const struct topology p2p_topology;
extern const struct topology p2p_broadcast_topology;
extern const struct topology server_wait_topology;
extern const struct topology server_repeat_topology;

/* clang-format off */
const struct topology *const topologies[] = {
    &p2p_topology,
    &p2p_broadcast_topology,
    &server_wait_topology,
    &server_repeat_topology,
    &stream_p2p_topology,
    &stream_server_topology,
    &stream_broadcast_topology,
    &saturate_topology,
    NULL,
};
/* clang-format on */
