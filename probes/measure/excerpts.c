#include "probes/measure/excerpts.h"

#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "bench/core/time.h"

/* The opening holds the whole of a default run: four players for a minute. */
enum { OPENING_PACKETS = 32768, RING_PACKETS = 24576 };
enum { SHARED_NUMBERS = 1024 };

#define STEP_NS (NS_PER_MS / 10)

struct excerpts {
    struct excerpt_packet opening[OPENING_PACKETS];
    struct excerpt_packet ring[RING_PACKETS];
    struct excerpt_packet worst[RING_PACKETS];
    uint64_t count;
    uint64_t worst_index;
    int64_t worst_at_ns, worst_wait_ns;
    bool worst_saved;
};

struct excerpts *excerpts_new(void)
{
    return allocate(1, sizeof(struct excerpts));
}

void excerpts_free(struct excerpts *excerpts)
{
    free(excerpts);
}

static void save_worst(struct excerpts *excerpts)
{
    for (size_t i = 0; i < RING_PACKETS; i++)
        excerpts->worst[i] = excerpts->ring[(excerpts->count + i) % RING_PACKETS];
    excerpts->worst_saved = true;
}

void excerpts_add(struct excerpts *excerpts, struct excerpt_packet packet, int64_t wait_ns)
{
    if (wait_ns > excerpts->worst_wait_ns) {
        excerpts->worst_wait_ns = wait_ns;
        excerpts->worst_at_ns = packet.at_ns;
        excerpts->worst_index = excerpts->count;
        excerpts->worst_saved = false;
    }
    if (excerpts->count < OPENING_PACKETS)
        excerpts->opening[excerpts->count] = packet;
    excerpts->ring[excerpts->count++ % RING_PACKETS] = packet;
    if (excerpts->count == excerpts->worst_index + RING_PACKETS / 2)
        save_worst(excerpts);
}

/* A flow's arrivals, or its drops. Each counts from the one before. */
struct packet_lists {
    json_t *steps, *delays, *labels;
    int64_t step, tic;
};

/* Most numbers are small and recur, so the lists share them. */
static void append_number(json_t *list, int64_t number, json_t *shared[SHARED_NUMBERS])
{
    if (number < 0 || number >= SHARED_NUMBERS) {
        json_array_append_new(list, json_integer(number));
        return;
    }
    if (!shared[number])
        shared[number] = json_integer(number);
    json_array_append(list, shared[number]);
}

static void append_packet(struct packet_lists *lists, const struct excerpt_packet *packet,
                          int64_t from_ns, json_t *shared[SHARED_NUMBERS])
{
    int64_t step = (packet->at_ns - from_ns + STEP_NS / 2) / STEP_NS;
    int64_t tic = packet->label.tic_count ? packet->label.first_tic : lists->tic;
    append_number(lists->steps, step - lists->step, shared);
    if (!packet->dropped && !isnan(packet->delay_ms))
        append_number(lists->delays, llround(10.0 * packet->delay_ms), shared);
    append_number(lists->labels, tic - lists->tic, shared);
    append_number(lists->labels, packet->label.tic_count, shared);
    append_number(lists->labels, packet->label.cause, shared);
    lists->step = step;
    lists->tic = tic;
}

static json_t *flows_json(const struct excerpt_packet *packets, size_t count, size_t flow_count,
                          int64_t from_ns)
{
    json_t *flows = json_array(), *shared[SHARED_NUMBERS] = { 0 };
    struct packet_lists(*lists)[2] = allocate(flow_count, sizeof *lists);
    for (size_t i = 0; i < flow_count; i++) {
        struct packet_lists *arrivals = &lists[i][false], *drops = &lists[i][true];
        *arrivals = (struct packet_lists){ .steps = json_array(),
                                           .delays = json_array(),
                                           .labels = json_array() };
        *drops = (struct packet_lists){ .steps = json_array(), .labels = json_array() };
        json_array_append_new(flows,
                              json_pack("{so so so so so}", "steps", arrivals->steps, "delays",
                                        arrivals->delays, "drops", drops->steps, "labels",
                                        arrivals->labels, "drop_labels", drops->labels));
    }
    for (const struct excerpt_packet *packet = packets; packet < packets + count; packet++)
        append_packet(&lists[packet->flow][packet->dropped], packet, from_ns, shared);
    for (size_t i = 0; i < SHARED_NUMBERS; i++)
        json_decref(shared[i]);
    free(lists);
    return flows;
}

static json_t *excerpt_json(int64_t from_ns, int64_t to_ns, json_t *worst, json_t *flows)
{
    return json_pack("{sf sf so so}", "from_s", time_to_s(from_ns), "to_s", time_to_s(to_ns),
                     "worst", worst, "flows", flows);
}

json_t *excerpts_json(struct excerpts *excerpts, size_t flow_count, int64_t end_ns)
{
    json_t *list = json_array();
    if (excerpts->count == 0)
        return list;
    bool whole = excerpts->count <= OPENING_PACKETS;
    bool worst_in_opening = excerpts->worst_index < OPENING_PACKETS;
    json_t *worst =
        json_pack("{sf sf}", "from_s", time_to_s(excerpts->worst_at_ns - excerpts->worst_wait_ns),
                  "to_s", time_to_s(excerpts->worst_at_ns));
    size_t count = whole ? excerpts->count : OPENING_PACKETS;
    json_array_append_new(list, excerpt_json(0, whole ? end_ns : excerpts->opening[count - 1].at_ns,
                                             worst_in_opening ? worst : json_null(),
                                             flows_json(excerpts->opening, count, flow_count, 0)));
    if (worst_in_opening)
        return list;
    if (!excerpts->worst_saved)
        save_worst(excerpts);
    int64_t from_ns = excerpts->worst[0].at_ns;
    json_array_append_new(
        list, excerpt_json(from_ns, excerpts->worst[RING_PACKETS - 1].at_ns, worst,
                           flows_json(excerpts->worst, RING_PACKETS, flow_count, from_ns)));
    return list;
}
