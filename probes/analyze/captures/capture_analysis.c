#include "probes/analyze/captures/capture_analysis.h"

#include <inttypes.h>
#include <stdlib.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "probes/analyze/captures/echoes.h"
#include "probes/analyze/captures/tcp_flows.h"
#include "probes/measure/json.h"

enum { CLOCKS = 64, MOST_LINK_TYPES = 32, SHORTEST_UDP_PACKET = 28 };

#define LONGEST_STEP_BACK_NS NS_PER_S
#define SHORTEST_BEACON_NS (20 * NS_PER_MS)

/* One interface's. */
struct clock {
    bool started;
    int64_t origin_ns, latest_ns;
};

struct capture_analysis {
    struct capture_sink sink;
    struct analysis *analysis;
    struct capture_filter *filter;
    struct endpoints endpoints;
    struct udp_flows *flows;
    struct tcp_flows *connections;
    struct echoes echoes;
    struct radio_stats *radio; /* NULL until a radio frame comes */
    uint64_t packets, filtered_out, tcp_segments, unreadable, untimed, steps_back, clock_changes;
    uint64_t cut_headers; /* packets that a snap length cut before the end of any UDP header */
    struct clock clocks[CLOCKS], latest_clock;
    uint32_t link_types[MOST_LINK_TYPES];
    size_t link_type_count;
    int64_t end_ns;
};

/* From the first packet. Where a clock was set, or captures were joined, time simply goes on. */
static int64_t time_of(struct capture_analysis *capture, const struct captured_packet *packet)
{
    if (packet->stamp_ns == TIME_UNKNOWN) {
        capture->untimed++;
        return capture->end_ns;
    }
    struct clock *clock = &capture->clocks[packet->interface % CLOCKS];
    if (!clock->started)
        *clock = capture->latest_clock.started ? capture->latest_clock
                                               : (struct clock){ true, packet->stamp_ns, 0 };
    int64_t at_ns = packet->stamp_ns - clock->origin_ns;
    if (at_ns < clock->latest_ns - LONGEST_STEP_BACK_NS ||
        at_ns > time_min(capture->end_ns + LIMIT_DURATION_NS, LATEST_TIME_NS)) {
        capture->clock_changes++;
        at_ns = capture->end_ns;
        clock->origin_ns = packet->stamp_ns - at_ns;
    } else if (at_ns < clock->latest_ns) {
        capture->steps_back++;
    }
    clock->latest_ns = time_max(clock->latest_ns, at_ns);
    capture->latest_clock = *clock;
    capture->end_ns = time_max(capture->end_ns, at_ns);
    return time_max(0, at_ns);
}

static void note_link_type(struct capture_analysis *capture, uint32_t link_type)
{
    capture->unreadable += !link_type_name(link_type);
    for (size_t i = 0; i < capture->link_type_count; i++) {
        if (capture->link_types[i] == link_type)
            return;
    }
    if (capture->link_type_count < MOST_LINK_TYPES)
        capture->link_types[capture->link_type_count++] = link_type;
}

static void note_radio(struct capture_analysis *capture, const struct wifi_frame *frame,
                       struct captured_datagram *datagram)
{
    if (!capture->radio)
        capture->radio = radio_new();
    datagram->radio = capture->radio;
    datagram->retry = radio_take(capture->radio, datagram->at_ns, frame);
    datagram->hop = frame->hop;
    datagram->garbled = frame->bad_fcs;
    int64_t beacon_ns = frame->kind == WIFI_BEACON ? radio_beacon_ns(capture->radio) : 0;
    if (beacon_ns >= SHORTEST_BEACON_NS)
        capture->analysis->beacon_ns = beacon_ns;
}

static bool take_ip(struct capture_analysis *capture, struct bytes ip,
                    struct captured_datagram *datagram, struct error *error)
{
    const struct ip_view *view = &datagram->view;
    datagram->ip = ip.at;
    if (!ip_parse(ip.at, ip.size, &datagram->view) || !view->transport)
        return true;
    if (view->protocol == PROTOCOL_UDP)
        return udp_flows_take(capture->flows, datagram, error);
    capture->tcp_segments += view->protocol == PROTOCOL_TCP;
    if (view->protocol == PROTOCOL_TCP)
        tcp_flows_take(capture->connections, datagram);
    else if (datagram->timed && !datagram->retry && !datagram->garbled)
        echoes_take(&capture->echoes, datagram->at_ns, view);
    return true;
}

/* `ip` is what the snap length left of the packet's first IP packet, which may be nothing. */
static bool may_hide_udp(const struct captured_packet *packet, struct bytes ip)
{
    struct ip_view view;
    if (packet->size >= packet->wire_size)
        return false;
    if (ip.size == 0)
        return packet->size < SHORTEST_UDP_PACKET;
    return !ip_parse(ip.at, ip.size, &view) ||
           (view.protocol == PROTOCOL_UDP && !view.transport && !view.later_fragment);
}

static bool take(struct capture_sink *sink, const struct captured_packet *packet,
                 struct error *error)
{
    struct capture_analysis *capture = CONTAINER_OF(sink, struct capture_analysis, sink);
    struct captured_datagram datagram; /* not cleared, which is slow; take_ip fills in the rest */
    datagram.at_ns = time_of(capture, packet);
    datagram.timed = packet->stamp_ns != TIME_UNKNOWN;
    datagram.radio = NULL;
    datagram.hop = HOP_DIRECT;
    datagram.retry = datagram.garbled = false;
    struct link_frame frame;
    note_link_type(capture, packet->link_type);
    link_frame_open(&frame, packet);
    /* Whatever the filter: it would hide the beacons. */
    if (frame.radio)
        note_radio(capture, &frame.wifi, &datagram);

