#include "bench/ui/player_meter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/hash_map.h"
#include "bench/core/memory.h"
#include "probes/measure/game_figures.h"
#include "probes/measure/json.h"
#include "probes/measure/play_clock.h"
#include "probes/measure/starvation.h"
#include "probes/measure/worst_stalls.h"

enum { MOST_SPELLS = 256 }; /* in one sample */

struct direction_tally {
    int64_t arrived, lost, delay_ns, most_delay_ns;
};

struct player_tally {
    struct direction_tally in, out;
    int64_t tics;
    struct {
        double sum, count;
    } figures[LIMIT_FIGURES];
    bool active;
};

struct metered_player {
    struct player_tally tally;
    struct play_clock clock;
};

struct metered_flow {
    struct histogram delay;
    struct starvation starvation;
};

struct player_meter {
    struct probe probe;
    int64_t since_ns;
    uint32_t peer_count, last_peer;
    struct metered_player *players; /* by number */
    struct hash_map flows;
    char names[LIMIT_FIGURES][FIGURE_NAME_BYTES];
    size_t name_count;
    struct worst_stalls stalls;
    struct {
        uint32_t from, to;
        struct starved_spell spell;
    } spells[MOST_SPELLS];
    size_t spell_count;
};

static int64_t usual_delay_ns(const struct starvation *starvation)
{
    const struct metered_flow *flow = CONTAINER_OF(starvation, struct metered_flow, starvation);
    return flow->delay.count ? llround(histogram_percentile(&flow->delay, 0.5)) : TIME_UNKNOWN;
}

static void watch_flow(struct player_meter *meter, const struct packet_record *record)
{
    uint64_t key = (uint64_t)record->from << 32 | record->to;
    struct metered_flow *flow = hash_map_find(&meter->flows, key);
    if (!flow) {
        flow = allocate(1, sizeof *flow);
        flow->starvation = (struct starvation){ .usual_delay_ns = usual_delay_ns };
        hash_map_put(&meter->flows, key, flow);
    }
    starvation_add(&flow->starvation, record);
    if (record->fate == FATE_DELIVERED)
        histogram_add(&flow->delay, record->at_ns - record->sent_ns);
    /* With the longest forgotten each time, every new one is the longest. */
    if (flow->starvation.longest.length_ns && meter->spell_count < MOST_SPELLS) {
        meter->spells[meter->spell_count].from = record->from;
        meter->spells[meter->spell_count].to = record->to;
        meter->spells[meter->spell_count++].spell = flow->starvation.longest;
    }
    flow->starvation.longest.length_ns = 0;
}

static void count_packet(struct player_meter *meter, uint32_t peer, bool inward,
                         const struct packet_record *record)
{
    if (peer > meter->peer_count)
        return;
    struct player_tally *tally = &meter->players[peer].tally;
    struct direction_tally *direction = inward ? &tally->in : &tally->out;
    tally->active = true;
    meter->last_peer = peer > meter->last_peer ? peer : meter->last_peer;
    if (record->fate != FATE_DELIVERED) {
        direction->lost++;
        return;
    }
    direction->arrived++;
    direction->delay_ns += record->at_ns - record->sent_ns;
    direction->most_delay_ns = time_max(direction->most_delay_ns, record->at_ns - record->sent_ns);
}

static void on_fate(struct probe *probe, const struct packet_record *record)
{
    struct player_meter *meter = CONTAINER_OF(probe, struct player_meter, probe);
    if (record->fate == FATE_IN_FLIGHT || record->fate == DROP_EMULATOR)
        return;
    count_packet(meter, record->to, true, record);
    count_packet(meter, record->from, false, record);
    watch_flow(meter, record);
}

static void count_figure(struct player_meter *meter, struct player_tally *tally,
                         const struct game_record *record)
{
    size_t index = 0;
    while (index < meter->name_count && strcmp(meter->names[index], record->name) != 0)
        index++;
    if (index == LIMIT_FIGURES || strlen(record->name) >= FIGURE_NAME_BYTES)
        return;
    if (index == meter->name_count)
        snprintf(meter->names[meter->name_count++], FIGURE_NAME_BYTES, "%s", record->name);
    tally->figures[index].sum += record->value;
    tally->figures[index].count++;
    tally->active = true;
}

