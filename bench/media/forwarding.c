/*
 * A packet's way: its sender's medium, the bridge, its receiver's medium, the driver.
 * Whatever happens to it is recorded once for each receiver that it then stands for.
 */
#include <string.h>

#include "bench/core/frame.h"
#include "bench/media/network_private.h"

enum { ON_BRIDGE = LIMIT_MEDIA }; /* as a packet's `medium` */

static const struct interface *listener(const struct network *network, const struct packet *packet,
                                        uint32_t peer)
{
    const struct interface *interface = network_interface_in(network, peer, packet->subnet);
    return interface && !interface->deaf && peer != packet->from_peer ? interface : NULL;
}

/* The next peer after `peer` that a broadcast still stands for; 0 when there is no more. */
static uint32_t next_listener(const struct network *network, const struct packet *packet,
                              uint32_t peer)
{
    while (++peer <= network->last_peer) {
        const struct interface *interface = listener(network, packet, peer);
        if (!interface || (packet->wired_served && !interface->medium))
            continue;
        bool member = interface->medium && interface->medium->index == packet->medium;
        if (member ? packet->to_end == END_GROUP
                   : packet->beyond_too || packet->to_end == END_BRIDGE)
            return peer;
    }
    return 0;
}

static uint32_t next_receiver(const struct network *network, const struct packet *packet,
                              uint32_t peer)
{
    if (packet->to_peer == PEER_ALL)
        return next_listener(network, packet, peer);
    return peer ? 0 : packet->to_peer;
}

static struct packet_record describe(const struct packet *packet, int64_t now_ns, enum fate fate)
{
    return (struct packet_record){
        .id = packet->id,
        .from = packet->from_peer,
        .sent_ns = packet->sent_ns,
        .at_ns = now_ns,
        .fate = fate,
        .broadcast = packet->broadcast,
        .duplicate = packet->duplicate,
        .corrupted = packet->corrupted,
        .size = packet->size,
        .payload_size = packet->payload_size,
        .air_frames = packet->air_frames,
        .tics = packet->tics,
        .cause_ns = packet->cause_ns,
        .frame = packet->frame,
    };
}

static void record_sent(struct network *network, int64_t now_ns, const struct packet *packet)
{
    struct packet_record record = describe(packet, now_ns, FATE_IN_FLIGHT);
    bool first = !packet->duplicate;
    while (network->observer.sent && (record.to = next_receiver(network, packet, record.to))) {
        network->observer.sent(network->observer.context, &record, first);
        first = false;
    }
}

static void record_fate(struct network *network, int64_t now_ns, struct packet *packet,
                        enum fate fate)
{
    packet_charge(packet, now_ns, CAUSE_WIRE);
    struct packet_record record = describe(packet, now_ns, fate);
    while (network->observer.fate && (record.to = next_receiver(network, packet, record.to)))
        network->observer.fate(network->observer.context, &record);
}

static void drop(struct network *network, int64_t now_ns, struct packet *packet, enum fate reason)
{
    timer_cancel(network->events, &packet->timer);
    record_fate(network, now_ns, packet, reason);
    packet_free(network->pool, packet);
}

void medium_drop(struct medium *medium, int64_t now_ns, struct packet *packet, enum fate reason)
{
    drop(medium->network, now_ns, packet, reason);
}

struct packet *medium_duplicate(struct medium *medium, int64_t now_ns, const struct packet *packet)
{
    struct packet *copy = packet_copy(medium->network->pool, packet, packet->size);
    copy->duplicate = true;
    record_sent(medium->network, now_ns, copy);
    return copy;
}

static bool partitioned(const struct network *network, int64_t now_ns, const struct packet *packet)
{
    const struct node *from = network->nodes[packet->from_peer];
    const struct node *to = network->nodes[packet->to_peer];
    return now_ns < from->partitioned_until_ns && now_ns < to->partitioned_until_ns &&
           from->side != to->side;
}

/* Drops a packet whose one receiver is now known, if that receiver is cut off. */
static bool dropped_as_cut_off(struct network *network, int64_t now_ns, struct packet *packet,
                               const struct interface *to)
{
    if (now_ns >= network->disturbed_until_ns)
        return false;
    if (now_ns < to->outage_until_ns)
        drop(network, now_ns, packet, DROP_OUTAGE);
    else if (partitioned(network, now_ns, packet))
        drop(network, now_ns, packet, DROP_PARTITION);
    else
        return false;
    return true;
}

/* A broadcast's copy for one listener; NULL if it was dropped on the spot. */
static struct packet *copy_for(struct network *network, int64_t now_ns, const struct packet *packet,
                               const struct interface *to)
{
    struct packet *copy = packet_copy(network->pool, packet, packet->size);
    copy->to_peer = to->peer;
    copy->to_end = to->member;
    copy->beyond_too = false;
    return dropped_as_cut_off(network, now_ns, copy, to) ? NULL : copy;
}

struct packet *medium_take_bridge_copy(struct medium *medium, struct packet *packet)
{
    if (!packet->beyond_too)
        return NULL;
    packet->beyond_too = false;
    struct packet *copy = packet_copy(medium->network->pool, packet, packet->size);
    copy->to_end = END_BRIDGE;
    return copy;
}

