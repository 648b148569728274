#include "probes/measure/peer_traffic.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/frame.h"
#include "bench/core/memory.h"
#include "probes/measure/json.h"
#include "probes/measure/metric.h"

enum { INCIDENTAL_DIVISOR = 4 };

struct peer {
    uint64_t bytes_up, bytes_down;
    int64_t first_ns, last_ns; /* of any packet */
    int64_t left_ns;
    int64_t owed_from_ns; /* when the scenario last started it; TIME_NEVER while it is down */

    uint64_t busiest_flow; /* packets that it sent */
    int64_t first_heard_ns, first_heard_from_ns, last_heard_ns;
    double flows, dead_flows, starved_ns; /* both ways */
    double starved_ratio;                 /* of the worst flow to it */
    const struct starved_spell *cut_off;
};

struct peer_traffic {
    uint32_t count;
    struct peer peers[]; /* by number; 0 stands for any that is not listed */
};

struct peer_traffic *peer_traffic_new(uint32_t count)
{
    struct peer_traffic *traffic =
        allocate(1, sizeof *traffic + ((size_t)count + 1) * sizeof(struct peer));
    traffic->count = count;
    for (uint32_t number = 0; number <= count; number++)
        traffic->peers[number] = (struct peer){ .first_ns = TIME_NEVER,
                                                .left_ns = TIME_NEVER,
                                                .first_heard_ns = TIME_NEVER,
                                                .first_heard_from_ns = TIME_NEVER,
                                                .last_heard_ns = TIME_UNKNOWN,
                                                .starved_ratio = NAN };
    return traffic;
}

void peer_traffic_free(struct peer_traffic *traffic)
{
    free(traffic);
}

static uint32_t place_of(const struct peer_traffic *traffic, uint32_t number)
{
    return number <= traffic->count ? number : 0;
}

static uint64_t note_packet(struct peer *peer, const struct packet_record *record)
{
    peer->first_ns = time_min(peer->first_ns, record->at_ns);
    peer->last_ns = time_max(peer->last_ns, record->at_ns);
    return record->size > ETHERNET_HEADER_BYTES ? record->size - ETHERNET_HEADER_BYTES : 0;
}

void peer_traffic_sent(struct peer_traffic *traffic, const struct packet_record *record)
{
    struct peer *peer = &traffic->peers[place_of(traffic, record->from)];
    peer->bytes_up += note_packet(peer, record);
}

void peer_traffic_received(struct peer_traffic *traffic, const struct packet_record *record)
{
    struct peer *peer = &traffic->peers[place_of(traffic, record->to)];
    peer->bytes_down += note_packet(peer, record);
}

void peer_traffic_game(struct peer_traffic *traffic, const struct game_record *record)
{
    struct peer *peer = &traffic->peers[place_of(traffic, record->peer)];
    if (record->event == GAME_LEFT)
        peer->left_ns = time_min(peer->left_ns, record->at_ns);
    else if (record->event == GAME_START)
        peer->left_ns = TIME_NEVER;
    if (record->imposed && (record->event == GAME_LEFT || record->event == GAME_START))
        peer->owed_from_ns = record->event == GAME_LEFT ? TIME_NEVER : record->at_ns;
}

bool peer_traffic_is_owed(const struct peer_traffic *traffic, const struct packet_record *record)
{
    return (record->fate == FATE_DELIVERED && !record->corrupted) ||
           record->sent_ns >= traffic->peers[place_of(traffic, record->to)].owed_from_ns;
}

/* A few broadcasts beside a sender's real traffic are a search for servers, not its game. */
static bool is_incidental(const struct peer_traffic *traffic, const struct finished_flow *flow)
{
    return !flow->starvation->has_data ||
           (flow->broadcasts == flow->sent &&
            flow->sent * INCIDENTAL_DIVISOR <
                traffic->peers[place_of(traffic, flow->from)].busiest_flow);
}

static void add_flow(struct peer_traffic *traffic, const struct finished_flow *flow)
{
    const struct starvation *starvation = flow->starvation;
    struct peer *sender = &traffic->peers[place_of(traffic, flow->from)];
    struct peer *receiver = &traffic->peers[place_of(traffic, flow->to)];
    struct peer *ends[] = { sender, receiver };
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        ends[i]->flows++;
        ends[i]->dead_flows += starvation_is_cut_off(starvation);
        ends[i]->starved_ns += starvation->totals.starved_ns;
        if (starvation->has_arrival)
            ends[i]->last_heard_ns = time_max(ends[i]->last_heard_ns, starvation->last_arrival_ns);
    }
    receiver->starved_ratio =
        fmax(receiver->starved_ratio, starved_totals_ratio(&starvation->totals));
    /* A peer that was sent nothing was owed nothing. */
    sender->starved_ratio = fmax(sender->starved_ratio, starvation->totals.measured ? 0 : NAN);
    if (!starvation->has_arrival)
        return;
    receiver->first_heard_ns = time_min(receiver->first_heard_ns, starvation->first_arrival_ns);
    sender->first_heard_from_ns =
        time_min(sender->first_heard_from_ns, starvation->first_arrival_ns);
}

/* The end that lost more of its flows is the one that is cut off; if neither did, both are. */
static void note_cut(struct peer_traffic *traffic, const struct finished_flow *flow)
{
    struct peer *ends[] = { &traffic->peers[place_of(traffic, flow->from)],
                            &traffic->peers[place_of(traffic, flow->to)] };
    const struct starved_spell *spell = &flow->starvation->last;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        struct peer *peer = ends[i], *other = ends[1 - i];
        if (peer->dead_flows * other->flows >= other->dead_flows * peer->flows &&
            (!peer->cut_off || spell->from_ns < peer->cut_off->from_ns))
            peer->cut_off = spell;
    }
}

