/*
 * A station's packets: one FIFO, and before it a window of those being tried. The window holds one
 * frame, or an aggregate, whose receiver acknowledges each frame but passes them on only in order.
 */
#include "bench/media/wifi/state.h"

static struct packet *take_after(struct packet_queue *queue, struct packet *previous)
{
    if (!previous)
        return packet_queue_pop(queue);
    struct packet *packet = previous->next;
    previous->next = packet->next;
    if (queue->tail == packet)
        queue->tail = previous;
    queue->count--;
    queue->bytes -= packet->size;
    return packet;
}

static void start_waiting(const struct station *station, int64_t now_ns, struct packet *packet)
{
    packet->scratch[PACKET_EXPIRES_NS] = now_ns + station->wifi->options.lifetime_ns;
    packet->scratch[PACKET_RETRY_CLOCK_NS] = station->retry_clock_ns;
}

static void drop_expired(struct wifi *wifi, struct packet_queue *queue, int64_t now_ns,
                         enum cause cause)
{
    while (queue->head && queue->head->scratch[PACKET_EXPIRES_NS] < now_ns)
        wifi_discard(wifi, now_ns, packet_queue_pop(queue), cause, DROP_EXPIRED);
}

static bool is_full(const struct station *station)
{
    return queue_length(station) >= (size_t)station->wifi->options.queue;
}

void queue_add(struct station *station, int64_t now_ns, struct packet *packet)
{
    struct wifi *wifi = station->wifi;
    if (is_full(station) && !station->away)
        drop_expired(wifi, &station->queue, now_ns, CAUSE_QUEUE);
    if (is_full(station)) {
        medium_drop(wifi->medium, now_ns, packet, DROP_QUEUE);
        return;
    }
    start_waiting(station, now_ns, packet);
    packet->scratch[PACKET_PROGRESS] = 0;
    packet_queue_push(&station->queue, packet);
    medium_count_queued(wifi->medium, 1);
    channel_request(station, now_ns);
}

void queue_restore(struct station *station, int64_t now_ns, struct packet_queue *packets)
{
    for (struct packet *packet = packets->head; packet; packet = packet->next)
        start_waiting(station, now_ns, packet);
    packet_queue_prepend(&station->queue, packets);
    channel_request(station, now_ns);
}

void queue_rewind(struct station *station)
{
    for (struct packet *packet = station->window.head; packet; packet = packet->next)
        packet->scratch[PACKET_PROGRESS] &= ~(int64_t)PROGRESS_RECEIVED;
    packet_queue_prepend(&station->queue, &station->window);
}

/* Of a packet's wait for its turn, the part that frames ahead of it lost to failures is retries. */
static void enter_window(struct station *station, struct packet *packet)
{
    int64_t lost_ns = station->retry_clock_ns - packet->scratch[PACKET_RETRY_CLOCK_NS];
    packet_charge(packet, time_min(packet->charged_until_ns + lost_ns, station->free_ns),
                  CAUSE_RETRIES);
    packet_charge(packet, station->free_ns, CAUSE_QUEUE);
    packet_charge(packet, station->contender.start_ns, CAUSE_CONTENTION);
    packet_queue_push(&station->window, packet);
}

/* Leaves a packet that may go now at the head of the window. False if there is none. */
static bool choose_first(struct station *station, int64_t now_ns)
{
    struct wifi *wifi = station->wifi;
    drop_expired(wifi, &station->window, now_ns, CAUSE_RETRIES);
    if (station->window.head) {
        /* If the frame that it waited for has just expired, this one is sent again to say so. */
        station->window.head->scratch[PACKET_PROGRESS] &= ~(int64_t)PROGRESS_RECEIVED;
        if (!wifi->holding ||
            !holds_apply(station, station->receiver, station->window.head, now_ns))
            return true;
        while (station->window.head)
            holds_add(wifi, station->receiver, now_ns, packet_queue_pop(&station->window));
    }

    for (;;) {
        drop_expired(wifi, &station->queue, now_ns, CAUSE_QUEUE);
        struct packet *packet = station->queue.head;
        if (!packet)
            return false;
        struct station *receiver = next_hop(station, packet);
        if ((wifi->holding || !receiver) && holds_apply(station, receiver, packet, now_ns)) {
            holds_add(wifi, receiver, now_ns, packet_queue_pop(&station->queue));
        } else if (!receiver && wifi->options.multicast_to_unicast) {
            access_point_convert(wifi, now_ns);
        } else {
            station->receiver = receiver;
            enter_window(station, packet_queue_pop(&station->queue));
            return true;
        }
    }
}

static uint32_t frame_bytes(const struct wifi *wifi, const struct packet *packet)
{
    return packet->size - ETHERNET_HEADER_BYTES + wifi->phy.header_bytes;
}

static void attempt(struct station *station, struct packet *packet)
{
    struct wifi *wifi = station->wifi;
    packet_charge(packet, station->contender.start_ns, CAUSE_RETRIES);
    medium_count_air_frame(wifi->medium, packet);
    wifi->counts.retransmissions += (packet->scratch[PACKET_PROGRESS] & PROGRESS_ATTEMPTS) != 0;
    wifi->counts.frames += station->receiver != NULL;
    packet->scratch[PACKET_PROGRESS]++;
}

