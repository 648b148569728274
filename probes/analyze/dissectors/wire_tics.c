#include "probes/analyze/dissectors/wire_tics.h"

#include <stdlib.h>

#include "bench/core/memory.h"

enum {
    /* No lockstep peer gets this far past a tic that it lacks: we must have missed that tic. */
    LEAD_TICS = 64,
    /* A longer leap in the numbers is a new count, not that many tics. */
    LEAP_TICS = 4096,
};

/* What a player holds of one sender's commands. */
struct tic_source {
    uint32_t peer;
    uint64_t next;  /* the first tic that is missing */
    uint64_t ahead; /* bit N: tic next + N came early */
};

struct observed_player {
    bool reports_itself;
    bool playing;
    bool measured;
    bool sends_latest; /* its tics do not wait for earlier ones */
    int64_t measured_from_ns, last_tic_ns;
    uint64_t next;      /* to run */
    uint64_t sent_next; /* after the newest that it has sent; 0 if none */
    struct sampled_tic {
        uint64_t after_tic; /* the tic plus one, so that a zeroed slot is empty */
        int64_t at_ns;
    } samples[LEAD_TICS];
    struct tic_source *sources;
    size_t source_count, source_capacity;
};

struct wire_tics {
    struct probe probe;
    struct recorder *recorder;
    struct dissector *dissector;
    struct observed_player **players; /* by peer number; NULL until it is seen */
    size_t player_capacity;
    bool recording;
    bool recognised, recorded_any;
};

static struct observed_player *player_of(struct wire_tics *wire, uint32_t peer)
{
    wire->players = grow(wire->players, &wire->player_capacity, (size_t)peer + 1,
                         sizeof(struct observed_player *));
    if (!wire->players[peer])
        wire->players[peer] = allocate(1, sizeof(struct observed_player));
    return wire->players[peer];
}

static void stop_playing(struct observed_player *player)
{
    free(player->sources);
    *player = (struct observed_player){ .reports_itself = player->reports_itself,
                                        .last_tic_ns = player->last_tic_ns };
    player->source_count = 0; /* again, since the static analyser misses it above */
    player->sources = NULL;
}

/* The player, for whom these tics may be the first of a game. */
static struct observed_player *join(struct wire_tics *wire, uint32_t peer, int64_t now_ns,
                                    struct tic_span tics)
{
    struct observed_player *player = player_of(wire, peer);
    if (tics.first == 0 && tics.count + (uint64_t)LEAD_TICS < player->next)
        stop_playing(player);
    if (!player->playing) {
        player->playing = true;
        player->next = tics.first;
        player->measured_from_ns = now_ns + wire->dissector->warm_up_ns;
    }
    return player;
}

static void record_tic(struct wire_tics *wire, uint32_t peer, int64_t now_ns, uint64_t tic)
{
    /* In a capture, one flow's clock may be a little behind another's. */
    struct observed_player *player = wire->players[peer];
    player->last_tic_ns = time_max(player->last_tic_ns, now_ns);
    player->measured = true;
    struct game_record record = {
        .event = GAME_TIC, .peer = peer, .at_ns = player->last_tic_ns, .tic = (uint32_t)tic
    };
    const struct sampled_tic *sample = &player->samples[tic % LEAD_TICS];
    wire->recording = wire->recorded_any = true;
    recorder_game(wire->recorder, &record);
    if (sample->after_tic == tic + 1 && sample->at_ns >= player->measured_from_ns) {
        record.event = GAME_COMMAND_RUN;
        record.sampled_ns = sample->at_ns;
        recorder_game(wire->recorder, &record);
    }
    wire->recording = false;
}

/* The first tic that the player cannot run yet. */
static uint64_t first_unready(const struct wire_tics *wire, const struct observed_player *player)
{
    bool lockstep = wire->dissector->lockstep;
    if (player->source_count == 0)
        return player->sent_next;

    /* It needs its own command too, which it has by the time it sends that tic to anyone. */
    uint64_t limit = !lockstep ? 0 : player->sent_next ? player->sent_next : UINT64_MAX;
    for (size_t i = 0; i < player->source_count; i++) {
        uint64_t next = player->sources[i].next;
        bool gone = next + LEAD_TICS < player->sent_next && player->source_count > 1;
        if (lockstep ? next < limit && !gone : next > limit)
            limit = next;
    }
    return limit;
}

static void run_ready_tics(struct wire_tics *wire, uint32_t peer, int64_t now_ns)
{
    struct observed_player *player = wire->players[peer];
    uint64_t limit = first_unready(wire, player);
    if (limit > player->next + LEAP_TICS)
        player->next = limit - 1;
    for (; player->next < limit; player->next++) {
        if (!player->reports_itself && now_ns >= player->measured_from_ns)
            record_tic(wire, peer, now_ns, player->next);
    }
}

static struct tic_source *source_of(struct observed_player *player, uint32_t peer,
                                    uint64_t first_tic)
{
    for (size_t i = 0; i < player->source_count; i++) {
        if (player->sources[i].peer == peer)
            return &player->sources[i];
    }
    player->sources = grow(player->sources, &player->source_capacity, player->source_count + 1,
                           sizeof *player->sources);
    player->sources[player->source_count] = (struct tic_source){ .peer = peer, .next = first_tic };
    return &player->sources[player->source_count++];
}

static void source_receive(struct tic_source *source, struct tic_span tics, bool lockstep)
{
    uint64_t end = (uint64_t)tics.first + tics.count;
    if (end <= source->next)
        return;
    if (lockstep && tics.first > source->next && end - source->next < LEAD_TICS) {
        source->ahead |= ((UINT64_C(1) << tics.count) - 1) << (tics.first - source->next);
        return;
    }
    source->ahead = end - source->next < LEAD_TICS ? source->ahead >> (end - source->next) : 0;
    for (source->next = end; source->ahead & 1; source->ahead >>= 1)
        source->next++;
}

