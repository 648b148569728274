/* Phones, each with a radio of its own and then the carrier's network between it and the bridge. */
#include <stdlib.h>

#include "bench/core/memory.h"
#include "bench/media/cellular/phone.h"
#include "bench/network/roughness.h"

struct cellular {
    struct phone *phones;
};

/* A change of `rtt` must not let a packet overtake. */
static void cross_core(struct phone *phone, enum direction direction, int64_t from_ns,
                       struct packet *packet, timer_callback *then)
{
    int64_t *last_ns = &phone->core_last_ns[direction];
    *last_ns = time_max(*last_ns, from_ns + cellular_core_delay_ns(&phone->values));
    packet_charge(packet, *last_ns, CAUSE_WIRE);
    packet->holder = phone;
    packet->timer = (struct timer){ .fire = then, .context = packet };
    timer_set(phone->medium->events, &packet->timer, *last_ns);
}

static void reach_mast(void *context, int64_t now_ns)
{
    struct packet *packet = context;
    phone_push(packet->holder, now_ns, DOWN, packet);
}

static void leave_bridge(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct cellular *cellular = medium->state;
    if (packet->to_end == END_GROUP)
        medium_fan_out(medium, now_ns, packet, leave_bridge);
    else if (packet->to_end == END_BRIDGE)
        medium_deliver(medium, now_ns, packet);
    else
        cross_core(&cellular->phones[packet->to_end], DOWN, now_ns, packet, reach_mast);
}

static void reach_bridge(void *context, int64_t now_ns)
{
    struct packet *packet = context;
    leave_bridge(((struct phone *)packet->holder)->medium, now_ns, packet);
}

static void crossed(struct phone *phone, enum direction direction, int64_t at_ns,
                    struct packet *packet)
{
    if (direction == UP)
        cross_core(phone, UP, at_ns, packet, reach_bridge);
    else
        medium_deliver_at(phone->medium, at_ns, packet);
}

static void cellular_send(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct cellular *cellular = medium->state;
    if (packet->from_end == END_BRIDGE)
        leave_bridge(medium, now_ns, packet);
    else
        phone_push(&cellular->phones[packet->from_end], now_ns, UP, packet);
}

static bool cellular_configure(struct medium *medium, int64_t now_ns, struct error *error)
{
    struct cellular *cellular = medium->state;
    struct cellular_settings values;
    if (!cellular_resolve(medium->settings, 0, &values, error))
        return false;
    for (uint32_t i = 0; i < medium->member_count; i++)
        if (!cellular_resolve(medium->settings, medium->member_peers[i], &values, error))
            return fail_at(error, "for peer %u", medium->member_peers[i]);

    if (!cellular->phones)
        cellular->phones = allocate(medium->member_capacity, sizeof *cellular->phones);
    for (uint32_t i = 0; i < medium->member_count; i++) {
        struct phone *phone = &cellular->phones[i];
        cellular_resolve(medium->settings, medium->member_peers[i], &values, error);
        if (!phone->medium) {
            *phone = (struct phone){ .medium = medium, .crossed = crossed };
            phone_start(phone, random_branch(&medium->random, medium->member_peers[i]), &values);
        }
        phone_configure(phone, now_ns, &values);
    }
    return true;
}

static size_t cellular_backlog(const struct medium *medium, uint32_t member)
{
    const struct cellular *cellular = medium->state;
    return cellular->phones[member].bearers[UP].queue.count;
}

static int64_t core_delay_ns(const struct cellular *cellular, uint32_t end)
{
    return end == END_BRIDGE ? 0 : cellular_core_delay_ns(&cellular->phones[end].values);
}

static int64_t cellular_least_delay(struct medium *medium, struct crossing crossing)
{
    return core_delay_ns(medium->state, crossing.from_end) +
           core_delay_ns(medium->state, crossing.to_end);
}

static void cellular_report(struct medium *medium, int64_t end_ns, struct figure_sink *sink)
{
    const struct cellular *cellular = medium->state;
    uint64_t promotions = 0, handovers = 0;
    for (uint32_t i = 0; i < medium->member_count; i++) {
        struct episodes so_far = cellular->phones[i].handovers;
        episodes_end(&so_far, end_ns);
        handovers += so_far.count;
        promotions += cellular->phones[i].radio.promotions;
    }
    sink->put(sink, "promotions", (double)promotions);
    if (settings_given(medium->settings, "handover_every"))
        sink->put(sink, "handovers", (double)handovers);
}

static void cellular_release(struct medium *medium)
{
    free(((struct cellular *)medium->state)->phones);
}

const struct medium_kind cellular_medium = {
    .name = "cellular",
    .summary = "A 3G, LTE or 5G radio for each phone, which dozes, wakes slowly and buffers deeply",
    .tables = (const struct setting_table *const[]){ &cellular_table, &roughness_table, NULL },
    .state_size = sizeof(struct cellular),
    .radio = true,
    .configure = cellular_configure,
    .send = cellular_send,
    .backlog = cellular_backlog,
    .least_delay = cellular_least_delay,
    .report = cellular_report,
    .release = cellular_release,
};
