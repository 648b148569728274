#include "probes/measure/starvation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/tcp_order.h"

enum { OWED_KEPT = 64, ICMP_UNREACHABLE = 3, ICMP_TIME_EXCEEDED = 11, ICMP6_FIRST_MESSAGE = 128 };

/* Those sent since the newest that arrived, by time of sending: the earliest, and the last. */
struct owed_packets {
    uint64_t unlisted;
    size_t capacity;
    struct owed_packet {
        int64_t sent_ns;
        unsigned blame;
        bool travelling; /* as the run ended */
    } items[];
};

/* The part of a packet's delay that is most beyond the usual. */
static unsigned main_delay(const struct packet_record *record, int64_t usual_ns)
{
    unsigned most = CAUSE_WIRE;
    int64_t most_ns = record->cause_ns[CAUSE_WIRE] - usual_ns;
    for (unsigned cause = 0; cause < CAUSE_COUNT; cause++) {
        if (cause != CAUSE_WIRE && record->cause_ns[cause] > time_max(most_ns, 0)) {
            most = cause;
            most_ns = record->cause_ns[cause];
        }
    }
    return most;
}

static void make_room(struct starvation *starvation)
{
    struct owed_packets *old = starvation->owed;
    if (old && (starvation->owed_count < old->capacity || old->capacity == OWED_KEPT))
        return;
    size_t capacity = old ? 2 * old->capacity : 2;
    starvation->owed = allocate(1, sizeof *old + capacity * sizeof *old->items);
    if (old)
        memcpy(starvation->owed, old, sizeof *old + old->capacity * sizeof *old->items);
    starvation->owed->capacity = capacity;
    free(old);
}

static void owe(struct starvation *starvation, struct owed_packet packet)
{
    make_room(starvation);
    struct owed_packet *items = starvation->owed->items;
    if (starvation->owed_count == OWED_KEPT) {
        starvation->owed->unlisted++;
        if (packet.sent_ns >= items[OWED_KEPT - 1].sent_ns)
            items[OWED_KEPT - 1] = packet;
        else if (packet.sent_ns < items[0].sent_ns)
            items[0] = packet;
        return;
    }
    size_t at = starvation->owed_count++;
    for (; at > 0 && items[at - 1].sent_ns > packet.sent_ns; at--)
        items[at] = items[at - 1];
    items[at] = packet;
}

/* What befell most of the first `count`. A chance loss may come just before an outage. */
static unsigned main_blame(const struct owed_packets *owed, size_t count)
{
    unsigned votes[BLAME_COUNT] = { 0 }, most = BLAME_UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        unsigned blame = owed->items[i].blame;
        bool on_its_way = owed->items[i].travelling && blame == CAUSE_WIRE;
        if (blame != BLAME_UNKNOWN && !on_its_way && ++votes[blame] > votes[most])
            most = blame;
    }
    return most;
}

static void add_spell(struct starvation *starvation, struct starved_spell spell)
{
    starvation->totals.starved_ns += (double)spell.length_ns;
    histogram_add(&starvation->totals.lengths, spell.length_ns);
    if (spell.length_ns > starvation->longest.length_ns)
        starvation->longest = spell;
}

static int64_t starved_from_ns(const struct starvation *starvation, int64_t due_ns)
{
    return starvation->has_arrival ? time_max(due_ns, starvation->last_arrival_ns) : due_ns;
}

