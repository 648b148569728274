#include "probes/measure/stall_causes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"

#include "probes/measure/absences.h"
#include "probes/measure/json.h"
#include "probes/measure/metric.h"
#include "probes/measure/play_clock.h"
#include "probes/measure/stall.h"
#include "probes/measure/stall_inference.h"
#include "probes/measure/stall_media.h"
#include "probes/measure/stall_packets.h"
#include "probes/measure/stall_tracing.h"
#include "probes/measure/worst_stalls.h"

#define SMALLEST_SHARE 1e-6 /* less is rounding in the clocks */

struct stall_time {
    double by_cause_ns[BLAME_COUNT];
    struct play_clock clock;
    struct explained_stall trailing; /* after its last tic; the result says if it was a stall */
};

struct stall_causes {
    struct probe probe;
    int64_t start_ns, warm_up_ns;
    bool has_causes; /* a capture's packets do not */
    struct game_history history;
    struct stall_time *times; /* by peer */
    size_t time_capacity;
    struct worst_stalls worst;
    struct stall_packets *packets; /* NULL without plots */
    struct stall_media media;
    struct absences absences;
    stall_watcher *watcher; /* may be NULL */
    void *watcher_context;
};

static void make_room(struct stall_causes *causes, uint32_t peer)
{
    struct game_history *history = &causes->history;
    if (peer < history->peer_capacity)
        return;
    history->peers =
        grow(history->peers, &history->peer_capacity, peer + 1, sizeof *history->peers);
    causes->times =
        grow(causes->times, &causes->time_capacity, history->peer_capacity, sizeof *causes->times);
}

static void on_sent(struct probe *probe, const struct packet_record *record, bool first)
{
    if (first)
        history_add_send(&((struct stall_causes *)probe)->history, record);
}

static void on_readable(struct probe *probe, const struct readable_bytes *arrival)
{
    history_add_readable(&((struct stall_causes *)probe)->history, arrival);
}

static void on_fate(struct probe *probe, const struct packet_record *record)
{
    struct stall_causes *causes = (struct stall_causes *)probe;
    if (causes->packets)
        stall_packets_note(causes->packets, record,
                           record->to < causes->history.peer_capacity
                               ? causes->history.peers[record->to].last_tic_ns
                               : 0);
    if (!record->cause_ns)
        return;
    causes->has_causes = true;
    make_room(causes, record->from);
    history_add_fate(&causes->history, record);
    if (causes->media.names)
        stall_media_note(&causes->media, record);
}

/* Shares the time out among media, and names the one behind the main cause. NULL if none is. */
static const char *blame_media(struct stall_media *media, const struct explained_stall *stall,
                               double lost_ns)
{
    uint32_t receiver = stall->blame.to ? stall->blame.to : stall->peer;
    for (unsigned cause = 0; cause < BLAME_COUNT; cause++)
        stall_media_add(media, stall->peer, stall_media_culprit(media, receiver, cause),
                        lost_ns * stall->blame.shares[cause]);
    uint32_t medium = stall_media_culprit(media, receiver, stall->blame.cause);
    return medium ? media->names[medium - 1] : NULL;
}

static void add_stall(struct stall_causes *causes, const struct explained_stall *stall)
{
    double lost_ns =
        (double)time_min(stall->length_ns, stall->from_ns + stall->length_ns - causes->start_ns);
    if (lost_ns <= 0)
        return;
    struct explained_stall placed = *stall;
    absences_reconsider(&causes->absences, stall->peer, stall->from_ns, stall->length_ns,
                        &placed.blame);
    for (unsigned cause = 0; cause < BLAME_COUNT; cause++)
        causes->times[stall->peer].by_cause_ns[cause] += lost_ns * placed.blame.shares[cause];
    if (causes->media.names)
        placed.medium = blame_media(&causes->media, &placed, lost_ns);
    if (causes->watcher)
        causes->watcher(causes->watcher_context, &placed);
    if (stall->from_ns + stall->length_ns <= causes->warm_up_ns)
        return;
    worst_stalls_add(&causes->worst, &placed);
    if (causes->packets)
        stall_packets_keep(causes->packets, &causes->worst, &placed);
}