static void on_fate(struct probe *probe, const struct packet_record *record)
{
    struct wire_tics *wire = CONTAINER_OF(probe, struct wire_tics, probe);
    if (record->tics.count == 0 || record->fate != FATE_DELIVERED || record->corrupted ||
        record->segment)
        return;
    /* What a player sent just before it left must not make the others wait for it again. */
    if (!player_of(wire, record->from)->playing)
        return;
    struct observed_player *player = join(wire, record->to, record->at_ns, record->tics);
    source_receive(source_of(player, record->from, record->tics.first), record->tics,
                   wire->dissector->lockstep && !wire->players[record->from]->sends_latest);
    run_ready_tics(wire, record->to, record->at_ns);
}

static void on_readable(struct probe *probe, const struct readable_bytes *arrival)
{
    on_fate(probe, &arrival->record);
}

static void on_game(struct probe *probe, const struct game_record *record)
{
    struct wire_tics *wire = CONTAINER_OF(probe, struct wire_tics, probe);
    if (!wire->recording && record->event == GAME_TIC)
        player_of(wire, record->peer)->reports_itself = true;
}

static void note_sent(struct wire_tics *wire, int64_t now_ns, uint32_t from,
                      const struct dissection *found)
{
    struct observed_player *player = join(wire, from, now_ns, found->tics);
    uint64_t end = (uint64_t)found->tics.first + found->tics.count;
    player->sends_latest = found->latest;
    if (end <= player->sent_next || !wire->dissector->sender_plays)
        return;
    player->sent_next = end;
    if (found->sampled)
        player->samples[(end - 1) % LEAD_TICS] = (struct sampled_tic){ end, now_ns };
    run_ready_tics(wire, from, now_ns);
}

static void record_left(struct wire_tics *wire, uint32_t peer)
{
    const struct observed_player *player = wire->players[peer];
    if (player && player->measured && !player->reports_itself)
        recorder_game(wire->recorder, &(struct game_record){ .event = GAME_LEFT,
                                                             .peer = peer,
                                                             .at_ns = player->last_tic_ns });
}

void wire_tics_end(struct wire_tics *wire)
{
    for (uint32_t peer = 0; peer < wire->player_capacity; peer++)
        record_left(wire, peer);
}

static void note_left(struct wire_tics *wire, uint32_t leaver)
{
    if (!player_of(wire, leaver)->playing)
        return;
    record_left(wire, leaver);
    stop_playing(wire->players[leaver]);
    for (uint32_t peer = 0; peer < wire->player_capacity; peer++) {
        struct observed_player *player = wire->players[peer];
        for (size_t i = 0; player && i < player->source_count; i++) {
            if (player->sources[i].peer != leaver)
                continue;
            player->sources[i] = player->sources[--player->source_count];
            /* With nobody left to hear from, the wire shows no more of its game either. */
            if (player->source_count == 0)
                note_left(wire, peer);
        }
    }
}

static bool read_packet(struct wire_tics *wire, int64_t now_ns, uint32_t from,
                        const struct ip_view *packet, bool at_sender, struct dissection *found,
                        struct error *error)
{
    bool is_stream = packet->protocol == PROTOCOL_TCP && wire->dissector->reads_streams;
    if ((packet->protocol != PROTOCOL_UDP && !is_stream) || !packet->transport)
        return true;
    if (!wire->dissector->dissect(wire->dissector, packet, found, error))
        return false;
    found->sampled &= at_sender;
    wire->recognised |= found->recognised;
    if (found->left)
        note_left(wire, from);
    else if (found->tics.count > 0)
        note_sent(wire, now_ns, from, found);
    return true;
}

bool wire_tics_read_frame(struct wire_tics *wire, int64_t now_ns, uint32_t from,
                          const uint8_t *frame, size_t size, struct tic_span *tics,
                          struct error *error)
{
    struct ip_view packet;
    struct dissection found = { 0 };
    bool read = !frame_parse(frame, size, &packet) ||
                read_packet(wire, now_ns, from, &packet, true, &found, error);
    *tics = found.tics;
    return read;
}

bool wire_tics_read_captured(struct wire_tics *wire, int64_t now_ns, uint32_t from,
                             const struct ip_view *packet, struct dissection *found,
                             struct error *error)
{
    return read_packet(wire, now_ns, from, packet, false, found, error);
}

const char *wire_tics_protocol(const struct wire_tics *wire)
{
    return wire->recognised ? wire->dissector->name : NULL;
}

bool wire_tics_were_seen(const struct wire_tics *wire)
{
    return wire->recorded_any;
}

static void destroy(struct probe *probe)
{
    struct wire_tics *wire = CONTAINER_OF(probe, struct wire_tics, probe);
    for (size_t peer = 0; peer < wire->player_capacity; peer++) {
        if (wire->players[peer])
            free(wire->players[peer]->sources);
        free(wire->players[peer]);
    }
    free(wire->players);
    wire->dissector->destroy(wire->dissector);
    free(wire);
}

struct wire_tics *wire_tics_attach(struct recorder *recorder, struct dissector *dissector)
{
    struct wire_tics *wire = allocate(1, sizeof *wire);
    wire->probe = (struct probe){
        .fate = on_fate, .readable = on_readable, .game = on_game, .destroy = destroy
    };
    wire->recorder = recorder;
    wire->dissector = dissector;
    recorder_add(recorder, &wire->probe);
    return wire;
}
