/*
 * What a result says of one flow, or of all the traffic.
 *
 * An entry of `flows` takes 8 kB as a JSON object, and 500 players have 250,000. So it may instead
 * be packed: these figures, held in a JSON string that no text can equal. metric_entry_value and
 * json_write take a packed flow for its object. Other readers call flow_unpacked.
 */
#ifndef LAGBENCH_PROBES_MEASURE_FLOW_FIGURES_H
#define LAGBENCH_PROBES_MEASURE_FLOW_FIGURES_H

#include "probes/measure/arrival_pattern.h"
#include "probes/measure/cause_names.h"
#include "probes/measure/json_sink.h"
#include "probes/measure/metric.h"
#include "probes/measure/reason_sums.h"

/* NaN is a figure that was not measured. */
struct flow_figures {
    uint8_t mark; /* of a packed flow */
    uint8_t drop_reasons, starved_causes;
    uint8_t spell_cause; /* a blame */

    double sent, duplicated, delivered, in_flight, drop_ratio, corrupted, retransmissions;
    double packets_per_tic, air_frames, goodput_bps, jitter_ms;
    struct distribution delay_ms, gap_ms, starved_ms;
    double delay_causes_ms[CAUSE_COUNT];
    double arrivals_per_tic[PER_TIC_CLASSES];
    double batch_count, batch_mean, batch_max, batch_period_ms;
    double starved_ratio;

    /* Only of a single flow. */
    double from, to;
    double last_gap_ms, send_interval_ms, dropped_while_away, cut_off_s;
    double spell_peer, spell_at_s, spell_length_ms, spell_packets; /* its longest starvation */

    /* Packets by fate for the `drop_reasons`, then shares by blame for the `starved_causes`. */
    struct reason_sum reasons[FATE_COUNT + BLAME_COUNT];
};

/* The result's `traffic`. */
json_t *traffic_json(const struct flow_figures *figures);
/* An entry of `flows`. */
json_t *flow_json(const struct flow_figures *figures);
json_t *flow_packed(struct flow_figures *figures);

bool flow_is_packed(const json_t *entry);
/* A new reference to an entry of `flows` as an object, packed or not. NULL for NULL. */
json_t *flow_unpacked(const json_t *entry);
/* Likewise for either form: packets that no peer was there to miss. It is not a metric. */
double flow_dropped_while_away(const json_t *entry);

/* These take a packed flow. */
double packed_flow_value(const json_t *entry, struct metric metric);
void packed_flow_write(const json_t *entry, struct json_sink *sink);

#endif