static bool is_stalled(const struct game_history *history, uint32_t peer, int64_t now_ns)
{
    return stall_length_ns(now_ns - history->peers[peer].last_tic_ns, history->period_ns) > 0;
}

static struct explained_stall explain(struct stall_causes *causes, uint32_t number, uint32_t tic,
                                      int64_t now_ns)
{
    struct peer_history *peer = &causes->history.peers[number];
    const struct delivery *awaited = blame_find_awaited(&causes->history, number, tic);
    struct stall stall = { .from_ns = peer->last_tic_ns, .to_ns = now_ns };
    if (awaited)
        stall.awaited = *awaited;
    int64_t due_ns = stall.from_ns + causes->history.period_ns;
    struct blame blame = blame_stall(&causes->history, number, &stall);
    peer->stalls[peer->stall_count++ % RECENT_STALLS] = stall;
    return (struct explained_stall){ number, tic, stall.awaited.from, due_ns, now_ns - due_ns,
                                     blame,  NULL };
}

/* The peer's own missing packet or, failing that, the one that has been missing longest. */
static const struct lost_packet *find_missing(const struct game_history *history, uint32_t *peer)
{
    const struct lost_packet *oldest = deliveries_missing(history->deliveries, *peer);
    if (oldest)
        return oldest;
    for (uint32_t other = 1; other < history->peer_capacity; other++) {
        const struct lost_packet *lost = deliveries_missing(history->deliveries, other);
        if (lost && (!oldest || lost->sent_ns < oldest->sent_ns)) {
            oldest = lost;
            *peer = other;
        }
    }
    return oldest;
}

/* A stall that the end of the run cut short: its packet is lost, in flight, or not yet sent. */
static struct explained_stall explain_unfinished(struct stall_causes *causes, uint32_t number,
                                                 int64_t end_ns)
{
    const struct game_history *history = &causes->history;
    const struct peer_history *peer = &history->peers[number];
    if (!peer->playing || peer->left || !is_stalled(history, number, end_ns))
        return (struct explained_stall){ 0 };
    int64_t due_ns = peer->last_tic_ns + history->period_ns;
    uint32_t tic = peer->started ? peer->last_tic + 1 : 0;
    const struct delivery *next = deliveries_for_tic(history->deliveries, number, tic);
    uint32_t to = number;
    const struct lost_packet *lost = find_missing(history, &to);
    if (next && next->at_ns + history->period_ns >= end_ns && !(lost && to == number))
        return explain(causes, number, tic, end_ns);
    struct explained_stall stall = { .peer = number,
                                     .tic = tic,
                                     .from_ns = due_ns,
                                     .length_ns = end_ns - due_ns,
                                     .blame = { .cause = BLAME_UNKNOWN } };
    if (lost) {
        stall.awaited_from = to == number ? lost->from : 0;
        stall.blame = (struct blame){ .cause = lost->blame, .from = lost->from, .to = to };
    } else if (history->has_segments) {
        /* The tic may never have left its sender, whose TCP was waiting for an answer. */
        const struct incident *last = incidents_worst(&history->incidents, due_ns, end_ns);
        if (last && last->blame >= BLAME_FIRST_DROP)
            stall.blame =
                (struct blame){ .cause = last->blame, .from = last->from, .to = last->to };
    }
    stall.blame.shares[stall.blame.cause] = 1;
    if (!history->has_clocks && peer->started) {
        /* A peer that never goes on is not merely slow. */
        struct blame inferred = infer_blame(&history->evidence, number, peer->last_tic_ns, end_ns);
        if (inferred.cause < BLAME_SLOW_PEER &&
            (!lost || inferred.shares[BLAME_UNKNOWN] < SMALLEST_SHARE))
            stall.blame = inferred;
    }
    return stall;
}

