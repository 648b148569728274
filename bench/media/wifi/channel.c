/* The shared channel. One timer alternates between the start of a frame and its end. */
#include "bench/media/wifi/state.h"

enum { MOST_WINDOW = 1023 }; /* CWmax */

/* A beacon needs only SIFS and a slot of idle channel, and no backoff. */
static int64_t beacon_start_ns(const struct wifi *wifi)
{
    if (!has_access_point(wifi))
        return TIME_NEVER;
    return time_max(wifi->beacon_due_ns, wifi->idle_from_ns) + wifi->phy.sifs_ns +
           wifi->phy.slot_ns;
}

static int64_t next_start_ns(const struct wifi *wifi)
{
    return time_min(contention_due_ns(&wifi->contention), beacon_start_ns(wifi));
}

/* Whether the latest frame reached this station garbled. Drawn only for those to whom it matters.
 */
static bool was_garbled(struct contender *contender)
{
    struct station *station = station_of(contender);
    struct wifi *wifi = station->wifi;
    if (station->judged_frame != wifi->frame) {
        station->judged_frame = wifi->frame;
        station->garbled = station != wifi->lone_sender && link_garbles(wifi->lone_sender, station);
    }
    return station->garbled;
}

/* It allows for an answer: a block ACK to a frame of 802.11n or later, or the slowest ACK. */
static int64_t eifs_end_ns(const struct wifi *wifi)
{
    const struct radio_link *link = wifi->lone_sender->link;
    int64_t answer_ns = link && link->rate.modulation >= MODULATION_HT ? link->rate.block_ack_ns
                                                                       : wifi->phy.eifs_extra_ns;
    return wifi->frame_end_ns + answer_ns + wifi->phy.difs_ns;
}

static bool has_frames(const struct station *station)
{
    return (station->queue.count || station->window.count || station->pending) && !station->away;
}

static bool senses_busy(const struct station *station, int64_t now_ns)
{
    const struct wifi *wifi = station->wifi;
    if (wifi->contention.seized)
        return now_ns > wifi->frame_start_ns + SENSING_NS;
    /* A frame reserves the channel against all but its receiver, which is idle until it answers. */
    if (station == wifi->answerer && now_ns < wifi->frame_end_ns + wifi->phy.sifs_ns)
        return false;
    return now_ns < wifi->idle_from_ns;
}

void channel_request(struct station *station, int64_t now_ns)
{
    struct wifi *wifi = station->wifi;
    struct contention *contention = &wifi->contention;
    struct contender *contender = &station->contender;
    if (contender->state != CONTENDER_IDLE || !has_frames(station))
        return;

    if (now_ns < station->free_ns) {
        contention_wait(contention, contender); /* on the backoff that ends its last attempt */
    } else if (wifi->unanswered && was_garbled(contender)) {
        contention_stray(contention, contender, eifs_end_ns(wifi));
        contention_request(contention, contender, now_ns, false);
    } else {
        contention_request(contention, contender, now_ns, senses_busy(station, now_ns));
    }

    if (!wifi->advancing && !contention->seized)
        timer_set(wifi->medium->events, &wifi->timer, next_start_ns(wifi));
}

/* Puts a winner's frame on the air. False if it has none left that may go. */
static bool transmit(struct station *station, int64_t now_ns)
{
    struct wifi *wifi = station->wifi;
    uint32_t bytes = station->role == ROLE_COMPETITOR ? competitor_load(station, now_ns)
                                                      : queue_load(station, now_ns);
    if (!bytes)
        return false;
    const struct phy_rate *rate = station->link ? &station->link->rate : &wifi->basic_rate;
    int64_t start_ns = time_max(station->contender.start_ns, now_ns);
    station->sent_bps = rate->bps;
    station->frame_end_ns = start_ns + phy_airtime_ns(rate, bytes);
    return true;
}

