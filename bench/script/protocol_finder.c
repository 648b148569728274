#include "bench/script/protocol_finder.h"

#include <stdlib.h>

#include "bench/core/memory.h"
#include "bench/script/lua_dissector.h"

static const char *const sources[] = { "chocolate-doom", "quake3", "enet" };

struct protocol_finder {
    struct dissector dissector; /* as the first member, but named after what it has found */
    struct dissector *members[COUNT_OF(sources)];
    bool found_tics;
};

/* The members after the first only name the protocol and number its datagrams. */
static bool try_others(struct protocol_finder *finder, const struct ip_view *datagram,
                       struct dissection *found, struct error *error)
{
    size_t given_up = 0;
    for (size_t i = 1; i < COUNT_OF(sources) && !found->recognised && !found->left; i++) {
        struct dissection other = { 0 };
        if (!finder->members[i]->dissect(finder->members[i], datagram, &other, error))
            return false;
        given_up += other.given_up;
        *found = (struct dissection){ .recognised = other.recognised,
                                      .given_up = given_up == COUNT_OF(sources) - 1,
                                      .numbered = other.numbered,
                                      .sequence = other.sequence };
        if (other.recognised && !finder->found_tics)
            finder->dissector.name = finder->members[i]->name;
    }
    return true;
}

/* Only the others give a flow up. The first looks for its prefixes in every datagram. */
static bool dissect(struct dissector *dissector, const struct ip_view *datagram,
                    struct dissection *found, struct error *error)
{
    struct protocol_finder *finder = CONTAINER_OF(dissector, struct protocol_finder, dissector);
    bool given_up = found->given_up;
    found->given_up = false;
    if (!finder->members[0]->dissect(finder->members[0], datagram, found, error))
        return false;
    found->given_up = given_up;
    if (found->tics.count > 0) {
        finder->found_tics = true;
        dissector->name = finder->members[0]->name;
    }
    return given_up || try_others(finder, datagram, found, error);
}

static void destroy(struct dissector *dissector)
{
    struct protocol_finder *finder = CONTAINER_OF(dissector, struct protocol_finder, dissector);
    for (size_t i = 0; i < COUNT_OF(sources) && finder->members[i]; i++)
        finder->members[i]->destroy(finder->members[i]);
    free(finder);
}

struct dissector *protocol_finder_open(struct error *error)
{
    struct protocol_finder *finder = allocate(1, sizeof *finder);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (!(finder->members[i] = lua_dissector_open(sources[i], NULL, error))) {
            destroy(&finder->dissector);
            return NULL;
        }
    }
    finder->dissector = *finder->members[0];
    finder->dissector.dissect = dissect;
    finder->dissector.destroy = destroy;
    return &finder->dissector;
}
