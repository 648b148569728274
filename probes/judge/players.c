#include "probes/judge/players.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/judge/text_list.h"
#include "probes/measure/json.h"

static const char *media_of(const json_t *result, json_int_t peer)
{
    struct text names = { 0 };
    size_t m, p;
    json_t *medium, *member;
    json_array_foreach(json_object_get(result, "media"), m, medium)
        json_array_foreach(json_object_get(medium, "peers"), p, member)
            if (json_integer_value(member) == peer)
                text_add(&names, "%s%s", names.length ? ", " : "", json_text_at(medium, "name"));
    const char *shared = text_shared(names.data ? names.data : "");
    free(names.data);
    return shared;
}

void kept_players_read(struct kept_players *players, const json_t *result)
{
    const json_t *peers = json_object_get(result, "peers");
    size_t count = json_array_size(peers);
    if (count < 2 || peer_only_hosts(json_array_get(peers, 1)))
        return;
    players->hosted = peer_only_hosts(json_array_get(peers, 0));
    count -= players->hosted;
    players->count = count < MOST_KEPT_PLAYERS ? count : MOST_KEPT_PLAYERS;
    players->items = allocate(players->count, sizeof *players->items);
    for (size_t i = 0; i < players->count; i++) {
        const json_t *peer = json_array_get(peers, i + players->hosted);
        players->items[i].media =
            media_of(result, json_integer_value(json_object_get(peer, "peer")));
        for (enum yardstick measure = 0; measure < YARD_COUNT; measure++)
            players->items[i].values[measure] = yardstick_of_peer(measure, result, peer);
    }
}

void kept_players_release(struct kept_players *players)
{
    free(players->items);
}

size_t kept_players_misplaced(const struct kept_players *a, const struct kept_players *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (strcmp(a->items[i].media, b->items[i].media) != 0)
            return i + 1;
    return 0;
}