static void note_tick(struct game_history *history, const struct game_record *record)
{
    struct peer_history *peer = &history->peers[record->peer];
    int64_t period_ns = history->period_ns;
    int64_t drift_ns = peer->last_tick_ns ? record->at_ns - peer->last_tick_ns - period_ns : 0;
    if (llabs(drift_ns) > period_ns / 1000)
        history->last_drift_ns = record->at_ns;
    if (drift_ns + record->busy_ns > period_ns / 4) {
        bool still = record->busy_ns > 0 && peer->last_late_tick_ns == peer->last_tick_ns;
        peer->tick_late_by_ns =
            time_max(drift_ns + record->busy_ns, still ? peer->tick_late_by_ns : 0);
        peer->last_late_tick_ns = record->at_ns;
    }
    peer->last_tick_ns = record->at_ns;
    history->has_clocks = true;
    if (record->playing && !peer->playing) {
        peer->playing = true;
        peer->last_tic_ns = record->at_ns;
    }
}

static void note_tic(struct stall_causes *causes, const struct game_record *record, bool due)
{
    struct peer_history *peer = &causes->history.peers[record->peer];
    if (!peer->started)
        peer->first_tic_ns = record->at_ns;
    if (due && is_stalled(&causes->history, record->peer, record->at_ns)) {
        struct explained_stall stall = explain(causes, record->peer, record->tic, record->at_ns);
        add_stall(causes, &stall);
    }
    causes->history.has_tics = peer->started = peer->playing = true;
    peer->last_tic = record->tic;
    peer->last_tic_ns = record->at_ns;
    deliveries_note_tic(causes->history.deliveries, record->peer, record->tic, record->at_ns);
}

static void on_game(struct probe *probe, const struct game_record *record)
{
    struct stall_causes *causes = (struct stall_causes *)probe;
    struct game_history *history = &causes->history;
    make_room(causes, record->peer);
    absences_note(&causes->absences, record);
    struct stall_time *time = &causes->times[record->peer];
    struct play_span span = play_clock_note(&time->clock, record);
    if (record->event == GAME_TICK) {
        note_tick(history, record);
    } else if (record->event == GAME_TIC && (span.tics || span.kind == SPAN_DUE)) {
        note_tic(causes, record, span.kind == SPAN_DUE);
    } else if (record->event == GAME_RESUME && span.to_ns) {
        history->peers[record->peer].last_tic_ns = record->at_ns;
    } else if (span.kind != SPAN_FREE) {
        time->trailing = explain_unfinished(causes, record->peer, record->at_ns);
        if (span.kind == SPAN_DUE)
            add_stall(causes, &time->trailing);
    }
    history->peers[record->peer].left = time->clock.left;
}

/* What else the peer's figures count as stalled: its last wait, and its time cut off. */
static void add_last_stalls(struct stall_causes *causes, const json_t *peer, int64_t end_ns)
{
    uint32_t number = (uint32_t)ENTRY_VALUE(peer, METRIC_PEER);
    struct stall_time *time = &causes->times[number];
    if (!time->clock.started || time->clock.phase == PLAY_RUNNING)
        time->trailing = explain_unfinished(causes, number, end_ns);
    if (ENTRY_VALUE(peer, METRIC_FINAL_STALL) != 0)
        add_stall(causes, &time->trailing);

    double stalled_ns = 1e6 * ENTRY_VALUE(peer, METRIC_STALL_COUNT) *
                        ENTRY_VALUE(peer, METRIC_STALL_LENGTH, STAT_MEAN);
    double rest_ns = stalled_ns;
    unsigned blame = BLAME_UNKNOWN;
    for (unsigned cause = 0; cause < BLAME_COUNT; cause++) {
        rest_ns -= time->by_cause_ns[cause];
        if (strcmp(blame_name(cause), json_text_at(peer, "cut_off_cause")) == 0)
            blame = cause;
    }
    if (rest_ns > (double)causes->history.period_ns)
        time->by_cause_ns[blame] += rest_ns;
}

