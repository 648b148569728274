#include "probes/measure/arrival_stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/hash_map.h"
#include "bench/core/memory.h"
#include "probes/measure/flow.h"
#include "probes/measure/peer_traffic.h"

struct arrival_stats {
    struct probe probe;
    struct recorder_setup setup;
    struct measured_flow **flows;
    size_t flow_count, flow_capacity;
    struct hash_map by_key;
    uint64_t datagrams, air_frames; /* a broadcast counts once here, but in every flow */
    uint64_t *ticks;                /* of each peer's clock */
    size_t tick_capacity;
    bool has_tics;
    struct peer_traffic *peers;
};

static uint64_t key_of(uint32_t from, uint32_t to)
{
    return (uint64_t)from << 32 | to;
}

__attribute__((noinline)) static struct measured_flow *add_flow(struct arrival_stats *stats,
                                                                const struct packet_record *record)
{
    struct measured_flow *flow = flow_new(record);
    hash_map_put(&stats->by_key, key_of(record->from, record->to), flow);
    stats->flows = grow((void *)stats->flows, &stats->flow_capacity, stats->flow_count + 1,
                        sizeof(struct measured_flow *));
    return stats->flows[stats->flow_count++] = flow;
}

static inline struct measured_flow *flow_of(struct arrival_stats *stats,
                                            const struct packet_record *record)
{
    struct measured_flow *flow = hash_map_find(&stats->by_key, key_of(record->from, record->to));
    return flow ? flow : add_flow(stats, record);
}

void arrival_stats_sent(struct probe *probe, const struct packet_record *record, bool first)
{
    struct arrival_stats *stats = (struct arrival_stats *)probe;
    stats->datagrams += first;
    if (first)
        peer_traffic_sent(stats->peers, record);
    flow_note_sent(flow_of(stats, record), record);
}

void arrival_stats_fate(struct probe *probe, const struct packet_record *record)
{
    struct arrival_stats *stats = (struct arrival_stats *)probe;
    if (record->fate == FATE_DELIVERED)
        peer_traffic_received(stats->peers, record);
    flow_note_fate(flow_of(stats, record), record, peer_traffic_is_owed(stats->peers, record),
                   &stats->setup);
}

static void note_readable(struct probe *probe, const struct readable_bytes *arrival)
{
    struct arrival_stats *stats = (struct arrival_stats *)probe;
    flow_note_readable(flow_of(stats, &arrival->record), &arrival->record, &stats->setup);
}

void arrival_stats_aired(struct probe *probe)
{
    ((struct arrival_stats *)probe)->air_frames++;
}

static void note_game(struct probe *probe, const struct game_record *record)
{
    struct arrival_stats *stats = (struct arrival_stats *)probe;
    stats->has_tics |= record->event == GAME_TIC;
    peer_traffic_game(stats->peers, record);
    if (record->event != GAME_TICK)
        return;
    if (record->peer >= stats->tick_capacity)
        stats->ticks =
            grow(stats->ticks, &stats->tick_capacity, record->peer + 1U, sizeof *stats->ticks);
    stats->ticks[record->peer]++;
}

static bool knows_tic_rate(const struct arrival_stats *stats)
{
    return stats->setup.tic_period_ns && (stats->has_tics || !stats->setup.rate_assumed);
}

/* The mean over the peers that report their clock; failing that, what fits in `active_ns`. */
static double clock_ticks(const struct arrival_stats *stats, int64_t active_ns)
{
    uint64_t ticks = 0, clocks = 0;
    for (size_t peer = 0; peer < stats->tick_capacity; peer++) {
        ticks += stats->ticks[peer];
        clocks += stats->ticks[peer] > 0;
    }
    if (clocks)
        return (double)ticks / (double)clocks;
    int64_t period_ns = stats->setup.tic_period_ns;
    return knows_tic_rate(stats) ? fmax(1, (double)active_ns / (double)period_ns) : NAN;
}

static int by_key(const void *a, const void *b)
{
    const struct measured_flow *one = *(struct measured_flow *const *)a,
                               *other = *(struct measured_flow *const *)b;
    uint64_t first = key_of(one->from, one->to), second = key_of(other->from, other->to);
    return (first > second) - (first < second);
}

