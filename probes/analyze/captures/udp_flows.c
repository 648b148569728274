#include "probes/analyze/captures/udp_flows.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/flow_key.h"
#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "probes/analyze/captures/copies.h"
#include "probes/analyze/captures/stream.h"
#include "probes/analyze/dissectors/wire_tics.h"
#include "probes/measure/json.h"

enum {
    /* Once half the room is taken, a flow must show that it is no mere look-up to get a place. */
    DATAGRAMS_TO_EARN_A_PLACE = 16,
    BLOCKS_IN_MEMORY = 8,
    SMALLEST_BLOCK = 256,
    FIRST_GROUP_BYTE = 224, /* of a multicast or broadcast address, in either version */
};

/* The datagrams that carry a higher tic than any before, after the dissector's warm-up. */
struct tic_progress {
    bool seen, measuring;
    int64_t measured_from_ns, first_ns, last_ns;
    uint64_t first_tic, last_tic;
};

struct flow {
    uint32_t from, to;
    uint64_t datagrams, arrivals, counted, missing; /* `counted` by the numbers that show loss */
    bool hides_loss, untimed, outgoing;
    bool given_up; /* by the dissector */
    int64_t last_ns;
    uint32_t unclaimed_air_frames; /* of retries and other hops, for the next arrival's record */
    struct stream stream;
    struct copies copies;
    struct tic_progress tics;
    json_t *entry;
};

struct udp_flows {
    struct analysis *analysis;
    const struct dissector *dissector;
    struct wire_tics *wire;
    struct hash_map counted; /* every flow: 1, plus its datagrams towards earning a place */
    struct hash_map by_ends; /* those that have a place */
    struct endpoints *endpoints;
    struct flow *flows[LIMIT_CAPTURE_FLOWS];
    size_t count;
    struct udp_totals totals;
    uint64_t left_out;
    bool uncounted;
    size_t stream_capacity;      /* of all flows together */
    struct packet_record record; /* reused, since clearing one for each datagram is slow */
};

struct udp_flows *udp_flows_new(struct analysis *analysis, struct dissector *dissector,
                                struct endpoints *endpoints)
{
    struct udp_flows *flows = allocate(1, sizeof *flows);
    analysis_start_recording(analysis, dissector->rate_hz);
    flows->analysis = analysis;
    flows->dissector = dissector;
    flows->endpoints = endpoints;
    flows->record.sent_ns = TIME_UNKNOWN;
    flows->wire = wire_tics_attach(analysis->recorder, dissector);
    return flows;
}

void udp_flows_free(struct udp_flows *flows)
{
    for (size_t i = 0; i < flows->count; i++) {
        stream_release(&flows->flows[i]->stream);
        json_decref(flows->flows[i]->entry);
        free(flows->flows[i]);
    }
    hash_map_free(&flows->counted, NULL);
    hash_map_free(&flows->by_ends, NULL);
    free(flows);
}

const struct udp_totals *udp_flows_totals(const struct udp_flows *flows)
{
    return &flows->totals;
}

static bool is_private(int version, const uint8_t *address)
{
    if (version == 6)
        return (address[0] & 0xfe) == 0xfc;
    return address[0] == 10 || (address[0] == 172 && address[1] >> 4 == 1) ||
           (address[0] == 192 && address[1] == 168) || (address[0] == 100 && address[1] >> 6 == 1);
}

/* Counts a flow that has no place yet. True if this datagram earns it one. */
static bool earns_place(struct udp_flows *flows, uint64_t key, bool garbled)
{
    uint64_t tally = hash_map_number(&flows->counted, key);
    if (!tally && flows->counted.count == LIMIT_COUNTED_FLOWS) {
        flows->uncounted = true;
        return false;
    }
    tally = (tally ? tally : 1) + !garbled;
    hash_map_put_number(&flows->counted, key, tally);
    return !garbled && flows->count < LIMIT_CAPTURE_FLOWS &&
           (flows->count < LIMIT_CAPTURE_FLOWS / 2 || tally > DATAGRAMS_TO_EARN_A_PLACE);
}

