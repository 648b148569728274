#include "probes/measure/rejoins.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/frame.h"
#include "bench/core/memory.h"
#include "probes/measure/json.h"
#include "probes/measure/metric.h"

/* The firsts are TIME_NEVER until they happen. */
struct restart {
    int64_t at_ns, first_tic_ns, first_heard_ns, first_heard_from_ns;
    bool killed; /* again */
};

struct peer_restarts {
    bool awaited, has_tics;
    struct restart *items;
    size_t count, capacity;
};

struct rejoins {
    struct probe probe;
    bool any_restart;
    uint32_t peer_count;
    struct peer_restarts peers[]; /* from 0 */
};

/* NULL unless the peer runs, and was restarted at or before `at_ns`. */
static struct restart *restart_at(const struct rejoins *rejoins, uint32_t number, int64_t at_ns)
{
    if (number - 1 >= rejoins->peer_count || rejoins->peers[number - 1].count == 0)
        return NULL;
    const struct peer_restarts *peer = &rejoins->peers[number - 1];
    struct restart *last = &peer->items[peer->count - 1];
    return !last->killed && last->at_ns <= at_ns ? last : NULL;
}

/* A machine answers for a program that is not there, with a reset or an ICMP error. */
static bool is_programs_data(const struct packet_record *record)
{
    struct ip_view view;
    return record->payload_size > 0 &&
           !(record->frame && frame_parse(record->frame, record->size, &view) &&
             (view.protocol == PROTOCOL_ICMP || view.protocol == PROTOCOL_ICMP6));
}

static void on_fate(struct probe *probe, const struct packet_record *record)
{
    const struct rejoins *rejoins = (struct rejoins *)probe;
    if (!rejoins->any_restart)
        return;
    struct restart *to = restart_at(rejoins, record->to, record->sent_ns);
    struct restart *from = restart_at(rejoins, record->from, record->sent_ns);
    if (record->fate != FATE_DELIVERED || !(to || from) || !is_programs_data(record))
        return;
    if (to)
        to->first_heard_ns = time_min(to->first_heard_ns, record->at_ns);
    if (from)
        from->first_heard_from_ns = time_min(from->first_heard_from_ns, record->at_ns);
}

static void note_start(struct rejoins *rejoins, struct peer_restarts *peer, int64_t at_ns)
{
    if (!peer->awaited) {
        peer->items = grow(peer->items, &peer->capacity, peer->count + 1, sizeof *peer->items);
        peer->items[peer->count++] =
            (struct restart){ at_ns, TIME_NEVER, TIME_NEVER, TIME_NEVER, false };
        rejoins->any_restart = true;
    }
    peer->awaited = false;
}

static void on_game(struct probe *probe, const struct game_record *record)
{
    struct rejoins *rejoins = (struct rejoins *)probe;
    if ((record->event != GAME_TIC && !record->imposed) || record->peer - 1 >= rejoins->peer_count)
        return;
    struct peer_restarts *peer = &rejoins->peers[record->peer - 1];
    struct restart *restart = restart_at(rejoins, record->peer, record->at_ns);
    peer->has_tics |= record->event == GAME_TIC;
    if (record->event == GAME_TIC && restart)
        restart->first_tic_ns = time_min(restart->first_tic_ns, record->at_ns);
    else if (record->event == GAME_START)
        note_start(rejoins, peer, record->at_ns);
    else if (record->event == GAME_LEFT && restart)
        restart->killed = true;
    else if (record->event == GAME_LEFT)
        peer->awaited = record->at_ns == 0;
}

/* A peer that only ever sends, or only listens, needs just that one way. */
static int64_t back_in_ns(const struct peer_restarts *peer, const struct restart *restart,
                          const json_t *entry)
{
    if (peer->has_tics)
        return restart->first_tic_ns;
    if (ENTRY_VALUE(entry, METRIC_UP_RATE) > 0 && ENTRY_VALUE(entry, METRIC_DOWN_RATE) > 0)
        return time_max(restart->first_heard_ns, restart->first_heard_from_ns);
    return time_min(restart->first_heard_ns, restart->first_heard_from_ns);
}

static void describe(const struct peer_restarts *peer, json_t *entry)
{
    double longest_ms = NAN, stranded_s = NAN;
    for (size_t i = 0; i < peer->count; i++) {
        const struct restart *restart = &peer->items[i];
        int64_t back_ns = back_in_ns(peer, restart, entry);
        if (back_ns != TIME_NEVER)
            longest_ms = fmax(longest_ms, time_to_ms(back_ns - restart->at_ns));
        else if (!restart->killed)
            stranded_s = time_to_s(restart->at_ns);
    }
    metric_store(entry, METRIC_RESTARTS, json_integer((json_int_t)peer->count));
    metric_store(entry, METRIC_REJOIN, json_figure(isnan(stranded_s) ? longest_ms : NAN));
    metric_store(entry, METRIC_STRANDED, json_figure(stranded_s));
}

static void on_finish(struct probe *probe, int64_t end_ns, struct findings *findings)
{
    (void)end_ns;
    const struct rejoins *rejoins = (struct rejoins *)probe;
    for (uint32_t i = 0; i < rejoins->peer_count; i++)
        describe(&rejoins->peers[i], json_array_get(json_object_get(findings->result, "peers"), i));
}

static void on_destroy(struct probe *probe)
{
    struct rejoins *rejoins = (struct rejoins *)probe;
    for (uint32_t i = 0; i < rejoins->peer_count; i++)
        free(rejoins->peers[i].items);
    free(rejoins);
}

struct probe *rejoins_new(const struct recorder_setup *setup)
{
    if (setup->peer_count == 0)
        return NULL;
    struct rejoins *rejoins =
        allocate(1, sizeof *rejoins + setup->peer_count * sizeof rejoins->peers[0]);
    rejoins->probe = (struct probe){
        .fate = on_fate, .game = on_game, .finish = on_finish, .destroy = on_destroy
    };
    rejoins->peer_count = setup->peer_count;
    return &rejoins->probe;
}