static int by_value(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Sorts the flows, and returns their span. */
static int64_t gather_flows(struct arrival_stats *stats)
{
    if (stats->flow_count == 0)
        return 0;
    int64_t first_ns = TIME_NEVER, last_ns = TIME_UNKNOWN;
    for (size_t i = 0; i < stats->flow_count; i++) {
        first_ns = time_min(first_ns, stats->flows[i]->first_ns);
        last_ns = time_max(last_ns, stats->flows[i]->last_fate_ns);
    }
    qsort(stats->flows, stats->flow_count, sizeof(struct measured_flow *), by_key);
    return last_ns - first_ns;
}

/* Returns what the flows mean to their peers, in their order. Free it. */
static struct finished_flow *finish_starvation(struct arrival_stats *stats, int64_t end_ns)
{
    struct finished_flow *finished = allocate(stats->flow_count, sizeof *finished);
    for (size_t i = 0; i < stats->flow_count; i++) {
        struct measured_flow *flow = stats->flows[i];
        starvation_finish(&flow->starvation, end_ns);
        finished[i] = (struct finished_flow){ flow->from, flow->to, flow->totals.sent,
                                              flow->broadcasts, &flow->starvation };
    }
    peer_traffic_finish(stats->peers, finished, stats->flow_count);
    for (size_t i = 0; i < stats->flow_count; i++) {
        struct measured_flow *flow = stats->flows[i];
        const struct measured_flow *reverse =
            hash_map_find(&stats->by_key, key_of(flow->to, flow->from));
        flow->withheld_until_ns = peer_traffic_withheld_until(
            stats->peers, finished[i], reverse ? &reverse->starvation : NULL, end_ns);
    }
    return finished;
}

/* The sums over the flows. */
struct traffic {
    struct packet_totals packets;
    struct timing_totals timing;
    struct starved_totals starved;
    double *periods_ns; /* of those whose batches recur */
    size_t periodic;
};

/* Adds it to the traffic, and returns its entry of `flows`. */
static json_t *finish_flow(const struct arrival_stats *stats, struct measured_flow *flow,
                           struct finished_flow finished, struct arrival_rates rates,
                           struct traffic *all)
{
    int64_t last_gap_ns = flow_finish(flow, &stats->setup);
    struct timing_totals *timing = &flow->timing->totals;
    if (!knows_tic_rate(stats))
        memset(timing->pattern.tics_with, 0, sizeof timing->pattern.tics_with);
    rates.datagrams = (double)flow->totals.sent;
    if (stats->setup.real_programs)
        rates.seconds = time_to_s(flow->last_fate_ns - flow->first_ns);
    rates.batch_period_ns = pattern_period_ns(&flow->timing->pattern);
    if (!isnan(rates.batch_period_ns))
        all->periods_ns[all->periodic++] = rates.batch_period_ns;
    packet_totals_merge(&all->packets, &flow->totals);
    timing_totals_merge(&all->timing, timing);
    starved_totals_merge(&all->starved, &flow->starvation.totals);

    struct flow_figures figures = {
        .from = flow->from,
        .to = flow->to,
        .last_gap_ms = flow->starvation.totals.measured ? time_to_ms(last_gap_ns) : NAN,
        .send_interval_ms = histogram_percentile(&flow->timing->send_intervals, 0.5) / 1e6,
        .dropped_while_away = (double)flow->unmissed,
    };
    packet_totals_describe(&flow->totals, rates, &figures);
    timing_totals_describe(timing, rates, &figures);
    starved_totals_describe(&flow->starvation.totals, &figures);
    peer_traffic_describe_flow(stats->peers, finished, &figures);
    /* At once, so that its entry takes its place in memory. */
    flow_free(flow);
    return stats->setup.packs_flows ? flow_packed(&figures) : flow_json(&figures);
}

/* Releases `all`. */
static json_t *finish_traffic(const struct arrival_stats *stats, struct traffic *all,
                              struct arrival_rates rates)
{
    qsort(all->periods_ns, all->periodic, sizeof *all->periods_ns, by_value);
    rates.batch_period_ns = all->periodic ? all->periods_ns[(all->periodic - 1) / 2] : NAN;
    rates.datagrams = (double)stats->datagrams;
    all->packets.air_frames = stats->air_frames;
    struct flow_figures figures = { 0 };
    packet_totals_describe(&all->packets, rates, &figures);
    timing_totals_describe(&all->timing, rates, &figures);
    starved_totals_describe(&all->starved, &figures);
    free(all->packets.drops);
    timing_totals_release(&all->timing);
    starved_totals_release(&all->starved);
    free(all->periods_ns);
    return traffic_json(&figures);
}

static void finish(struct probe *probe, int64_t end_ns, struct findings *findings)
{
    struct arrival_stats *stats = (struct arrival_stats *)probe;
    int64_t active_ns = gather_flows(stats);
    int64_t span_ns = stats->setup.real_programs ? active_ns : end_ns - stats->setup.start_ns;
    struct arrival_rates rates = { .clock_ticks = clock_ticks(stats, span_ns),
                                   .seconds = time_to_s(span_ns) };

    struct finished_flow *finished = finish_starvation(stats, end_ns);
    json_t *peers = peer_traffic_json(stats->peers), *flows = json_array();
    struct traffic all = { .periods_ns = allocate(stats->flow_count, sizeof *all.periods_ns) };
    for (size_t i = 0; i < stats->flow_count; i++) {
        json_array_append_new(flows, finish_flow(stats, stats->flows[i], finished[i], rates, &all));
        stats->flows[i] = NULL;
    }
    free(finished);
    json_object_set_new(findings->result, "traffic", finish_traffic(stats, &all, rates));
    json_object_set_new(findings->result, "flows", flows);
    json_object_set_new(findings->result, "peers", peers);
}

static void destroy(struct probe *probe)
{
    struct arrival_stats *stats = (struct arrival_stats *)probe;
    for (size_t i = 0; i < stats->flow_count; i++)
        flow_free(stats->flows[i]);
    free(stats->flows);
    hash_map_free(&stats->by_key, NULL);
    peer_traffic_free(stats->peers);
    free(stats->ticks);
    free(stats);
}

struct probe *arrival_stats_new(const struct recorder_setup *setup)
{
    struct arrival_stats *stats = allocate(1, sizeof *stats);
    stats->probe = (struct probe){
        .readable = note_readable, .game = note_game, .finish = finish, .destroy = destroy
    };
    stats->setup = *setup;
    stats->peers = peer_traffic_new(setup->peer_count);
    return &stats->probe;
}
