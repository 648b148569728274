#include "probes/measure/arrival_totals.h"

#include <math.h>

void packet_totals_merge(struct packet_totals *into, const struct packet_totals *from)
{
    into->sent += from->sent;
    into->delivered += from->delivered;
    into->in_flight += from->in_flight;
    into->duplicated += from->duplicated;
    into->corrupted += from->corrupted;
    into->segments += from->segments;
    into->retransmissions += from->retransmissions;
    into->payload_bytes += from->payload_bytes;
    into->with_causes += from->with_causes;
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        into->cause_ns[i] += from->cause_ns[i];
    reason_sums_merge(&into->drops, from->drops);
}

void timing_totals_merge(struct timing_totals *into, const struct timing_totals *from)
{
    into->jitter_sum_ns += from->jitter_sum_ns;
    into->jitter_samples += from->jitter_samples;
    histogram_merge(&into->delay, &from->delay);
    histogram_merge(&into->gap, &from->gap);

    for (size_t i = 0; i < PER_TIC_CLASSES; i++)
        into->pattern.tics_with[i] += from->pattern.tics_with[i];
    into->pattern.batches += from->pattern.batches;
    into->pattern.batched += from->pattern.batched;
    if (from->pattern.largest_batch > into->pattern.largest_batch)
        into->pattern.largest_batch = from->pattern.largest_batch;
}

void timing_totals_release(struct timing_totals *totals)
{
    histogram_release(&totals->delay);
    histogram_release(&totals->gap);
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

static void describe_fates(const struct packet_totals *totals, struct flow_figures *figures)
{
    double drops = 0;
    figures->drop_reasons = (uint8_t)reason_sums_count(totals->drops);
    for (size_t i = 0; i < figures->drop_reasons; i++) {
        figures->reasons[i] = totals->drops->items[i];
        drops += totals->drops->items[i].amount;
    }
    figures->sent = (double)totals->sent;
    figures->duplicated = (double)totals->duplicated;
    figures->delivered = (double)totals->delivered;
    figures->in_flight = (double)totals->in_flight;
    figures->drop_ratio = ratio(drops, drops + figures->delivered);
    figures->corrupted = (double)totals->corrupted;
    figures->retransmissions = totals->segments ? (double)totals->retransmissions : NAN;
}

void packet_totals_describe(const struct packet_totals *totals, struct arrival_rates rates,
                            struct flow_figures *figures)
{
    describe_fates(totals, figures);
    figures->packets_per_tic = ratio(rates.datagrams, rates.clock_ticks);
    figures->air_frames = totals->air_frames ? (double)totals->air_frames : NAN;
    figures->goodput_bps = ratio(8 * (double)totals->payload_bytes, rates.seconds);
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        figures->delay_causes_ms[i] = ratio(totals->cause_ns[i] / 1e6, (double)totals->with_causes);
}

void timing_totals_describe(const struct timing_totals *totals, struct arrival_rates rates,
                            struct flow_figures *figures)
{
    figures->delay_ms = histogram_distribution(&totals->delay, NS_PER_MS);
    figures->gap_ms = histogram_distribution(&totals->gap, NS_PER_MS);
    figures->jitter_ms = ratio(totals->jitter_sum_ns / 1e6, (double)totals->jitter_samples);

    const struct pattern_counts *pattern = &totals->pattern;
    uint64_t tics = 0;
    for (size_t i = 0; i < PER_TIC_CLASSES; i++)
        tics += pattern->tics_with[i];
    for (size_t i = 0; i < PER_TIC_CLASSES; i++)
        figures->arrivals_per_tic[i] = ratio((double)pattern->tics_with[i], (double)tics);
    bool measured = totals->gap.count > 0;
    figures->batch_count = measured ? (double)pattern->batches : NAN;
    figures->batch_mean = ratio((double)pattern->batched, (double)pattern->batches);
    figures->batch_max = measured ? (double)pattern->largest_batch : NAN;
    figures->batch_period_ms = rates.batch_period_ns / 1e6;
}