/* The wait until this packet was due goes to those before it, and the rest to its own delay. */
__attribute__((noinline)) static void end_wait(struct starvation *starvation,
                                               const struct packet_record *record,
                                               int64_t first_owed_ns, size_t settled)
{
    int64_t usual_ns = starvation->usual_delay_ns(starvation);
    if (usual_ns == TIME_UNKNOWN || !starvation->has_arrival)
        usual_ns = record->cause_ns[CAUSE_WIRE];
    int64_t from_ns = starved_from_ns(starvation, first_owed_ns + usual_ns);
    int64_t length_ns = record->at_ns - from_ns;
    if (length_ns < LEAST_STARVATION_NS)
        return;
    int64_t late_ns = time_min(time_max(record->at_ns - record->sent_ns - usual_ns, 0), length_ns);
    unsigned delay = main_delay(record, usual_ns);
    unsigned loss = settled ? main_blame(starvation->owed, settled) : BLAME_UNKNOWN;
    if (loss == BLAME_UNKNOWN)
        loss = delay;
    reason_sums_add(&starvation->totals.by_cause_ns, delay, (double)late_ns);
    reason_sums_add(&starvation->totals.by_cause_ns, loss, (double)(length_ns - late_ns));
    uint64_t packets = settled + (settled ? starvation->owed->unlisted : 0) + 1;
    add_spell(starvation,
              (struct starved_spell){ from_ns, length_ns, 2 * late_ns > length_ns ? delay : loss,
                                      packets });
}

static inline void note_arrival(struct starvation *starvation, const struct packet_record *record)
{
    size_t settled = 0;
    while (settled < starvation->owed_count &&
           starvation->owed->items[settled].sent_ns <= record->sent_ns)
        settled++;
    int64_t first_owed_ns = settled ? starvation->owed->items[0].sent_ns : record->sent_ns;
    if (record->at_ns - starved_from_ns(starvation, first_owed_ns + starvation->least_delay_ns) >=
        LEAST_STARVATION_NS)
        end_wait(starvation, record, first_owed_ns, settled);
    if (settled) {
        struct owed_packet *items = starvation->owed->items;
        starvation->owed_count -= (uint32_t)settled;
        starvation->owed->unlisted = 0;
        memmove(items, items + settled, starvation->owed_count * sizeof *items);
    }
    if (!starvation->has_arrival) {
        starvation->first_arrival_ns = record->at_ns;
        starvation->least_delay_ns = TIME_NEVER;
    }
    starvation->has_arrival = true;
    starvation->least_delay_ns =
        time_min(starvation->least_delay_ns, record->at_ns - record->sent_ns);
    starvation->newest_sent_ns = time_max(starvation->newest_sent_ns, record->sent_ns);
    starvation->last_arrival_ns = record->at_ns;
}

static bool has_arrived(const struct packet_record *record)
{
    return record->fate == FATE_DELIVERED && !record->corrupted;
}

static void note_missing(struct starvation *starvation, const struct packet_record *record)
{
    bool travelling = record->fate == FATE_IN_FLIGHT;
    unsigned blame =
        travelling ? main_delay(record, starvation->least_delay_ns) : blame_of_loss(record);
    owe(starvation, (struct owed_packet){ record->sent_ns, blame, travelling });
}

static void add_segment(struct starvation *starvation, const struct packet_record *record,
                        const struct ip_view *view, const struct seen_segment *segment)
{
    if (!starvation->tcp)
        starvation->tcp = allocate(1, sizeof *starvation->tcp);
    if (!has_arrived(record)) {
        if (tcp_order_lacks(starvation->tcp, view, segment))
            note_missing(starvation, record);
        return;
    }
    struct owed_packet waiting = { record->sent_ns, BLAME_UNKNOWN, false };
    enum segment_use use = tcp_order_receive(starvation->tcp, view, segment);
    if (use == USE_BEFORE_HOLE && starvation->owed_count)
        waiting.blame = main_blame(starvation->owed, starvation->owed_count);
    if (use == USE_NOW || use == USE_BEFORE_HOLE)
        note_arrival(starvation, record);
    if (use == USE_LATER || use == USE_BEFORE_HOLE)
        owe(starvation, waiting);
    /* A segment that was only overtaken releases those that were sent after it. */
    while (use == USE_NOW && starvation->owed_count &&
           starvation->owed->items[starvation->owed_count - 1].blame == BLAME_UNKNOWN)
        starvation->owed_count--;
}