static void on_game(struct probe *probe, const struct game_record *record)
{
    struct player_meter *meter = CONTAINER_OF(probe, struct player_meter, probe);
    if (record->peer > meter->peer_count)
        return;
    struct metered_player *player = &meter->players[record->peer];
    player->tally.tics += play_clock_note(&player->clock, record).tics;
    if (record->event == GAME_FIGURE)
        count_figure(meter, &player->tally, record);
}

static void on_stall(void *context, const struct explained_stall *stall)
{
    worst_stalls_add(&((struct player_meter *)context)->stalls, stall);
}

static void free_flow(void *item)
{
    struct metered_flow *flow = item;
    histogram_release(&flow->delay);
    starvation_release(&flow->starvation);
    free(flow);
}

static void destroy(struct probe *probe)
{
    struct player_meter *meter = CONTAINER_OF(probe, struct player_meter, probe);
    hash_map_free(&meter->flows, free_flow);
    free(meter->players);
    free(meter);
}

struct player_meter *player_meter_attach(struct recorder *recorder)
{
    struct player_meter *meter = allocate(1, sizeof *meter);
    meter->probe = (struct probe){ .fate = on_fate, .game = on_game, .destroy = destroy };
    meter->peer_count = recorder_setup(recorder)->peer_count;
    meter->last_peer = 1;
    meter->players = allocate(meter->peer_count + 1, sizeof *meter->players);
    recorder_add(recorder, &meter->probe);
    recorder_watch_stalls(recorder, on_stall, meter);
    return meter;
}

uint32_t player_meter_last_peer(const struct player_meter *meter)
{
    return meter->last_peer;
}

static json_t *direction_json(const struct direction_tally *direction)
{
    return json_pack("[II oo]", (json_int_t)direction->arrived, (json_int_t)direction->lost,
                     json_figure(time_to_ms(direction->delay_ns) / (double)direction->arrived),
                     json_figure(direction->arrived ? time_to_ms(direction->most_delay_ns) : NAN));
}

static json_t *player_json(const struct player_meter *meter, const struct metered_player *player)
{
    const struct player_tally *tally = &player->tally;
    json_t *figures = json_object();
    for (size_t i = 0; i < meter->name_count; i++)
        if (tally->figures[i].count > 0)
            json_object_set_new(figures, meter->names[i],
                                json_figure(tally->figures[i].sum / tally->figures[i].count));
    return json_pack("{so so so so}", "in", direction_json(&tally->in), "out",
                     direction_json(&tally->out), "tics",
                     player->clock.started ? json_integer(tally->tics) : json_null(), "figures",
                     figures);
}

static json_t *spells_json(const struct player_meter *meter)
{
    json_t *list = json_array();
    for (size_t i = 0; i < meter->spell_count; i++) {
        const struct starved_spell *spell = &meter->spells[i].spell;
        json_array_append_new(list, json_pack("{si si sf sf ss}", "peer", (int)meter->spells[i].to,
                                              "from", (int)meter->spells[i].from, "at_s",
                                              time_to_s(spell->from_ns), "length_ms",
                                              time_to_ms(spell->length_ns), "cause",
                                              blame_summary(blame_name(spell->cause))));
    }
    return list;
}

json_t *player_meter_take(struct player_meter *meter, int64_t now_ns)
{
    json_t *peers = json_object();
    for (uint32_t peer = 1; peer <= meter->peer_count; peer++) {
        struct metered_player *player = &meter->players[peer];
        if (!player->tally.active && !player->clock.started)
            continue;
        char key[16];
        snprintf(key, sizeof key, "%u", peer);
        json_object_set_new(peers, key, player_json(meter, player));
        player->tally = (struct player_tally){ 0 };
    }
    json_t *sample = json_pack("{sf sf so so so}", "at_s", time_to_s(now_ns), "span_s",
                               time_to_s(now_ns - meter->since_ns), "peers", peers, "stalls",
                               worst_stalls_json(&meter->stalls), "starved", spells_json(meter));
    meter->stalls = (struct worst_stalls){ 0 };
    meter->spell_count = 0;
    meter->since_ns = now_ns;
    return sample;
}
