/* What is built in, as `list --json` prints it. */
#ifndef LAGBENCH_CLI_CATALOGUE_H
#define LAGBENCH_CLI_CATALOGUE_H

#include <jansson.h>

#include "bench/core/topology.h"

/*
 * `scenarios`, `media` and `topologies`: all of them for NULL, or one of those groups, or what has
 * that name. NULL if nothing has.
 */
json_t *catalogue_of(const char *name);
/* The same form, holding only this topology. */
json_t *catalogue_of_topology(const struct topology *topology);

#endif