void peer_traffic_finish(struct peer_traffic *traffic, const struct finished_flow *flows,
                         size_t count)
{
    for (const struct finished_flow *flow = flows; flow < flows + count; flow++) {
        struct peer *sender = &traffic->peers[place_of(traffic, flow->from)];
        if (flow->sent > sender->busiest_flow)
            sender->busiest_flow = flow->sent;
    }
    for (const struct finished_flow *flow = flows; flow < flows + count; flow++)
        if (!is_incidental(traffic, flow))
            add_flow(traffic, flow);
    for (const struct finished_flow *flow = flows; flow < flows + count; flow++)
        if (!is_incidental(traffic, flow) && starvation_is_cut_off(flow->starvation))
            note_cut(traffic, flow);
}

/* A sender may give up at once, so a closed way counts however little was lost to it. */
static bool is_closed(const struct starvation *starvation)
{
    if (!starvation || !starvation->last.packets)
        return false;
    unsigned cause = starvation->last.cause;
    return starvation_is_cut_off(starvation) ||
           cause == blame_of_loss(&(struct packet_record){ .fate = DROP_OUTAGE }) ||
           cause == blame_of_loss(&(struct packet_record){ .fate = DROP_PARTITION });
}

int64_t peer_traffic_withheld_until(const struct peer_traffic *traffic, struct finished_flow flow,
                                    const struct starvation *reverse, int64_t end_ns)
{
    const struct starved_spell *last = &flow.starvation->last;
    int64_t until_ns =
        last->length_ns >= LEAST_STARVATION_NS ? last->from_ns + last->length_ns : TIME_UNKNOWN;
    /* A peer that only answers falls silent when the questions stop coming. */
    bool unasked = is_closed(reverse) && flow.starvation->has_arrival &&
                   llabs(flow.starvation->last_arrival_ns - reverse->last.from_ns) < CUT_OFF_NS;
    if (is_incidental(traffic, &flow) || !(is_closed(flow.starvation) || unasked))
        return until_ns;
    int64_t left_ns = time_min(traffic->peers[place_of(traffic, flow.from)].left_ns,
                               traffic->peers[place_of(traffic, flow.to)].left_ns);
    return time_max(until_ns, time_min(left_ns, end_ns));
}

/* The end whose flows starved more on average. Between equals it is the guest, or the receiver. */
static uint32_t sufferer(const struct peer_traffic *traffic, struct finished_flow flow)
{
    const struct peer *sender = &traffic->peers[place_of(traffic, flow.from)];
    const struct peer *receiver = &traffic->peers[place_of(traffic, flow.to)];
    double lead = sender->starved_ns * receiver->flows - receiver->starved_ns * sender->flows;
    return lead > 0 || (lead == 0 && flow.to == 1) ? flow.from : flow.to;
}

static double cut_off_s(const struct starved_spell *spell)
{
    /* Never 0, which is how an expectation says "none". */
    return spell ? time_to_s(time_max(spell->from_ns, 1)) : NAN;
}

void peer_traffic_describe_flow(const struct peer_traffic *traffic, struct finished_flow flow,
                                struct flow_figures *figures)
{
    const struct starvation *starvation = flow.starvation;
    const struct starved_spell *spell = &starvation->longest;
    bool counts = !is_incidental(traffic, &flow), starved = counts && spell->length_ns;
    figures->cut_off_s =
        cut_off_s(counts && starvation_is_cut_off(starvation) ? &starvation->last : NULL);
    figures->spell_peer = starved ? (double)sufferer(traffic, flow) : NAN;
    figures->spell_at_s = starved ? time_to_s(spell->from_ns) : NAN;
    figures->spell_length_ms = starved ? time_to_ms(spell->length_ns) : NAN;
    figures->spell_packets = starved ? (double)spell->packets : NAN;
    figures->spell_cause = (uint8_t)spell->cause;
}

static json_t *moment_json(int64_t ns)
{
    return ns == TIME_NEVER || ns == TIME_UNKNOWN ? json_null() : json_real(time_to_s(ns));
}

static json_t *rate_json(const struct peer *peer, uint64_t bytes)
{
    return json_figure(peer->last_ns > peer->first_ns
                           ? 8 * (double)bytes / time_to_s(peer->last_ns - peer->first_ns)
                           : NAN);
}

json_t *peer_traffic_json(const struct peer_traffic *traffic)
{
    const struct peer *first = traffic->peers + 1, *end = first + traffic->count;
    /* Where nobody gets an answer, as in a one-way stream, none is needed. */
    bool answers = false;
    for (const struct peer *peer = first; peer < end; peer++)
        answers |= time_max(peer->first_heard_ns, peer->first_heard_from_ns) != TIME_NEVER;

    json_t *list = json_array();
    for (const struct peer *peer = first; peer < end; peer++) {
        json_t *entry = json_object();
        metric_store(entry, METRIC_GOT_IN,
                     moment_json((answers ? time_max : time_min)(peer->first_heard_ns,
                                                                 peer->first_heard_from_ns)));
        metric_store(entry, METRIC_LAST_HEARD, moment_json(peer->last_heard_ns));
        metric_store(entry, METRIC_STARVED_RATIO, json_figure(peer->starved_ratio));
        metric_store(entry, METRIC_CUT_OFF, json_figure(cut_off_s(peer->cut_off)));
        json_object_set_new(entry, "cut_off_cause",
                            json_text(peer->cut_off ? blame_name(peer->cut_off->cause) : NULL));
        metric_store(entry, METRIC_UP_RATE, rate_json(peer, peer->bytes_up));
        metric_store(entry, METRIC_DOWN_RATE, rate_json(peer, peer->bytes_down));
        json_array_append_new(list, entry);
    }
    return list;
}
