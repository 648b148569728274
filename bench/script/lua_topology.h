/* A user's own protocol, written in Lua. Every peer runs the file in a sandbox of its own. */
#ifndef LAGBENCH_SCRIPT_LUA_TOPOLOGY_H
#define LAGBENCH_SCRIPT_LUA_TOPOLOGY_H

#include "bench/core/topology.h"

/*
 * Runs the file once, to learn its settings; it takes those and machine_table. NULL on error.
 * `text` must outlive the topology. `print` may be NULL.
 */
struct topology *lua_topology_new(const char *name, const char *text, size_t size,
                                  void (*print)(const char *line), struct error *error);
/* Whether its `plan` failed through a mistake, rather than by refusing the game. Takes NULL too. */
bool lua_topology_is_faulty(const struct topology *topology);
/* Takes NULL too. */
void lua_topology_free(struct topology *topology);

#endif
