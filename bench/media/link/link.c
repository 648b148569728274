/* A wire between every two members, with delay, jitter, loss, duplication, rate and a queue. */
#include <stdlib.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/media/medium.h"

struct link_settings {
    int64_t delay_ns, jitter_ns, rate_bps, queue;
    double loss, duplicate;
};

#define FIELD(name) offsetof(struct link_settings, name)
#define ANY (SETTING_PER_PEER | SETTING_PER_PAIR)

static const struct setting declared[] = {
    { "delay", SETTING_TIME, FIELD(delay_ns), "0ms", NULL, "1h", NULL, ANY, "One-way delay" },
    { "jitter", SETTING_TIME, FIELD(jitter_ns), "0ms", NULL, "1h", NULL, ANY, "Spread of delay" },
    { "loss", SETTING_SHARE, FIELD(loss), "0%", NULL, NULL, NULL, ANY, "Share lost" },
    { "duplicate", SETTING_SHARE, FIELD(duplicate), "0%", NULL, NULL, NULL, ANY, "Share doubled" },
    { "rate", SETTING_RATE, FIELD(rate_bps), NULL, "1bit", NULL, NULL, SETTING_PER_PEER, "Rate" },
    { "queue", SETTING_COUNT, FIELD(queue), "1000", NULL, "1000000", NULL, SETTING_PER_PEER,
      "Packets that may wait for the rate" },
};
static const struct setting_table table = SETTING_TABLE(declared, struct link_settings);

struct line {
    struct medium *medium;
    struct packet_queue waiting;
    struct timer sent;
};

struct path {
    struct random random;
    int64_t last_due_ns;
};

struct link {
    struct line *lines;
    struct path *paths[LIMIT_PEERS + 1];
};

static void carry(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct link *link = medium->state;
    uint32_t from = packet->from_peer, to = packet->to_peer;
    const struct link_settings *values = settings_for_pair(medium->settings, &table, from, to);
    if (!link->paths[from])
        link->paths[from] = allocate(LIMIT_PEERS + 1, sizeof(struct path));
    struct path *path = &link->paths[from][to];
    if (!path->random.state)
        path->random = random_branch(&medium->random, (uint64_t)from << 32 | to);
    if (random_chance(&path->random, values->loss)) {
        medium_drop(medium, now_ns, packet, DROP_LOSS);
        return;
    }
    int64_t jitter_ns = random_time(&path->random, 2 * values->jitter_ns) - values->jitter_ns;
    int64_t due_ns = now_ns + time_max(0, values->delay_ns + jitter_ns);
    path->last_due_ns = time_max(path->last_due_ns, due_ns);
    struct packet *copy = random_chance(&path->random, values->duplicate)
                              ? medium_duplicate(medium, now_ns, packet)
                              : NULL;
    medium_deliver_at(medium, path->last_due_ns, packet);
    if (copy)
        medium_deliver_at(medium, path->last_due_ns, copy);
}

static void spread(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    if (packet->to_end == END_GROUP)
        medium_fan_out(medium, now_ns, packet, carry);
    else
        carry(medium, now_ns, packet);
}

static void start(struct line *line, int64_t now_ns)
{
    struct packet *packet = line->waiting.head;
    packet_charge(packet, now_ns, CAUSE_QUEUE);
    packet_charge(packet, now_ns + packet->scratch[0], CAUSE_WIRE);
    timer_set(line->medium->events, &line->sent, now_ns + packet->scratch[0]);
}

static void finish(void *context, int64_t now_ns)
{
    struct line *line = context;
    spread(line->medium, now_ns, packet_queue_pop(&line->waiting));
    if (line->waiting.head)
        start(line, now_ns);
}

static void link_send(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct link *link = medium->state;
    bool inward = packet->from_end == END_BRIDGE;
    if (inward && packet->to_end == END_GROUP) {
        medium_fan_out(medium, now_ns, packet, link_send);
        return;
    }
    uint32_t member = inward ? packet->to_end : packet->from_end;
    struct line *line = &link->lines[2 * member + inward];
    const struct link_settings *values =
        settings_for_peer(medium->settings, &table, medium->member_peers[member]);
    if (values->rate_bps == SETTING_UNSET) {
        spread(medium, now_ns, packet);
    } else if (line->waiting.count > (size_t)values->queue) {
        medium_drop(medium, now_ns, packet, DROP_QUEUE);
    } else {
        packet->scratch[0] = time_to_send(8 * (int64_t)packet->size, values->rate_bps);
        packet_queue_push(&line->waiting, packet);
        if (line->waiting.count == 1)
            start(line, now_ns);
    }
}

static bool link_configure(struct medium *medium, int64_t now_ns, struct error *error)
{
    (void)now_ns;
    (void)error;
    struct link *link = medium->state;
    if (link->lines)
        return true;
    link->lines = allocate(2 * medium->member_count + 1, sizeof(struct line));
    for (uint32_t i = 0; i < 2 * medium->member_count; i++)
        link->lines[i] = (struct line){ .medium = medium,
                                        .sent = { .fire = finish, .context = &link->lines[i] } };
    return true;
}

static void link_release(struct medium *medium)
{
    struct link *link = medium->state;
    for (size_t i = 0; i < COUNT_OF(link->paths); i++)
        free(link->paths[i]);
    free(link->lines);
}

const struct medium_kind link_kind = {
    .name = "link",
    .summary = "A wire with delay, jitter, loss, duplication and a rate",
    .tables = (const struct setting_table *const[]){ &table, NULL },
    .state_size = sizeof(struct link),
    .configure = link_configure,
    .send = link_send,
    .release = link_release,
};