/* Adds the window's other missing frames, then the receiver's from the queue, while they fit. */
__attribute__((noinline)) static uint32_t aggregate(struct station *station, int64_t now_ns,
                                                    uint32_t first_bytes)
{
    struct wifi *wifi = station->wifi;
    const struct phy_rate *rate = &station->link->rate;
    uint32_t bytes = 0;
    bool room = aggregate_add(rate, &bytes, first_bytes);

    struct packet *packet = station->window.head->next;
    for (; room && packet && station->burst < wifi->aggregation; packet = packet->next) {
        bool missing = !(packet->scratch[PACKET_PROGRESS] & PROGRESS_RECEIVED);
        if (missing && (room = aggregate_add(rate, &bytes, frame_bytes(wifi, packet))))
            attempt(station, packet);
        station->burst += room;
    }

    struct packet *previous = NULL;
    while (room && station->burst < wifi->aggregation &&
           (packet = previous ? previous->next : station->queue.head)) {
        struct station *receiver = next_hop(station, packet);
        if (receiver && receiver != station->receiver) {
            previous = packet;
            continue;
        }
        /* Nothing overtakes a broadcast, which this receiver will hear too. */
        if (!receiver || (wifi->holding && holds_apply(station, receiver, packet, now_ns)) ||
            !aggregate_add(rate, &bytes, frame_bytes(wifi, packet)))
            break;
        enter_window(station, take_after(&station->queue, previous));
        attempt(station, packet);
        station->burst++;
    }
    return station->burst > 1 ? bytes : aggregate_start(rate, first_bytes);
}

uint32_t queue_load(struct station *station, int64_t now_ns)
{
    struct wifi *wifi = station->wifi;
    if (station->away || !choose_first(station, now_ns))
        return 0;

    uint32_t bytes = frame_bytes(wifi, station->window.head);
    attempt(station, station->window.head);
    station->burst = 1;
    station->link = station->receiver ? link_between(station, station->receiver) : NULL;
    if (station->link && station->link->rate.aggregate_bytes)
        bytes = aggregate(station, now_ns, bytes);
    if (station->role == ROLE_GATEWAY)
        holds_after_loading(wifi);
    if (!station->link)
        return bytes;

    wifi->counts.transmissions++;
    wifi->counts.rate_sum_bps += (double)station->link->rate.bps;
    return bytes;
}

static void pass_on(struct station *sender, int64_t now_ns, struct packet *packet)
{
    struct wifi *wifi = sender->wifi;
    packet_charge(packet, now_ns, CAUSE_RETRIES);
    medium_count_queued(wifi->medium, -1);
    if (sender->role == ROLE_MEMBER && has_access_point(wifi))
        access_point_receive(wifi, now_ns, packet);
    else
        medium_deliver(wifi->medium, now_ns, packet);
}

static void pass_on_early(void *context, int64_t now_ns)
{
    struct packet *packet = context;
    pass_on(packet->holder, now_ns, packet);
}

/* What is complete and in order at `at_ns` does not wait for the rest of the aggregate. */
static void pass_on_at(struct station *station, int64_t at_ns, struct packet *packet)
{
    packet_queue_pop(&station->window);
    station->passed++;
    packet->holder = station;
    packet->timer = (struct timer){ .fire = pass_on_early, .context = packet };
    timer_set(station->wifi->medium->events, &packet->timer, at_ns);
}

/* Draws whether a frame that ends then arrives. */
static bool hear_frame(struct station *station, int64_t end_ns, struct packet *packet)
{
    if (station->wifi->lossy && link_garbles(station, station->receiver))
        return false;
    packet->scratch[PACKET_PROGRESS] |= PROGRESS_RECEIVED;
    packet_charge(packet, end_ns, CAUSE_WIRE);
    return station->heard = true;
}

__attribute__((noinline)) static void hear_aggregate(struct station *station, int64_t start_ns)
{
    struct wifi *wifi = station->wifi;
    const struct phy_rate *rate = &station->link->rate;
    struct packet *packet = station->window.head, *next;
    int64_t end_ns = station->frame_end_ns, data_from_ns = start_ns + rate->fixed_us * NS_PER_US;
    uint32_t bytes = 0;
    for (uint32_t i = 0; i < station->burst; i++, packet = next) {
        next = packet->next;
        if (!(packet->scratch[PACKET_PROGRESS] & PROGRESS_RECEIVED)) {
            aggregate_add(rate, &bytes, frame_bytes(wifi, packet));
            end_ns = i + 1 < station->burst ? data_from_ns + time_to_send(8 * bytes, rate->bps)
                                            : station->frame_end_ns;
            if (!hear_frame(station, end_ns, packet))
                continue;
        }
        if (packet == station->window.head && end_ns < station->frame_end_ns)
            pass_on_at(station, end_ns, packet);
    }
}

void queue_hear(struct station *station, int64_t start_ns)
{
    station->heard = false;
    if (station->burst > 1)
        hear_aggregate(station, start_ns);
    else if (!(station->window.head->scratch[PACKET_PROGRESS] & PROGRESS_RECEIVED))
        hear_frame(station, station->frame_end_ns, station->window.head);
}

void queue_settle(struct station *station, int64_t now_ns)
{
    struct wifi *wifi = station->wifi;
    int64_t limit = wifi->options.attempts;
    /* Failures count on across a frame that expired, so they can run out before its attempts do. */
    bool given_up = station->failures >= limit;
    station->passed = 0;

    for (struct packet *packet; (packet = station->window.head); given_up = false) {
        int64_t progress = packet->scratch[PACKET_PROGRESS];
        bool received = progress & PROGRESS_RECEIVED;
        if (!received && !given_up && (progress & PROGRESS_ATTEMPTS) < limit)
            return;
        packet_queue_pop(&station->window);
        if (received)
            pass_on(station, now_ns, packet);
        else
            wifi_discard(wifi, now_ns, packet, CAUSE_RETRIES, DROP_RETRY_LIMIT);
    }
}
