#include "probes/window.h"

#include <stdlib.h>

#include "bench/core/memory.h"

struct window {
    struct probe probe;
    struct recorder *recorder;
    int64_t from_ns, to_ns;
    json_t *result;
    bool opened;
    struct game_record *last_tics; /* by peer, before the window; `peer` is 0 if there was none */
    size_t peer_capacity;
};

static bool covers(const struct window *window, const struct packet_record *record)
{
    int64_t ns = record->sent_ns == TIME_UNKNOWN ? record->at_ns : record->sent_ns;
    return ns >= window->from_ns && ns < window->to_ns;
}

static void on_sent(struct probe *probe, const struct packet_record *record, bool first)
{
    struct window *window = (struct window *)probe;
    if (covers(window, record))
        recorder_sent(window->recorder, record, first);
}

static void on_fate(struct probe *probe, const struct packet_record *record)
{
    struct window *window = (struct window *)probe;
    if (covers(window, record))
        recorder_fate(window->recorder, record);
}

/* Each peer's clock starts with the window, so that a stall under way by then counts. */
static void open_window(struct window *window)
{
    if (window->opened)
        return;
    window->opened = true;
    for (size_t peer = 0; peer < window->peer_capacity; peer++) {
        struct game_record *tic = &window->last_tics[peer];
        tic->at_ns = window->from_ns;
        if (tic->peer)
            recorder_game(window->recorder, tic);
    }
}

static void on_game(struct probe *probe, const struct game_record *record)
{
    struct window *window = (struct window *)probe;
    if (record->at_ns >= window->to_ns)
        return;
    if (record->at_ns >= window->from_ns) {
        open_window(window);
        recorder_game(window->recorder, record);
    } else if (record->event == GAME_TIC) {
        window->last_tics = grow(window->last_tics, &window->peer_capacity, record->peer + 1,
                                 sizeof *window->last_tics);
        window->last_tics[record->peer] =
            (struct game_record){ .event = GAME_TIC, .peer = record->peer, .tic = record->tic };
    }
}

static void finish(struct probe *probe, int64_t end_ns, struct findings *whole)
{
    (void)whole;
    struct window *window = (struct window *)probe;
    if (end_ns <= window->from_ns)
        return;
    open_window(window);
    struct findings findings = { window->result, json_object() };
    recorder_finish(window->recorder, time_min(end_ns, window->to_ns), &findings);
    json_decref(findings.series);
}

static void destroy(struct probe *probe)
{
    struct window *window = (struct window *)probe;
    recorder_free(window->recorder);
    json_decref(window->result);
    free(window->last_tics);
    free(window);
}

struct probe *window_new(const struct recorder_setup *setup, int64_t from_ns, int64_t to_ns,
                         json_t *result)
{
    struct recorder_setup inner = *setup;
    inner.start_ns = from_ns;
    inner.plots = false;
    struct window *window = allocate(1, sizeof *window);
    *window = (struct window){
        .probe = { .sent = on_sent,
                   .fate = on_fate,
                   .game = on_game,
                   .finish = finish,
                   .destroy = destroy },
        .recorder = recorder_new(&inner),
        .from_ns = from_ns,
        .to_ns = to_ns,
        .result = json_incref(result),
    };
    return &window->probe;
}
