#include "probes/measure/evidence.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/stall.h"

enum { LEAST_HARM_DIVISOR = 16 }; /* of a period; a shorter wait hardly ever misses a frame */

struct flow_evidence {
    int64_t least_wire_ns; /* TIME_NEVER before the first delivery */
    bool losing;           /* nothing sent since `last_lost_ns` has arrived */
    unsigned loss;
    int64_t first_lost_ns, last_lost_ns; /* when they were sent */
};

static struct peer_evidence *add_peer(struct evidence *evidence, uint32_t peer)
{
    evidence->peers =
        (struct peer_evidence **)grow((void *)evidence->peers, &evidence->peer_capacity, peer + 1,
                                      sizeof(struct peer_evidence *));
    if (!evidence->peers[peer]) {
        evidence->peers[peer] = allocate(1, sizeof(struct peer_evidence));
        evidence->peers[peer]->lost_ns = evidence->peers[peer]->present.lost_ns = -1;
    }
    return evidence->peers[peer];
}

const struct peer_evidence *evidence_of(const struct evidence *evidence, uint32_t peer)
{
    return peer < evidence->peer_capacity ? evidence->peers[peer] : NULL;
}

/* The kernel acknowledges TCP even for a program that is frozen. */
static bool is_bare(const struct packet_record *record)
{
    return record->size > 0 && record->payload_size == 0;
}

void evidence_add_send(struct evidence *evidence, const struct packet_record *record)
{
    if (record->duplicate || record->resent || is_bare(record) || record->sent_ns == TIME_UNKNOWN)
        return;
    struct peer_evidence *peer = add_peer(evidence, record->from);
    int64_t now_ns = record->sent_ns;
    if (peer->has_sent && stall_length_ns(now_ns - peer->present.from_ns, evidence->period_ns)) {
        peer->last = peer->present;
        peer->last.to_ns = now_ns;
    }
    peer->has_sent = true;
    peer->present =
        (struct silence){ .from_ns = now_ns, .heard_ns = now_ns, .lost_ns = peer->lost_ns };
}

/* The two that are closest in time become one, as great as the first and as late as the second. */
static void merge_closest(struct recent_harms *harms)
{
    struct harm *items = harms->items, *first = items;
    for (struct harm *next = items + 1; next + 1 < items + harms->count; next++)
        if (next[1].at_ns - next->at_ns < first[1].at_ns - first->at_ns)
            first = next;
    first->at_ns = first[1].at_ns;
    harms->count--;
    memmove(first + 1, first + 2, (size_t)(items + harms->count - first - 1) * sizeof *first);
}

static void keep(struct recent_harms *harms, struct harm harm)
{
    while (harms->count > 0 && harms->items[harms->count - 1].length_ns <= harm.length_ns)
        harms->count--;
    if (harms->count == HARMS_KEPT)
        merge_closest(harms);
    harms->items[harms->count++] = harm;
}

const struct harm *harms_worst_since(const struct recent_harms *harms, int64_t since_ns)
{
    for (size_t i = 0; i < harms->count; i++)
        if (harms->items[i].at_ns >= since_ns)
            return &harms->items[i];
    return NULL;
}

static void add_harm(struct evidence *evidence, const struct packet_record *record, unsigned blame,
                     int64_t length_ns, bool lost)
{
    struct harm harm = { record->at_ns, length_ns, record->from, record->to, lost };
    keep(&add_peer(evidence, record->from)->sent[blame], harm);
    keep(&add_peer(evidence, record->to)->received[blame], harm);
}

static void note_loss(struct evidence *evidence, uint32_t number, int64_t sent_ns)
{
    struct peer_evidence *peer = add_peer(evidence, number);
    peer->lost_ns = time_max(peer->lost_ns, sent_ns);
    if (sent_ns <= peer->present.from_ns + evidence->period_ns)
        peer->present.lost_ns = peer->lost_ns;
}

/* Another reason starts a new run, so that an outage does not pass for the loss just before it. */
static void add_loss(struct evidence *evidence, struct flow_evidence *flow,
                     const struct packet_record *record, unsigned blame)
{
    if (!flow->losing || flow->loss != blame)
        flow->first_lost_ns = record->sent_ns;
    flow->losing = true;
    flow->loss = blame;
    flow->last_lost_ns = record->sent_ns;
    add_harm(evidence, record, blame, time_max(record->at_ns - flow->first_lost_ns, 0), true);
    note_loss(evidence, record->from, record->sent_ns);
    note_loss(evidence, record->to, record->sent_ns);
}

static void note_arrival(struct peer_evidence *peer, const struct packet_record *record)
{
    struct silence *silence = &peer->present;
    silence->longest_gap_ns = time_max(silence->longest_gap_ns, record->at_ns - silence->heard_ns);
    silence->heard_ns = time_max(silence->heard_ns, record->at_ns);
    peer->last_sender = record->from;
}

void evidence_add_fate(struct evidence *evidence, const struct packet_record *record,
                       const struct traced_fate *traced)
{
    struct flow_evidence *flow = hash_map_find(&evidence->flows, flow_key_of(record));
    if (!flow) {
        flow = allocate(1, sizeof *flow);
        flow->least_wire_ns = TIME_NEVER;
        hash_map_put(&evidence->flows, flow_key_of(record), flow);
    }
    if (traced->lost) {
        add_loss(evidence, flow, record, traced->loss);
        return;
    }
    if (record->fate == FATE_DELIVERED)
        flow->least_wire_ns = time_min(flow->least_wire_ns, record->cause_ns[CAUSE_WIRE]);
    if (flow->losing && record->sent_ns >= flow->last_lost_ns) {
        flow->losing = false;
        /* A sender that had nothing more to say for long was not kept waiting all that time. */
        int64_t run_ns = time_min(record->sent_ns - flow->first_lost_ns,
                                  2 * (flow->last_lost_ns - flow->first_lost_ns) + NS_PER_S);
        add_harm(evidence, record, flow->loss, run_ns, true);
    }
    for (unsigned cause = 0; cause < CAUSE_COUNT; cause++) {
        int64_t harm_ns = traced->cause_ns[cause] - (cause == CAUSE_WIRE ? flow->least_wire_ns : 0);
        if (harm_ns > evidence->period_ns / LEAST_HARM_DIVISOR)
            add_harm(evidence, record, cause, harm_ns, false);
    }
    if (record->fate == FATE_DELIVERED && !is_bare(record)) {
        struct peer_evidence *receiver = add_peer(evidence, record->to);
        if (!record->segment)
            note_arrival(receiver, record);
        memcpy(receiver->usual_ns, traced->cause_ns, sizeof receiver->usual_ns);
    }
}

void evidence_add_readable(struct evidence *evidence, const struct readable_bytes *arrival)
{
    if (arrival->resend_ns > 0)
        add_harm(evidence, &arrival->record, arrival->loss, arrival->resend_ns, true);
    note_arrival(add_peer(evidence, arrival->record.to), &arrival->record);
}

void evidence_add_lateness(struct evidence *evidence, const struct packet_record *record,
                           int64_t late_ns)
{
    if (late_ns > evidence->period_ns / LEAST_HARM_DIVISOR)
        add_harm(evidence, record, BLAME_TIME_STEP, late_ns, false);
}

void evidence_release(struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->peer_capacity; i++)
        free(evidence->peers[i]);
    free((void *)evidence->peers);
    hash_map_free(&evidence->flows, free);
}