static json_t *shares_json(const struct stall_time *time)
{
    double total_ns = 0;
    for (unsigned cause = 0; cause < BLAME_COUNT; cause++)
        total_ns += time->by_cause_ns[cause];
    json_t *shares = json_object();
    for (unsigned cause = 0; cause < BLAME_COUNT; cause++) {
        if (time->by_cause_ns[cause] <= SMALLEST_SHARE * total_ns)
            continue;
        double before = json_number_value(json_object_get(shares, blame_name(cause)));
        json_object_set_new(shares, blame_name(cause),
                            json_real(fmin(before + time->by_cause_ns[cause] / total_ns, 1)));
    }
    return shares;
}

static bool was_measured(const struct stall_causes *causes, const json_t *figures)
{
    return causes->has_causes && !isnan(ENTRY_VALUE(figures, METRIC_STALL_RATIO));
}

static void finish(struct probe *probe, int64_t end_ns, struct findings *findings)
{
    struct stall_causes *causes = (struct stall_causes *)probe;
    const struct game_history *history = &causes->history;
    struct stall_time all = { 0 };
    size_t index;
    json_t *peer, *game = json_object_get(findings->result, "game");
    json_array_foreach(json_object_get(findings->result, "peers"), index, peer) {
        uint32_t number = (uint32_t)ENTRY_VALUE(peer, METRIC_PEER);
        if (!was_measured(causes, peer) || number >= history->peer_capacity) {
            metric_store(peer, METRIC_STALL_CAUSES, json_null());
            metric_store(peer, METRIC_STALL_MEDIA, json_null());
            continue;
        }
        add_last_stalls(causes, peer, end_ns);
        metric_store(peer, METRIC_STALL_CAUSES, shares_json(&causes->times[number]));
        metric_store(peer, METRIC_STALL_MEDIA, stall_media_json(&causes->media, number));
        for (unsigned cause = 0; cause < BLAME_COUNT; cause++)
            all.by_cause_ns[cause] += causes->times[number].by_cause_ns[cause];
    }
    bool measured = was_measured(causes, game);
    metric_store(game, METRIC_STALL_CAUSES, measured ? shares_json(&all) : json_null());
    metric_store(game, METRIC_STALL_MEDIA,
                 measured ? stall_media_json(&causes->media, 0) : json_null());
    json_object_set_new(game, "worst_stalls",
                        measured ? worst_stalls_json(&causes->worst) : json_null());
    if (causes->packets)
        json_object_set_new(findings->series, "stalls",
                            stall_packets_json(causes->packets, &causes->worst));
}

static void destroy(struct probe *probe)
{
    struct stall_causes *causes = (struct stall_causes *)probe;
    history_release(&causes->history);
    stall_media_release(&causes->media);
    free(causes->absences.latest);
    stall_packets_free(causes->packets);
    free(causes->times);
    free(causes);
}

struct probe *stall_causes_new(const struct recorder_setup *setup)
{
    struct stall_causes *causes = allocate(1, sizeof *causes);
    causes->probe = (struct probe){ .finish = finish, .destroy = destroy };
    if (setup->tic_period_ns > 0 && !setup->open_loop) {
        causes->probe.sent = on_sent;
        causes->probe.fate = on_fate;
        causes->probe.readable = on_readable;
        causes->probe.game = on_game;
    }
    if (setup->tic_period_ns > 0 && setup->plots)
        causes->packets = stall_packets_new(setup->peer_count);
    causes->start_ns = setup->start_ns;
    causes->warm_up_ns = setup->warm_up_ns;
    causes->media.names = setup->medium_names;
    causes->history.period_ns = causes->history.evidence.period_ns = setup->tic_period_ns;
    causes->history.deliveries = deliveries_new();
    return &causes->probe;
}

void stall_causes_watch(struct probe *probe, stall_watcher *watcher, void *context)
{
    struct stall_causes *causes = (struct stall_causes *)probe;
    causes->watcher = watcher;
    causes->watcher_context = context;
}

void stall_causes_note_lateness(struct probe *probe, const struct packet_record *record,
                                int64_t late_ns)
{
    evidence_add_lateness(&((struct stall_causes *)probe)->history.evidence, record, late_ns);
}