void medium_fan_out(struct medium *medium, int64_t now_ns, struct packet *packet,
                    copy_callback *each)
{
    struct network *network = medium->network;
    struct packet *copy = medium_take_bridge_copy(medium, packet);
    if (copy)
        each(medium, now_ns, copy);
    for (uint32_t member = 0; member < medium->member_count; member++) {
        const struct interface *to = listener(network, packet, medium->member_peers[member]);
        if (to && to->medium == medium && (copy = copy_for(network, now_ns, packet, to)))
            each(medium, now_ns, copy);
    }
    packet_free(network->pool, packet);
}

void medium_fan_out_beyond(struct medium *medium, int64_t now_ns, struct packet *packet,
                           copy_callback *each)
{
    struct network *network = medium->network;
    for (uint32_t peer = 0; (peer = next_listener(network, packet, peer));) {
        const struct interface *to = listener(network, packet, peer);
        struct packet *copy = to->medium ? NULL : copy_for(network, now_ns, packet, to);
        if (copy) {
            copy->to_end = END_BRIDGE;
            each(medium, now_ns, copy);
        }
    }
    packet->wired_served = true;
    if (next_listener(network, packet, 0))
        each(medium, now_ns, packet);
    else
        packet_free(network->pool, packet);
}

static void arrive(struct network *network, int64_t now_ns, struct packet *packet)
{
    packet_queue_push(&network->arrived, packet);
    if (!timer_is_set(&network->arrival))
        timer_set(network->events, &network->arrival, now_ns);
}

void forward_arrivals(void *context, int64_t now_ns)
{
    struct network *network = context;
    /* Only those that are here now: answers to them wait their turn in the event queue. */
    for (size_t waiting = network->arrived.count; waiting; waiting--) {
        struct packet *packet = packet_queue_pop(&network->arrived);
        record_fate(network, now_ns, packet, FATE_DELIVERED);
        if (network->receiver)
            network->receiver(network->receiver_context, now_ns,
                              network_interface_in(network, packet->to_peer, packet->subnet),
                              packet);
        packet_free(network->pool, packet);
    }
}

static struct packet *rewrite(struct network *network, struct packet *packet,
                              const struct verdict *verdict)
{
    struct ip_view view;
    if (!frame_parse(packet->frame, packet->size, &view))
        return packet;
    size_t headers = (size_t)(view.payload - packet->frame);
    struct packet *copy = packet_copy(network->pool, packet, headers + verdict->payload_size);
    memcpy(copy->frame + headers, verdict->payload, verdict->payload_size);
    frame_repair(copy->frame, copy->size);
    copy->payload_size = (uint32_t)verdict->payload_size;
    packet_free(network->pool, packet);
    return copy;
}

static void send_delayed(void *context, int64_t now_ns)
{
    struct packet *packet = context;
    struct medium *medium = packet->holder;
    packet_charge(packet, now_ns, CAUSE_SCRIPT);
    medium->kind->send(medium, now_ns, packet);
}

static void apply_hook(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct verdict verdict = { 0 };
    medium->hook.judge(medium->hook.context, now_ns, packet, &verdict);
    if (verdict.drop) {
        medium_drop(medium, now_ns, packet, DROP_SCRIPT);
        return;
    }
    if (verdict.payload)
        packet = rewrite(medium->network, packet, &verdict);

    struct packet_queue copies = { 0 };
    packet_queue_push(&copies, packet);
    for (uint32_t i = 0; i < verdict.duplicates; i++)
        packet_queue_push(&copies, medium_duplicate(medium, now_ns, packet));
    while ((packet = packet_queue_pop(&copies))) {
        packet->holder = medium;
        packet->timer = (struct timer){ .fire = send_delayed, .context = packet };
        if (verdict.delay_ns)
            timer_set(medium->events, &packet->timer, now_ns + verdict.delay_ns);
        else
            medium->kind->send(medium, now_ns, packet);
    }
}

static void enter(struct medium *medium, int64_t now_ns, struct packet *packet, uint32_t from_end,
                  uint32_t to_end)
{
    packet->medium = medium->index;
    packet->from_end = from_end;
    packet->to_end = to_end;
    if (now_ns < medium->outage_until_ns)
        medium_drop(medium, now_ns, packet, DROP_OUTAGE);
    else if (medium->hook.judge)
        apply_hook(medium, now_ns, packet);
    else
        medium->kind->send(medium, now_ns, packet);
}

static void flood(struct network *network, int64_t now_ns, struct packet *packet)
{
    uint8_t reached[LIMIT_MEDIA];
    memset(reached, 0, network->medium_count);
    for (uint32_t peer = 0; (peer = next_listener(network, packet, peer));) {
        const struct interface *to = listener(network, packet, peer);
        if (!to->medium) {
            struct packet *copy = copy_for(network, now_ns, packet, to);
            if (copy)
                arrive(network, now_ns, copy);
        } else if (!reached[to->medium->index]) {
            reached[to->medium->index] = true;
            enter(to->medium, now_ns, packet_copy(network->pool, packet, packet->size), END_BRIDGE,
                  END_GROUP);
        }
    }
    packet_free(network->pool, packet);
}