static bool is_icmp_error(const struct ip_view *view)
{
    if (!view->transport)
        return false;
    uint8_t type = view->transport[0];
    return view->protocol == PROTOCOL_ICMP
               ? type == ICMP_UNREACHABLE || type == ICMP_TIME_EXCEEDED
               : view->protocol == PROTOCOL_ICMP6 && type < ICMP6_FIRST_MESSAGE;
}

/* Spares the parsing of most packets. */
static bool is_udp_over_ipv4(const struct packet_record *record)
{
    const uint8_t *ip = record->frame + ETHERNET_HEADER_BYTES;
    return record->size >= UDP4_HEADER_BYTES && ip[0] >> 4 == 4 && ip[9] == PROTOCOL_UDP;
}

static void note_data(struct starvation *starvation, const struct packet_record *record)
{
    if (!starvation->has_data || record->sent_ns < starvation->first_sent_ns)
        starvation->first_sent_ns = record->sent_ns;
    starvation->has_data = true;
}

/* Deals with a TCP segment or an ICMP error. False for any other packet. */
__attribute__((noinline)) static bool add_unless_datagram(struct starvation *starvation,
                                                          const struct packet_record *record)
{
    struct seen_segment segment = { 0 };
    struct ip_view view;
    if (!frame_parse(record->frame, record->size, &view))
        return false;
    if (!seen_segment_parse(&view, &segment))
        return is_icmp_error(&view);
    if (segment.size || segment.syn) {
        note_data(starvation, record);
        add_segment(starvation, record, &view, &segment);
    }
    return true;
}

void starvation_add(struct starvation *starvation, const struct packet_record *record)
{
    if (!record->cause_ns || record->sent_ns == TIME_UNKNOWN)
        return;
    starvation->totals.measured = true;
    if (record->frame && !is_udp_over_ipv4(record) && add_unless_datagram(starvation, record))
        return;
    note_data(starvation, record);
    if (has_arrived(record))
        note_arrival(starvation, record);
    else if (!starvation->has_arrival || record->sent_ns > starvation->newest_sent_ns)
        note_missing(starvation, record);
}

void starvation_finish(struct starvation *starvation, int64_t end_ns)
{
    int64_t usual_ns = time_max(starvation->usual_delay_ns(starvation), 0);
    int64_t until_ns = starvation->last_arrival_ns;
    size_t count = starvation->owed_count;
    unsigned cause = count ? main_blame(starvation->owed, count) : BLAME_UNKNOWN;
    /* With no arrival to go by, packets that are merely on their way are not overdue. */
    if (count && (starvation->has_arrival || cause != BLAME_UNKNOWN)) {
        const struct owed_packet *items = starvation->owed->items;
        int64_t from_ns = starved_from_ns(starvation, items[0].sent_ns + usual_ns);
        until_ns = time_max(time_min(items[count - 1].sent_ns + usual_ns, end_ns), until_ns);
        starvation->last = (struct starved_spell){ from_ns, time_max(until_ns - from_ns, 0),
                                                   cause == BLAME_UNKNOWN ? CAUSE_WIRE : cause,
                                                   count + starvation->owed->unlisted };
    }
    if (starvation->last.length_ns >= LEAST_STARVATION_NS) {
        reason_sums_add(&starvation->totals.by_cause_ns, starvation->last.cause,
                        (double)starvation->last.length_ns);
        add_spell(starvation, starvation->last);
    }
    starvation->totals.active_ns = fmax((double)(until_ns - starvation->first_sent_ns - usual_ns),
                                        starvation->totals.starved_ns);
}

bool starvation_is_cut_off(const struct starvation *starvation)
{
    return starvation->last.length_ns > CUT_OFF_NS;
}

void starvation_release(struct starvation *starvation)
{
    free(starvation->owed);
    tcp_order_free(starvation->tcp);
    starved_totals_release(&starvation->totals);
}
