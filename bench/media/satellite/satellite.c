/* Dishes under low satellites, which are all reassigned on one clock, as Starlink's are. */
#include <stdlib.h>

#include "bench/core/memory.h"
#include "bench/media/satellite/settings.h"
#include "bench/network/roughness.h"

enum { LEVEL_TAIL_FACTOR = 3, HANDOVER_TAIL_FACTOR = 2 };

/* What a dish has drawn for the time from one handover to the next. */
struct period {
    int64_t start_ns, end_ns;
    int64_t handover_ns, level_ns;
    bool loses;
};

/* One direction between a dish and the ground station. */
struct beam {
    struct dish *dish;
    struct random random;
    uint32_t queued;
    int64_t queued_bytes;
    int64_t free_ns;    /* when the last packet will have been sent */
    int64_t arrival_ns; /* when the last that was sent arrives */
    struct period period;
};

struct dish {
    struct medium *medium;
    struct satellite_settings values;
    struct random random;
    struct beam up, down;
};

struct satellite {
    struct dish *dishes;
};

/* A period's draws depend on its number alone, so both beams agree whatever traffic they carry. */
static const struct period *period_at(struct beam *beam, int64_t at_ns)
{
    const struct satellite_settings *values = &beam->dish->values;
    struct period *period = &beam->period;
    if (at_ns >= period->start_ns && at_ns < period->end_ns)
        return period;
    int64_t number = (at_ns + values->period_ns - values->offset_ns) / values->period_ns;
    struct random random = random_branch(&beam->dish->random, (uint64_t)number);
    period->end_ns = values->offset_ns + number * values->period_ns;
    period->start_ns = period->end_ns - values->period_ns;
    period->level_ns = long_tail_at(&values->level, random_normal(&random));
    period->handover_ns = long_tail_at(&values->handover, random_normal(&random));
    period->loses = random_chance(&random, values->handover_loss);
    if (beam == &beam->dish->down)
        period->handover_ns /= 2;
    return period;
}

static void wait_until(struct beam *beam, int64_t due_ns, struct packet *packet,
                       timer_callback *then)
{
    packet_charge(packet, due_ns, CAUSE_WIRE);
    packet->holder = beam;
    packet->timer = (struct timer){ .fire = then, .context = packet };
    timer_set(beam->dish->medium->events, &packet->timer, due_ns);
}

static void leave_ground(struct medium *medium, int64_t now_ns, struct packet *packet);

static void reach_ground(void *context, int64_t now_ns)
{
    struct packet *packet = context;
    leave_ground(((struct beam *)packet->holder)->dish->medium, now_ns, packet);
}

static void finish_sending(void *context, int64_t now_ns)
{
    struct packet *packet = context;
    struct beam *beam = packet->holder;
    struct dish *dish = beam->dish;
    beam->queued--;
    beam->queued_bytes -= packet->size;
    medium_count_queued(dish->medium, -1);
    if (random_chance(&beam->random, dish->values.loss)) {
        medium_drop(dish->medium, now_ns, packet, DROP_LOSS);
        return;
    }
    /* A fall of the level must not let a packet overtake. */
    int64_t flight_ns = (dish->values.rtt_ns + period_at(beam, now_ns)->level_ns) / 2;
    beam->arrival_ns = time_max(beam->arrival_ns, now_ns + flight_ns);
    if (beam == &dish->up)
        wait_until(beam, beam->arrival_ns, packet, reach_ground);
    else
        medium_deliver_at(dish->medium, beam->arrival_ns, packet);
}

static void push(struct beam *beam, const struct beam_settings *values, int64_t now_ns,
                 struct packet *packet)
{
    struct medium *medium = beam->dish->medium;
    if (beam->queued_bytes + packet->size > beam->dish->values.buffer_bytes) {
        medium_drop(medium, now_ns, packet, DROP_QUEUE);
        return;
    }
    int64_t turn_ns =
        beam->queued ? beam->free_ns : now_ns + random_time(&beam->random, values->wait_ns);
    const struct period *period = period_at(beam, turn_ns);
    int64_t resume_ns = period->start_ns + period->handover_ns;
    if (turn_ns < resume_ns && period->loses) {
        medium_drop(medium, now_ns, packet, DROP_OUTAGE);
        return;
    }
    enum cause waiting = beam->queued ? CAUSE_QUEUE : CAUSE_CONTENTION;
    int64_t start_ns = time_max(turn_ns, resume_ns);
    packet_charge(packet, period->start_ns, waiting);
    packet_charge(packet, resume_ns, CAUSE_HOLD);
    packet_charge(packet, start_ns, waiting);