/* NULL if the flow gets no statistics. */
static struct flow *flow_of(struct udp_flows *flows, const struct captured_datagram *datagram)
{
    const struct ip_view *view = &datagram->view;
    uint64_t key = flow_key(view);
    struct flow *flow = hash_map_find(&flows->by_ends, key);
    if (!flow && earns_place(flows, key, datagram->garbled)) {
        flow = flows->flows[flows->count++] = allocate(1, sizeof *flow);
        endpoints_of(flows->endpoints, view, &flow->from, &flow->to);
        flow->outgoing = is_private(view->version, view->source) &&
                         !is_private(view->version, view->target) &&
                         view->target[0] < FIRST_GROUP_BYTE;
        hash_map_put(&flows->by_ends, key, flow);
    }
    flows->left_out += !flow && !datagram->garbled;
    return datagram->garbled ? NULL : flow;
}

/* NaN if no tics were seen. */
static double tics_per_second(const struct tic_progress *tics)
{
    return (double)(tics->last_tic - tics->first_tic) / time_to_s(tics->last_ns - tics->first_ns);
}

static void diagnose(struct udp_flows *flows, struct flow *flow)
{
    struct timeline timeline;
    if (flow->untimed || !stream_take(&flow->stream, &timeline))
        return;
    snprintf(timeline.name, sizeof timeline.name, "%s > %s", flows->endpoints->names[flow->from],
             flows->endpoints->names[flow->to]);
    timeline.outgoing = flow->outgoing;
    /* A game that a long round trip slows down sends in fits and starts of its own. */
    if (tics_per_second(&flow->tics) < 0.9 * flows->dissector->rate_hz)
        timeline.steady = false;
    /* Where tics show, the game's stalls say which odd waits mattered. */
    timeline.judged_by_tics = flow->tics.seen;
    flow->hides_loss |= !timeline.shows_loss;
    flow->counted += timeline.count;
    for (size_t i = 0; i < timeline.count; i++)
        flow->missing += sample_lost(&timeline.samples[i]);
    analysis_take_timeline(flows->analysis, &timeline);
    free(timeline.samples);
}

static void add_to_stream(struct udp_flows *flows, struct flow *flow, const struct ip_view *view,
                          const struct dissection *found, uint32_t content)
{
    struct stream *stream = &flow->stream;
    size_t block = flows->analysis->options.block_samples;
    if (stream->count == stream->capacity && stream->count >= SMALLEST_BLOCK &&
        (stream->count >= block || flows->stream_capacity >= BLOCKS_IN_MEMORY * block))
        diagnose(flows, flow);
    flows->stream_capacity -= stream->capacity;
    if (found->numbered)
        stream_add_numbered(stream, flow->last_ns, found->sequence, (uint16_t)content);
    else if (!stream->numbered)
        stream_add(stream, flow->last_ns, view->payload, view->payload_present, (uint16_t)content);
    flows->stream_capacity += stream->capacity;
}

static void note_tics(struct tic_progress *progress, int64_t at_ns, struct tic_span tics,
                      int64_t warm_up_ns)
{
    uint64_t newest = (uint64_t)tics.first + tics.count - 1;
    if (!progress->seen)
        progress->measured_from_ns = at_ns + warm_up_ns;
    else if (newest <= progress->last_tic)
        return;
    if (!progress->measuring) {
        progress->first_ns = at_ns;
        progress->first_tic = newest;
    }
    progress->seen = true;
    progress->measuring = at_ns >= progress->measured_from_ns;
    progress->last_ns = at_ns;
    progress->last_tic = newest;
}

