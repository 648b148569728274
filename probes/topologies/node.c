#include "probes/topologies/node.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/topologies/game_settings.h"

/* A modelling choice: the daemon takes its share in one piece, this often. */
#define DAEMON_PERIOD_NS (100 * NS_PER_MS)

enum { INBOX_BYTES = 4 << 20 }; /* beyond this, packets are dropped as a full socket drops them */

struct inbox_header {
    uint32_t from, size;
};

/* When `work_ns` of processing that may start at `now_ns` is done, around the daemon's turns. */
static int64_t after_work(const struct node *node, int64_t now_ns, int64_t work_ns)
{
    if (!node->stolen_ns)
        return now_ns + work_ns;
    int64_t into_ns = (now_ns + node->phase_ns) % DAEMON_PERIOD_NS;
    int64_t free_ns = DAEMON_PERIOD_NS - node->stolen_ns;
    int64_t done_ns = time_min(into_ns, free_ns) + work_ns;
    return now_ns - into_ns + done_ns / free_ns * DAEMON_PERIOD_NS + done_ns % free_ns;
}

static int64_t free_at(const struct node *node, int64_t now_ns)
{
    return after_work(node, time_max(now_ns, node->busy_until_ns), 0);
}

void node_wake_at(struct node *node, int64_t due_ns)
{
    /* The next tick brings an update anyway. */
    if (node->left || due_ns >= node->clock.due_ns)
        return;
    if (!timer_is_set(&node->alarm) || due_ns < node->alarm.due_ns)
        timer_set(node->host->events, &node->alarm, due_ns);
}

static void deliver(struct node *node, int64_t now_ns, uint32_t from, const uint8_t *payload,
                    size_t size)
{
    struct wire_reader packet;
    if (node->calls->receive_raw)
        node->calls->receive_raw(node, now_ns, from, payload, size);
    else if (wire_open(&packet, payload, size))
        node->calls->receive(node, now_ns, from, &packet);
}

static void read_inbox(struct node *node, int64_t now_ns)
{
    if (now_ns < node->next_poll_ns) {
        node_wake_at(node, node->next_poll_ns);
        return;
    }
    const uint8_t *bytes = (const uint8_t *)node->inbox.data;
    for (size_t at = 0; at < node->inbox.length && !node->left;) {
        struct inbox_header header;
        memcpy(&header, bytes + at, sizeof(header));
        deliver(node, now_ns, header.from, bytes + at + sizeof(header), header.size);
        at += sizeof(header) + header.size;
    }
    node->inbox.length = 0;
}

static void update(struct node *node, int64_t now_ns)
{
    if (!node->left && node->calls->update)
        node->calls->update(node, now_ns);
}

static void draw(struct node *node, int64_t now_ns)
{
    if (node_is_drawing(node)) {
        node->busy_until_ns = after_work(node, now_ns, node->frame_time_ns);
        node_wake_at(node, node->busy_until_ns);
        node_figure(node, now_ns, "dropped_frames", node->undrawn_tics - 1);
    }
    node->undrawn_tics = 0;
}

static bool turn_is_due(const struct node *node)
{
    return node->ticks > 0 &&
           (node->ticks - 1) / node->tics_per_turn * node->tics_per_turn >= node->ticks_served;
}

static void serve(void *context, int64_t now_ns)
{
    struct node *node = context;
    int64_t free_ns = free_at(node, now_ns);
    if (free_ns > now_ns) {
        node_wake_at(node, free_ns);
        return;
    }
    if (node->inbox.length && (!node->reads_on_tick || turn_is_due(node)))
        read_inbox(node, now_ns);
    update(node, now_ns);
    while (node->ticks_served < node->ticks && !node->left) {
        if (node->ticks_served++ % node->tics_per_turn == 0 && node->calls->tick) {
            node->calls->tick(node, now_ns);
            update(node, now_ns);
        }
    }
    draw(node, now_ns);
}

static void on_clock(void *context, int64_t now_ns)
{
    struct node *node = context;
    timer_set(node->host->events, &node->clock, now_ns + node->period_ns);
    node->ticks++;
    node_record(node, now_ns,
                (struct game_record){ .event = GAME_TICK,
                                      .playing = node->playing,
                                      .busy_ns = free_at(node, now_ns) - now_ns });
    serve(node, now_ns);
}

void node_receive(void *peer, int64_t now_ns, uint32_t from, const uint8_t *payload, size_t size)
{
    struct node *node = peer;
    if (node->left || from == 0 || from == node->self || from > node->host->peer_count)
        return;
    if (!node->poll_ns && !node->reads_on_tick && !node->inbox.length &&
        free_at(node, now_ns) == now_ns) {
        deliver(node, now_ns, from, payload, size);
    } else if (node->inbox.length + size < INBOX_BYTES) {
        if (node->poll_ns && !node->inbox.length)
            node->next_poll_ns = now_ns + node->poll_ns - (now_ns + node->phase_ns) % node->poll_ns;
        struct inbox_header header = { from, (uint32_t)size };
        text_add_bytes(&node->inbox, &header, sizeof(header));
        if (size)
            text_add_bytes(&node->inbox, payload, size);
    }
    serve(node, now_ns);
}

