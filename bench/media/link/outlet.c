#include "bench/media/link/outlet.h"

/* Far past the longest run, where exact times no longer matter but must not overflow. */
#define HORIZON_NS (TIME_NEVER / 4)

enum { SLOTS_DRAWN_AFTER_A_PAUSE = 32 };

/* Whether the packet is a further copy of the broadcast last seen. */
static bool seen(uint64_t last, const struct packet *packet)
{
    return packet->broadcast && !packet->duplicate && packet->id == last;
}

enum admission outlet_admit(struct outlet *outlet, const struct netem *netem,
                            const struct packet *packet)
{
    if (seen(outlet->admitted, packet))
        return ADMIT_SHARED;
    if (outlet->inside >= netem->limit)
        return ADMIT_REFUSED;
    outlet->admitted = packet->id;
    outlet->last_free_ns = outlet->free_ns;
    outlet->inside++;
    return ADMIT_COUNTED;
}

int64_t outlet_shape(struct outlet *outlet, const struct netem *netem, int64_t due_ns,
                     struct packet *packet)
{
    int64_t start_ns = time_max(due_ns, outlet->last_free_ns);
    int64_t bits = framing_bits(&netem->framing, packet->size);
    int64_t end_ns = time_min(start_ns + time_to_send(bits, netem->rate_bps), HORIZON_NS);
    packet_charge(packet, start_ns, CAUSE_QUEUE);
    packet_charge(packet, end_ns, CAUSE_WIRE);
    outlet->free_ns = time_max(outlet->free_ns, end_ns);
    return end_ns;
}

static bool slot_full(const struct outlet *outlet, const struct slot_model *model)
{
    return (model->packets > 0 && outlet->slot_packets >= model->packets) ||
           (model->bytes > 0 && outlet->slot_bytes >= model->bytes);
}

int64_t outlet_slot(struct outlet *outlet, const struct slot_model *model, int64_t now_ns,
                    const struct packet *packet)
{
    if (seen(outlet->slotted, packet) && outlet->slot_ns >= now_ns)
        return outlet->slot_ns;

    int64_t missed = (now_ns - outlet->slot_ns) / model->gap.mean_ns - SLOTS_DRAWN_AFTER_A_PAUSE;
    if (missed > 0)
        outlet->slot_ns += missed * model->gap.mean_ns;
    while (outlet->slot_ns < now_ns || slot_full(outlet, model)) {
        int64_t gap_ns = draw_time(&outlet->random, &model->gap, &(double){ 0 });
        outlet->slot_ns = time_min(outlet->slot_ns + gap_ns, HORIZON_NS);
        outlet->slot_packets = outlet->slot_bytes = 0;
    }
    outlet->slotted = packet->id;
    outlet->slot_packets++;
    outlet->slot_bytes += packet->size;
    return outlet->slot_ns;
}