static bool take_arrival(struct udp_flows *flows, struct flow *flow, const struct ip_view *view,
                         struct reception reception, struct error *error)
{
    /* A fragment or a snap length shortens the packet, but not what its UDP header says. */
    size_t declared = read_be16(view->transport + 4);
    uint32_t payload_size = (uint32_t)(declared >= 8 ? declared - 8 : view->payload_size);
    struct packet_record *record = &flows->record;
    record->from = flow->from;
    record->to = flow->to;
    record->at_ns = flow->last_ns;
    record->duplicate = reception.kind == RECEPTION_DUPLICATE;
    record->size = payload_size + (view->version == 4 ? UDP4_HEADER_BYTES : UDP6_HEADER_BYTES);
    record->payload_size = payload_size;
    record->air_frames = flow->unclaimed_air_frames;
    record->tics = (struct tic_span){ 0 };
    flow->unclaimed_air_frames = 0;
    if (!record->duplicate && !flow->untimed) {
        struct dissection found = { .given_up = flow->given_up };
        if (!wire_tics_read_captured(flows->wire, record->at_ns, flow->from, view, &found, error))
            return false;
        flow->given_up = found.given_up;
        record->tics = found.tics;
        if (record->tics.count > 0)
            note_tics(&flow->tics, record->at_ns, record->tics, flows->dissector->warm_up_ns);
        flows->totals.dissected |= record->tics.count > 0;
        flow->arrivals++;
        add_to_stream(flows, flow, view, &found, reception.content);
    }
    analysis_record(flows->analysis, record);
    return true;
}

bool udp_flows_take(struct udp_flows *flows, const struct captured_datagram *datagram,
                    struct error *error)
{
    flows->totals.datagrams++;
    struct flow *flow = flow_of(flows, datagram);
    if (!flow)
        return true;
    if (++flow->datagrams > flows->totals.busiest)
        flows->totals.busiest = flow->datagrams;
    flow->untimed |= !datagram->timed;
    if (datagram->radio) {
        flow->unclaimed_air_frames++;
        recorder_aired(flows->analysis->recorder, datagram->at_ns);
    }
    if (datagram->retry)
        return true;

    flow->last_ns = time_max(flow->last_ns, datagram->at_ns);
    struct reception reception =
        copies_judge(&flow->copies, flow->last_ns, datagram->ip, &datagram->view, datagram->hop);
    if (reception.relay_ns != TIME_UNKNOWN)
        radio_note_relay(datagram->radio, reception.relay_ns);
    return reception.kind == RECEPTION_OTHER_HOP ||
           take_arrival(flows, flow, &datagram->view, reception, error);
}

/* No record claimed the retries and hops after a flow's last arrival. */
static void add_air_frames(json_t *object, uint32_t count)
{
    json_t *frames = json_object_get(object, "air_frames");
    json_integer_set(frames, json_integer_value(frames) + count);
}

static void forget_timing(json_t *object)
{
    static const char *const figures[] = { "goodput_bps", "packets_per_tic", "arrivals_per_tic" };
    static const char *const groups[] = { "gap_ms", "batch" };
    const char *key;
    json_t *value;
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_object_set_new(object, figures[i], json_null());
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        json_object_foreach(json_object_get(object, groups[i]), key, value)
            json_object_set_new(json_object_get(object, groups[i]), key, json_null());
}

static void complete_entry(const struct udp_flows *flows, const struct flow *flow, json_t *traffic)
{
    analysis_name_flow(flow->entry, flows->endpoints->names[flow->from],
                       flows->endpoints->names[flow->to]);
    /* Numbers on only some of the datagrams give the rate of loss, but not the count. */
    bool shows_loss =
        !flow->hides_loss && flow->counted > 0 &&
        (flow->missing == 0 || 100 * (flow->counted - flow->missing) >= 85 * flow->arrivals);
    json_object_set_new(flow->entry, "missing",
                        shows_loss ? json_integer((json_int_t)flow->missing) : json_null());
    json_object_set_new(flow->entry, "tics_per_second", json_figure(tics_per_second(&flow->tics)));
    add_air_frames(flow->entry, flow->unclaimed_air_frames);
    if (flow->untimed) {
        forget_timing(flow->entry);
        forget_timing(traffic);
    }
}

