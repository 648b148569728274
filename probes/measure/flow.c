#include "probes/measure/flow.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"

enum { RECENT_IDS = 256 };

struct recent_ids {
    uint64_t *ids; /* a ring, once it has grown to RECENT_IDS */
    size_t count, capacity;
};

/* Of the whole blocks so far or, before there is one, of the first arrivals. */
static int64_t usual_delay_ns(const struct starvation *starvation)
{
    const struct measured_flow *flow = CONTAINER_OF(starvation, struct measured_flow, starvation);
    const struct histogram *delays = flow->timing ? &flow->timing->totals.delay : NULL;
    struct histogram early = { 0 };
    if (!delays || !delays->count) {
        struct flow_arrival arrivals[BLOCK_ARRIVALS];
        for (size_t i = 0, count = arrival_block_read(&flow->block, arrivals); i < count; i++)
            histogram_add(&early, arrivals[i].delay_ns);
        delays = &early;
    }
    double median_ns = histogram_percentile(delays, 0.5);
    histogram_release(&early);
    return isnan(median_ns) ? TIME_UNKNOWN : llround(median_ns);
}

struct measured_flow *flow_new(const struct packet_record *record)
{
    struct measured_flow *flow = allocate(1, sizeof *flow);
    flow->from = record->from;
    flow->to = record->to;
    flow->first_ns = flow->last_fate_ns = record->at_ns;
    flow->starvation.usual_delay_ns = usual_delay_ns;
    return flow;
}

void flow_free(struct measured_flow *flow)
{
    if (!flow)
        return;
    if (flow->timing)
        flow_timing_release(flow->timing);
    if (flow->recent_ids)
        free(flow->recent_ids->ids);
    starvation_release(&flow->starvation);
    free(flow->totals.drops);
    free(flow->timing);
    free(flow->block.bytes);
    free(flow->recent_ids);
    free(flow);
}

void flow_note_sent(struct measured_flow *flow, const struct packet_record *record)
{
    if (record->duplicate) {
        flow->totals.duplicated++;
        if (!flow->recent_ids)
            flow->recent_ids = allocate(1, sizeof *flow->recent_ids);
        return;
    }
    flow->totals.sent++;
    flow->broadcasts += record->broadcast;
    if (record->segment) {
        flow->totals.segments++;
        flow->totals.retransmissions += record->resent;
    }
}

/* Whichever copy arrives first counts, since the original may be the one that is lost or late. */
static bool is_repeat(struct recent_ids *recent, const struct packet_record *record)
{
    if (!recent || !record->id)
        return record->duplicate;
    for (size_t age = 1; age <= RECENT_IDS && age <= recent->count; age++)
        if (recent->ids[(recent->count - age) % RECENT_IDS] == record->id)
            return true;
    size_t place = recent->count++ % RECENT_IDS;
    recent->ids = grow(recent->ids, &recent->capacity, place + 1, sizeof *recent->ids);
    recent->ids[place] = record->id;
    return false;
}

/* Among many flows, a histogram is out of the cache by its next value, so these go in together. */
__attribute__((noinline)) static void judge_block(struct measured_flow *flow,
                                                  const struct recorder_setup *setup)
{
    if (!flow->timing) {
        flow->timing = allocate(1, sizeof *flow->timing);
        *flow->timing = flow_timing_start(setup->tic_period_ns, setup->real_programs);
    }
    flow_timing_take(flow->timing, &flow->block);
}

static inline void note_arrival(struct measured_flow *flow, const struct packet_record *record,
                                const struct recorder_setup *setup)
{
    bool timed = record->sent_ns != TIME_UNKNOWN;
    if (timed && record->cause_ns) {
        flow->totals.with_causes++;
#pragma GCC unroll 8
        for (size_t i = 0; i < CAUSE_COUNT; i++)
            flow->totals.cause_ns[i] += (double)record->cause_ns[i];
    }
    int64_t delay_ns = timed ? record->at_ns - record->sent_ns : TIME_UNKNOWN;
    arrival_block_add(&flow->block, (struct flow_arrival){ record->at_ns, delay_ns });
    if (flow->block.count == BLOCK_ARRIVALS)
        judge_block(flow, setup);
}

void flow_note_fate(struct measured_flow *flow, const struct packet_record *record, bool owed,
                    const struct recorder_setup *setup)
{
    if (owed)
        starvation_add(&flow->starvation, record);
    else
        flow->unmissed += record->fate >= FATE_FIRST_DROP;
    flow->totals.air_frames += record->air_frames;
    flow->last_fate_ns = record->at_ns;
    if (record->fate == FATE_IN_FLIGHT) {
        flow->totals.in_flight++;
        return;
    }
    if (record->fate != FATE_DELIVERED) {
        reason_sums_add(&flow->totals.drops, record->fate, 1);
        return;
    }
    flow->totals.delivered++;
    flow->totals.corrupted += record->corrupted;
    if (record->segment || is_repeat(flow->recent_ids, record))
        return;
    flow->totals.payload_bytes += record->corrupted ? 0 : record->payload_size;
    note_arrival(flow, record, setup);
}

void flow_note_readable(struct measured_flow *flow, const struct packet_record *record,
                        const struct recorder_setup *setup)
{
    flow->totals.payload_bytes += record->payload_size;
    note_arrival(flow, record, setup);
}

int64_t flow_finish(struct measured_flow *flow, const struct recorder_setup *setup)
{
    judge_block(flow, setup);
    struct flow_timing *timing = flow->timing;
    int64_t silent_from_ns =
        timing->last_arrival_ns == TIME_UNKNOWN ? flow->first_ns : timing->last_arrival_ns;
    int64_t last_gap_ns = time_max(flow->withheld_until_ns, silent_from_ns) - silent_from_ns;
    if (last_gap_ns)
        histogram_add(&timing->totals.gap, last_gap_ns);
    pattern_finish(&timing->pattern, flow->last_fate_ns);
    timing->totals.pattern = timing->pattern.counts;
    return last_gap_ns;
}