    bool any_wanted = false;
    struct bytes ip = link_frame_next_ip(&frame);
    capture->cut_headers += may_hide_udp(packet, ip);
    do {
        bool wanted = true;
        if (capture->filter && !capture->filter->judge(capture->filter, packet, ip, &wanted, error))
            return false;
        if (wanted && ip.size > 0 && !take_ip(capture, ip, &datagram, error))
            return fail_at(error, "packet %" PRIu64, capture->packets + capture->filtered_out + 1);
        any_wanted |= wanted;
        ip = link_frame_next_ip(&frame);
    } while (ip.size > 0);
    capture->packets += any_wanted;
    capture->filtered_out += !any_wanted;
    return true;
}

struct capture_analysis *capture_analysis_new(struct analysis *analysis,
                                              struct dissector *dissector,
                                              struct capture_filter *filter)
{
    struct capture_analysis *capture = allocate(1, sizeof *capture);
    capture->sink.take = take;
    capture->analysis = analysis;
    capture->filter = filter;
    capture->flows = udp_flows_new(analysis, dissector, &capture->endpoints);
    capture->connections =
        tcp_flows_new(analysis, &capture->endpoints, &udp_flows_totals(capture->flows)->busiest);
    capture->echoes.trips = (struct round_trips){ .analysis = analysis, .aside = true };
    return capture;
}

void capture_analysis_free(struct capture_analysis *capture)
{
    udp_flows_free(capture->flows);
    tcp_flows_free(capture->connections);
    endpoints_release(&capture->endpoints);
    echoes_release(&capture->echoes);
    radio_free(capture->radio);
    free(capture);
}

struct capture_sink *capture_analysis_sink(struct capture_analysis *capture)
{
    return &capture->sink;
}

static void warn_of_faults(const struct capture_analysis *capture)
{
    struct warnings *warnings = capture->analysis->warnings;
    if (capture->sink.cut_off)
        warnings_add(warnings,
                     "the capture is cut off in the middle of a packet; these are the results for "
                     "the %" PRIu64 " before it",
                     capture->packets + capture->filtered_out);
    if (capture->cut_headers)
        warnings_add(warnings,
                     "the snap length cuts %" PRIu64 " of the packets inside their headers, so any "
                     "UDP in them is not counted; capture again with a longer one (tcpdump -s 0)",
                     capture->cut_headers);
    if (capture->untimed)
        warnings_add(warnings,
                     "%" PRIu64 " packets have no timestamp, so their flows have no timing",
                     capture->untimed);
    if (capture->steps_back)
        warnings_add(warnings,
                     "time steps backwards at %" PRIu64 " of the packets; within a flow, that "
                     "counts as a gap of 0",
                     capture->steps_back);
    if (capture->clock_changes)
        warnings_add(warnings,
                     "the clock jumps back, or over a week ahead, at %" PRIu64 " of the packets; "
                     "those jumps are left out",
                     capture->clock_changes);
}

static void warn_of_silence(const struct capture_analysis *capture, uint64_t datagrams)
{
    struct warnings *warnings = capture->analysis->warnings;
    if (datagrams > 0 || capture->echoes.trips.sent > 0)
        return;
    if (capture->radio && radio_heard_encryption(capture->radio))
        warnings_add(warnings, "the data frames are encrypted, so no UDP shows; capture on the "
                               "player's own machine, or decrypt the file first");
    else if (capture->filtered_out)
        warnings_add(warnings, "no UDP datagram matches --filter");
    else if (!capture->cut_headers)
        warnings_add(warnings, "the capture holds no UDP datagram");
}

static json_t *link_types_json(const struct capture_analysis *capture)
{
    json_t *names = json_array();
    for (size_t i = 0; i < capture->link_type_count; i++) {
        const char *name = link_type_name(capture->link_types[i]);
        if (name)
            json_array_append_new(names, json_string(name));
        else
            warnings_add(capture->analysis->warnings,
                         "packets of link type %u are only counted: lagbench cannot read them",
                         capture->link_types[i]);
    }
    return names;
}

bool capture_analysis_finish(struct capture_analysis *capture, const char *own_dissector,
                             struct error *error)
{
    struct analysis *analysis = capture->analysis;
    json_t *result = analysis->findings.result;
    if (capture->unreadable > 0 && capture->unreadable == capture->packets + capture->filtered_out)
        return fail(error,
                    "lagbench cannot read link type %u; capture on an Ethernet, WiFi, loopback or "
                    "'any' interface",
                    capture->link_types[0]);
    warn_of_faults(capture);
    analysis_put_count(analysis, "packets", capture->packets);
    analysis_put_count(analysis, "packets_filtered_out", capture->filtered_out);
    analysis_put_count(analysis, "tcp_segments", capture->tcp_segments);
    json_object_set_new(result, "link_types", link_types_json(capture));
    json_object_set_new(result, "radio", capture->radio ? radio_json(capture->radio) : json_null());
    json_object_set_new(result, "pings", echoes_finish(&capture->echoes));
    bool has_tcp = tcp_flows_finish(capture->connections);
    udp_flows_finish(capture->flows, capture->end_ns);
    tcp_flows_label(capture->connections, result);
    const struct udp_totals *udp = udp_flows_totals(capture->flows);
    if (!has_tcp)
        warn_of_silence(capture, udp->datagrams);
    if (own_dissector && !udp->dissected)
        warnings_add(analysis->warnings, "%s found no tics in this capture", own_dissector);
    return true;
}