static uint64_t ends_of(const struct flow *flow)
{
    return (uint64_t)flow->from << 32 | flow->to;
}

static int by_ends(const void *a, const void *b)
{
    uint64_t first = ends_of(*(struct flow *const *)a), second = ends_of(*(struct flow *const *)b);
    return (first > second) - (first < second);
}

static int busiest_first(const void *a, const void *b)
{
    uint64_t first = (*(struct flow *const *)a)->datagrams;
    uint64_t second = (*(struct flow *const *)b)->datagrams;
    return first == second ? by_ends(a, b) : (first < second) - (first > second);
}

/* The recorder lists flows by their ends' numbers, and knows no addresses. */
static void relabel(struct udp_flows *flows, json_t *result)
{
    size_t index;
    json_t *entry, *entries = json_object_get(result, "flows"), *others = json_array();
    qsort(flows->flows, flows->count, sizeof(struct flow *), by_ends);
    json_array_foreach(entries, index, entry) {
        struct flow wanted = { .from = (uint32_t)json_figure_at(entry, "from"),
                               .to = (uint32_t)json_figure_at(entry, "to") };
        struct flow **found = bsearch(&(struct flow *){ &wanted }, flows->flows, flows->count,
                                      sizeof(struct flow *), by_ends);
        if (!found) {
            json_array_append(others, entry);
            continue;
        }
        (*found)->entry = json_incref(entry);
        complete_entry(flows, *found, json_object_get(result, "traffic"));
    }
    json_array_clear(entries);
    json_array_extend(entries, others);
    json_decref(others);
    qsort(flows->flows, flows->count, sizeof(struct flow *), busiest_first);
    for (size_t i = 0; i < flows->count; i++)
        json_array_append(entries, flows->flows[i]->entry);
    json_array_foreach(json_object_get(result, "peers"), index, entry)
        json_object_set_new(
            entry, "address",
            json_string(flows->endpoints->names[(size_t)json_figure_at(entry, "peer")]));
}

void udp_flows_finish(struct udp_flows *flows, int64_t end_ns)
{
    struct analysis *analysis = flows->analysis;
    for (size_t i = 0; i < flows->count; i++)
        diagnose(flows, flows->flows[i]);
    if (flows->left_out)
        warnings_add(analysis->warnings,
                     "too many flows: at most %d get statistics, the last %d only from their %dth "
                     "datagram on, so %" PRIu64 " datagrams are only counted; choose the game's "
                     "with --filter",
                     LIMIT_CAPTURE_FLOWS, LIMIT_CAPTURE_FLOWS / 2, DATAGRAMS_TO_EARN_A_PLACE,
                     flows->left_out);
    if (flows->uncounted)
        warnings_add(analysis->warnings, "udp_flows stopped at its limit of %d; there are more",
                     LIMIT_COUNTED_FLOWS);
    analysis_put_count(analysis, "udp_datagrams", flows->totals.datagrams);
    analysis_put_count(analysis, "udp_flows", flows->counted.count);
    json_object_set_new(analysis->findings.result, "dissector",
                        json_text(wire_tics_protocol(flows->wire)));
    if (wire_tics_were_seen(flows->wire) && flows->dissector->rate_hz <= 0 &&
        analysis->options.tic_rate_hz <= 0)
        warnings_add(analysis->warnings,
                     "stalls are judged against %g tics a second, which is only a guess; give the "
                     "game's rate with --rate N",
                     json_figure_at(analysis->findings.result, "tic_rate"));
    wire_tics_end(flows->wire);
    analysis_finish_recording(analysis, end_ns, false);
    relabel(flows, analysis->findings.result);
}