static void cross_bridge(struct network *network, int64_t now_ns, struct packet *packet)
{
    if (packet->to_peer == PEER_ALL) {
        flood(network, now_ns, packet);
        return;
    }
    const struct interface *to = network_interface_in(network, packet->to_peer, packet->subnet);
    if (to->medium)
        enter(to->medium, now_ns, packet, END_BRIDGE, to->member);
    else
        arrive(network, now_ns, packet);
}

void medium_deliver(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    packet_charge(packet, now_ns, CAUSE_WIRE);
    if (packet->to_end == END_GROUP)
        medium_fan_out(medium, now_ns, packet, medium_deliver);
    else if (packet->to_end == END_BRIDGE)
        cross_bridge(medium->network, now_ns, packet);
    else
        arrive(medium->network, now_ns, packet);
}

static void deliver_due(void *context, int64_t now_ns)
{
    struct packet *packet = context;
    medium_deliver(packet->holder, now_ns, packet);
}

void medium_deliver_at(struct medium *medium, int64_t due_ns, struct packet *packet)
{
    packet->holder = medium;
    packet->timer.fire = deliver_due;
    packet->timer.context = packet;
    timer_set(medium->events, &packet->timer, due_ns);
}

/* Takes a new packet whose frame, subnet and tics are filled in. A NULL `to` is a broadcast. */
static void admit(struct network *network, int64_t now_ns, struct packet *packet,
                  const struct interface *from, const struct interface *to)
{
    struct medium *medium = from->medium;
    packet->id = ++network->last_id;
    packet->sent_ns = packet->charged_until_ns = now_ns;
    packet->from_peer = from->peer;
    packet->to_peer = to ? to->peer : PEER_ALL;
    packet->broadcast = !to;
    packet->medium = medium ? medium->index : ON_BRIDGE;
    packet->to_end = to && medium && to->medium == medium ? to->member : END_BRIDGE;
    if (!to && medium) {
        packet->beyond_too = next_listener(network, packet, 0) != 0;
        packet->to_end = END_GROUP;
    }

    record_sent(network, now_ns, packet);
    if (packet_pool_full(network->pool))
        drop(network, now_ns, packet, DROP_EMULATOR);
    else if (now_ns < from->outage_until_ns)
        drop(network, now_ns, packet, DROP_OUTAGE);
    else if (to && dropped_as_cut_off(network, now_ns, packet, to))
        return;
    else if (medium)
        enter(medium, now_ns, packet, from->member, packet->to_end);
    else
        cross_bridge(network, now_ns, packet);
}

bool network_send(struct network *network, int64_t now_ns, const struct interface *from,
                  const uint8_t *frame, size_t size, struct tic_span tics)
{
    struct ip_view view;
    if (size > LIMIT_FRAME_BYTES || !frame_parse(frame, size, &view) || ip_is_housekeeping(&view))
        return false;

    const struct interface *to = NULL;
    uint32_t peer, subnet;
    if (frame[0] & 1) {
        /* An interface may be in two subnets; the source address tells which one is meant. */
        if (!address_parse_ip(view.version, view.source, &peer, &subnet) ||
            !(from->subnets & 1U << subnet))
            subnet = from->subnet;
    } else if (!address_parse_mac(frame, &peer, &subnet) || peer == from->peer ||
               !(to = network_interface_in(network, peer, subnet))) {
        return false;
    }

    struct packet *packet = packet_new(network->pool, size);
    memcpy(packet->frame, frame, size);
    packet->payload_size = (uint32_t)view.payload_present;
    packet->subnet = (uint8_t)subnet;
    packet->tics = tics;
    admit(network, now_ns, packet, from, to);
    return true;
}

void network_send_datagram(struct network *network, int64_t now_ns, uint32_t from, uint32_t to,
                           uint16_t port, const uint8_t *payload, size_t size, struct tic_span tics)
{
    uint32_t subnet = to == PEER_ALL ? 0 : network_route(network, from, to);
    struct packet *packet = packet_new(network->pool, UDP4_HEADER_BYTES + size);
    frame_build_plain_udp(packet->frame, subnet, from, to, port, payload, size);
    packet->payload_size = (uint32_t)size;
    packet->subnet = (uint8_t)subnet;
    packet->tics = tics;
    admit(network, now_ns, packet, network_interface_in(network, from, subnet),
          to == PEER_ALL ? NULL : network_interface_in(network, to, subnet));
}

struct ending {
    struct network *network;
    int64_t now_ns;
};

static void record_in_flight(void *context, struct packet *packet)
{
    const struct ending *ending = context;
    record_fate(ending->network, ending->now_ns, packet, FATE_IN_FLIGHT);
}

void network_finish(struct network *network, int64_t now_ns)
{
    packet_pool_each(network->pool, record_in_flight, &(struct ending){ network, now_ns });
}