static void start_frame(struct wifi *wifi, int64_t now_ns)
{
    struct contention *contention = &wifi->contention;
    int64_t sensed_ns = now_ns + SENSING_NS, beacon_ns = beacon_start_ns(wifi), end_ns = now_ns;
    bool beacon = beacon_ns <= sensed_ns;
    if (beacon)
        end_ns =
            time_max(beacon_ns, now_ns) + phy_airtime_ns(&wifi->basic_rate, wifi->phy.beacon_bytes);

    size_t winners = contention_take(contention, sensed_ns, wifi->senders), count = 0;
    for (size_t i = 0; i < winners; i++) {
        struct contender *winner = wifi->senders[i];
        struct station *station = station_of(winner);
        if (beacon && station->role == ROLE_GATEWAY) {
            contention_wait(contention, winner); /* it has only one radio */
        } else if (transmit(station, now_ns)) {
            wifi->senders[count++] = winner;
            end_ns = time_max(end_ns, station->frame_end_ns);
        } else {
            winner->state = CONTENDER_IDLE;
        }
    }
    if (!count && !beacon)
        return;

    contention_seize(contention, sensed_ns);
    wifi->sender_count = count;
    wifi->beacon_on_air = beacon;
    wifi->lone_sender = count == 1 && !beacon ? station_of(wifi->senders[0]) : NULL;
    wifi->answerer = NULL;
    wifi->unanswered = false;
    wifi->frame++;
    wifi->frame_start_ns = now_ns;
    wifi->frame_end_ns = end_ns;
    if (wifi->lone_sender && wifi->lone_sender->receiver)
        queue_hear(wifi->lone_sender, time_max(wifi->lone_sender->contender.start_ns, now_ns));
}

static void hear_group_frame(struct medium *medium, int64_t now_ns, struct packet *copy)
{
    struct wifi *wifi = medium->state;
    struct station *listener =
        copy->to_end == END_BRIDGE ? &wifi->gateway : &wifi->members[copy->to_end];
    if (holds_is_deaf(listener, now_ns))
        medium_drop(medium, now_ns, copy, DROP_OUTAGE);
    else if (wifi->lossy && was_garbled(&listener->contender))
        medium_drop(medium, now_ns, copy, DROP_FRAME_ERROR);
    else
        medium_deliver(medium, now_ns, copy);
}

static void end_group_attempt(struct station *station, int64_t now_ns)
{
    struct wifi *wifi = station->wifi;
    struct packet *packet = packet_queue_pop(&station->window);
    station->free_ns = station->frame_end_ns;
    if (station != wifi->lone_sender) {
        wifi_discard(wifi, now_ns, packet, CAUSE_WIRE, DROP_COLLISION);
        return;
    }
    packet_charge(packet, now_ns, CAUSE_WIRE);
    medium_count_queued(wifi->medium, -1);
    medium_fan_out(wifi->medium, now_ns, packet, hear_group_frame);
}

static void end_unicast_attempt(struct station *station, int64_t now_ns, bool answered)
{
    struct wifi *wifi = station->wifi;
    struct contender *contender = &station->contender;
    int64_t lost_from_ns = station->failures ? station->free_ns : contender->start_ns;
    if (answered) {
        station->retry_clock_ns += contender->start_ns - lost_from_ns;
        station->free_ns = wifi->idle_from_ns;
        station->failures = 0;
    } else {
        station->free_ns = time_max(station->frame_end_ns + station->link->rate.timeout_ns, now_ns);
        station->retry_clock_ns += station->free_ns - lost_from_ns;
        station->failures++;
        contention_stray(&wifi->contention, contender, station->free_ns + wifi->phy.difs_ns);
    }
    if (station->link->owner->fallback)
        link_adapt(station->link, answered);

    if (station->role == ROLE_COMPETITOR)
        competitor_settle(station, now_ns);
    else
        queue_settle(station, now_ns);
    if (station->failures >= wifi->options.attempts)
        station->failures = 0;
    if (answered && wifi->holding && station->receiver) {
        holds_after_exchange(station, now_ns);
        holds_after_exchange(station->receiver, now_ns);
    }
}