void *node_new(size_t size, struct peer_host *host, const struct node_calls *calls)
{
    const struct machine_settings *machine = game_settings(host->game, &machine_table, host->self);
    const struct padding_settings *padding = game_settings(host->game, &padding_table, host->self);
    const struct poll_settings *server = game_settings(host->game, &poll_table, host->self);
    struct random all = random_stream(host->seed, "reference peers");

    struct node *node = allocate(1, size);
    *node = (struct node){
        .host = host,
        .calls = calls,
        .self = host->self,
        .first_player = 1 + game_is_dedicated(host->game),
        .last_player = host->peer_count,
        .random = random_branch(&all, host->self),
        .period_ns = llround(1e9 / (game_rate_hz(host->game) * (1 + machine->clock_drift))),
        .tics_per_turn = game_tics_per_turn(host->game),
        .clock = { .fire = on_clock, .context = node },
        .alarm = { .fire = serve, .context = node },
        .payload_bytes = padding ? (size_t)padding->payload_bytes : 0,
        .frame_time_ns = machine->frame_time_ns,
        .stolen_ns = llround(machine->cpu_stolen * (double)DAEMON_PERIOD_NS),
        .poll_ns = server && host->self == 1 ? server->server_poll_ns : 0,
    };
    int64_t first_tick_ns = random_time(&node->random, node->period_ns);
    node->phase_ns = random_time(&node->random, 10 * NS_PER_S);
    timer_set(host->events, &node->clock, events_now(host->events) + first_tick_ns);
    return node;
}

static void cancel_timers(struct node *node)
{
    timer_cancel(node->host->events, &node->clock);
    timer_cancel(node->host->events, &node->alarm);
}

void *node_allocate(struct node *node, size_t count, size_t size)
{
    node->blocks =
        grow((void *)node->blocks, &node->block_capacity, node->block_count + 1, sizeof(void *));
    return node->blocks[node->block_count++] = allocate(count, size);
}

void node_stop(void *peer, int64_t now_ns)
{
    struct node *node = peer;
    cancel_timers(node);
    if (node->calls->finish)
        node->calls->finish(node, now_ns);
    while (node->block_count > 0)
        free(node->blocks[--node->block_count]);
    free((void *)node->blocks);
    free(node->inbox.data);
    free(node);
}

void node_suspend(void *peer, int64_t until_ns)
{
    struct node *node = peer;
    node->busy_until_ns = time_max(node->busy_until_ns, until_ns);
}

void node_leave(struct node *node, int64_t now_ns)
{
    cancel_timers(node);
    node->left = true;
    node_record(node, now_ns, (struct game_record){ .event = GAME_LEFT });
}

void node_send(struct node *node, int64_t now_ns, uint32_t to, struct wire_writer *packet)
{
    uint32_t stretch = node->tics_per_turn;
    struct tic_span tics = { packet->first * stretch, packet->count * stretch };
    wire_pad(packet, node->payload_bytes);
    wire_finish(packet, stretch);
    node->host->send(node->host, now_ns, to, packet->bytes, packet->size,
                     tics.count ? tics : NO_TICS);
}

void node_record(struct node *node, int64_t now_ns, struct game_record record)
{
    record.peer = node->self;
    record.at_ns = now_ns;
    node->host->record(node->host, &record);
}

void node_figure(struct node *node, int64_t now_ns, const char *name, double value)
{
    node_record(node, now_ns,
                (struct game_record){ .event = GAME_FIGURE, .name = name, .value = value });
}

void node_ran_tic(struct node *node, int64_t now_ns, uint32_t tic, const uint64_t *hash)
{
    node->undrawn_tics++;
    node_record(node, now_ns,
                (struct game_record){
                    .event = GAME_TIC, .tic = tic, .hashed = hash, .hash = hash ? *hash : 0 });
}

void node_ran_command(struct node *node, int64_t now_ns, uint32_t number, int64_t sampled_ns)
{
    node_record(
        node, now_ns,
        (struct game_record){ .event = GAME_COMMAND_RUN, .tic = number, .sampled_ns = sampled_ns });
    if (node->frame_time_ns)
        node_figure(node, now_ns, "input_to_screen_ms",
                    time_to_ms(after_work(node, now_ns, node->frame_time_ns) - sampled_ns));
}

uint32_t node_timed_peer(const struct node *node, uint32_t number)
{
    uint32_t others = node->last_player - node->first_player;
    if (others == 0 || node->self < node->first_player || node->self > node->last_player)
        return 0;
    uint32_t peer = node->first_player + number % others;
    return peer + (peer >= node->self);
}

void node_saw_command(struct node *node, int64_t now_ns, uint32_t peer, uint32_t number)
{
    node_record(node, now_ns,
                (struct game_record){ .event = GAME_COMMAND_SEEN, .tic = number, .value = peer });
}

void node_saw_input(struct node *node, int64_t now_ns, int64_t sampled_ns)
{
    node_record(node, now_ns,
                (struct game_record){ .event = GAME_INPUT_SEEN, .sampled_ns = sampled_ns });
}

void node_corrected(struct node *node, int64_t now_ns, uint32_t count)
{
    node_record(node, now_ns, (struct game_record){ .event = GAME_CORRECTED, .value = count });
}

void node_limited(struct node *node, int64_t now_ns, const char *setting)
{
    node_record(node, now_ns, (struct game_record){ .event = GAME_LIMITED, .name = setting });
}