    beam->queued++;
    beam->queued_bytes += packet->size;
    medium_count_queued(medium, 1);
    beam->free_ns = start_ns + time_to_send(8 * (int64_t)packet->size, values->rate_bps);
    wait_until(beam, beam->free_ns, packet, finish_sending);
}

static void leave_ground(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct satellite *satellite = medium->state;
    if (packet->to_end == END_GROUP) {
        medium_fan_out(medium, now_ns, packet, leave_ground);
    } else if (packet->to_end == END_BRIDGE) {
        medium_deliver(medium, now_ns, packet);
    } else {
        struct dish *dish = &satellite->dishes[packet->to_end];
        push(&dish->down, &dish->values.down, now_ns, packet);
    }
}

static void satellite_send(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct satellite *satellite = medium->state;
    if (packet->from_end == END_BRIDGE) {
        leave_ground(medium, now_ns, packet);
        return;
    }
    struct dish *dish = &satellite->dishes[packet->from_end];
    push(&dish->up, &dish->values.up, now_ns, packet);
}

static const struct satellite_settings *values_of(struct medium *medium, uint32_t member)
{
    return settings_for_peer(medium->settings, &satellite_table, medium->member_peers[member]);
}

static void start_dish(struct dish *dish, struct medium *medium, uint32_t peer)
{
    struct random own = random_branch(&medium->random, peer);
    dish->medium = medium;
    dish->random = random_branch(&own, 0);
    dish->up = (struct beam){ .dish = dish, .random = random_branch(&own, 1) };
    dish->down = (struct beam){ .dish = dish, .random = random_branch(&own, 2) };
}

static void configure_dish(struct dish *dish, const struct satellite_settings *given)
{
    struct satellite_settings *values = &dish->values;
    *values = *given;
    if (values->offset_ns == SETTING_UNSET) {
        struct random clock = medium_shared_random(dish->medium, "satellite clock");
        values->offset_ns = random_time(&clock, values->period_ns);
    }
    if (values->level.tail_ns == SETTING_UNSET)
        values->level.tail_ns = LEVEL_TAIL_FACTOR * values->level.median_ns;
    if (values->handover.tail_ns == SETTING_UNSET)
        values->handover.tail_ns = HANDOVER_TAIL_FACTOR * values->handover.median_ns;
    values->handover.most_ns = values->period_ns;
    dish->up.period = dish->down.period = (struct period){ 0 };
}

static bool satellite_configure(struct medium *medium, int64_t now_ns, struct error *error)
{
    (void)now_ns;
    struct satellite *satellite = medium->state;
    if (!satellite_check(settings_values(medium->settings, &satellite_table), error))
        return false;
    for (uint32_t i = 0; i < medium->member_count; i++)
        if (!satellite_check(values_of(medium, i), error))
            return fail_at(error, "for peer %u", medium->member_peers[i]);

    if (!satellite->dishes)
        satellite->dishes = allocate(medium->member_capacity, sizeof *satellite->dishes);
    for (uint32_t i = 0; i < medium->member_count; i++) {
        if (!satellite->dishes[i].medium)
            start_dish(&satellite->dishes[i], medium, medium->member_peers[i]);
        configure_dish(&satellite->dishes[i], values_of(medium, i));
    }
    return true;
}

static size_t satellite_backlog(const struct medium *medium, uint32_t member)
{
    const struct satellite *satellite = medium->state;
    return satellite->dishes[member].up.queued;
}

static int64_t least_flight_ns(const struct satellite *satellite, uint32_t end)
{
    return end == END_BRIDGE ? 0 : satellite->dishes[end].values.rtt_ns / 2;
}

static int64_t satellite_least_delay(struct medium *medium, struct crossing crossing)
{
    return least_flight_ns(medium->state, crossing.from_end) +
           least_flight_ns(medium->state, crossing.to_end);
}

static void satellite_release(struct medium *medium)
{
    free(((struct satellite *)medium->state)->dishes);
}

const struct medium_kind satellite_medium = {
    .name = "satellite",
    .summary = "A dish for each member, with a handover and a new level of delay every 15 s",
    .tables = (const struct setting_table *const[]){ &satellite_table, &roughness_table, NULL },
    .state_size = sizeof(struct satellite),
    .configure = satellite_configure,
    .send = satellite_send,
    .backlog = satellite_backlog,
    .least_delay = satellite_least_delay,
    .release = satellite_release,
};