/* Every attempt ends with a new backoff, which counts down even with nothing to send. */
static void end_attempt(struct station *station, int64_t now_ns, bool answered)
{
    struct wifi *wifi = station->wifi;
    struct contender *contender = &station->contender;
    if (station->link)
        end_unicast_attempt(station, now_ns, answered);
    else
        end_group_attempt(station, now_ns);

    if (!station->failures)
        contender->window = wifi->phy.least_window;
    else if (station->link && contender->window < MOST_WINDOW)
        contender->window = 2 * contender->window + 1;
    contention_draw(&wifi->contention, contender);
    if (has_frames(station))
        contention_wait(&wifi->contention, contender);
    else
        contender->state = CONTENDER_IDLE;
}

/* Decides whether a frame that met no other is answered, and how long it reserves the channel. */
static bool receive_lone_frame(struct wifi *wifi)
{
    struct station *sender = wifi->lone_sender;
    if (!sender->link)
        return false;

    const struct phy_rate *rate = &sender->link->rate;
    wifi->idle_from_ns += sender->burst > 1 ? rate->block_ack_ns : rate->ack_ns;
    bool answered = sender->role == ROLE_COMPETITOR ? competitor_deliver(sender) : sender->heard;
    if (answered) {
        wifi->answerer = sender->receiver;
    } else if (sender->receiver) {
        sender->receiver->judged_frame = wifi->frame;
        sender->receiver->garbled = true;
    }
    return answered;
}

static void end_frame(struct wifi *wifi, int64_t now_ns)
{
    wifi->idle_from_ns = now_ns;
    bool answered = wifi->lone_sender && receive_lone_frame(wifi);
    wifi->medium->busy_ns += (answered ? wifi->idle_from_ns : now_ns) - wifi->frame_start_ns;
    wifi->counts.collisions += wifi->sender_count + wifi->beacon_on_air > 1;

    contention_resume(&wifi->contention, wifi->idle_from_ns);
    wifi->unanswered = wifi->lossy && wifi->lone_sender && !answered;
    if (wifi->unanswered)
        contention_stray_some(&wifi->contention, eifs_end_ns(wifi), was_garbled);

    for (size_t i = 0; i < wifi->sender_count; i++)
        end_attempt(station_of(wifi->senders[i]), now_ns, answered);
    if (wifi->beacon_on_air) {
        while (wifi->beacon_due_ns <= wifi->frame_start_ns)
            wifi->beacon_due_ns += wifi->options.beacon_interval_ns;
        wifi->beacons++;
        holds_after_beacon(wifi, now_ns);
    }
}

/* Returns when the next step is due. */
static int64_t step(struct wifi *wifi, int64_t now_ns)
{
    wifi->advancing = true;
    if (wifi->contention.seized)
        end_frame(wifi, now_ns);
    else if (!wifi->stale)
        start_frame(wifi, now_ns);
    if (wifi->stale && !wifi->contention.seized)
        wifi_apply_settings(wifi, now_ns);
    wifi->advancing = false;
    return wifi->contention.seized ? wifi->frame_end_ns : next_start_ns(wifi);
}

void channel_advance(void *context, int64_t now_ns)
{
    struct wifi *wifi = context;
    struct event_queue *events = wifi->medium->events;
    int64_t due_ns;
    while (events_skip_to(events, due_ns = step(wifi, now_ns)))
        now_ns = events_now(events);
    timer_set(events, &wifi->timer, due_ns);
}

void channel_refresh(struct wifi *wifi, int64_t now_ns)
{
    wifi->advancing = true;
    wifi_apply_settings(wifi, now_ns);
    wifi->advancing = false;
    timer_set(wifi->medium->events, &wifi->timer, next_start_ns(wifi));
}
