/* A wire between every two members, with all that netem and Mahimahi can do to it. */
#include <stdlib.h>

#include "bench/core/frame.h"
#include "bench/core/memory.h"
#include "bench/media/link/alternatives.h"
#include "bench/media/link/check.h"
#include "bench/media/link/path.h"
#include "bench/media/link/state.h"
#include "bench/network/roughness.h"

static void for_each_receiver(struct medium *medium, int64_t now_ns, struct packet *packet,
                              copy_callback *each)
{
    if (packet->to_end != END_GROUP) {
        each(medium, now_ns, packet);
        return;
    }
    struct packet *beyond = medium_take_bridge_copy(medium, packet);
    if (beyond)
        medium_fan_out_beyond(medium, now_ns, beyond, each);
    medium_fan_out(medium, now_ns, packet, each);
}

static void to_receiver_line(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct link *link = medium->state;
    if (packet->to_end == END_BRIDGE)
        path_impair(medium, now_ns, packet);
    else
        line_push(&link->members[packet->to_end].down, now_ns, packet);
}

static void to_pair_line(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct link *link = medium->state;
    struct pair_line *own =
        hash_map_find(&link->pair_lines, pair_key(packet->from_peer, packet->to_peer));
    if (own)
        line_push(&own->line, now_ns, packet);
    else
        to_receiver_line(medium, now_ns, packet);
}

static void to_each_receiver(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    for_each_receiver(medium, now_ns, packet, to_pair_line);
}

static void to_inward_line(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct link *link = medium->state;
    line_push(&link->members[packet->to_end].inward, now_ns, packet);
}

static void bypass(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    for_each_receiver(medium, now_ns, packet, path_bypass);
}

static void link_send(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct link *link = medium->state;
    if (link->filter && !link->filter->matches(link->filter, packet->frame, packet->size))
        bypass(medium, now_ns, packet);
    else if (packet->from_end == END_BRIDGE)
        for_each_receiver(medium, now_ns, packet, to_inward_line);
    else
        line_push(&link->members[packet->from_end].up, now_ns, packet);
}

static void start_new_members(struct medium *medium)
{
    struct link *link = medium->state;
    if (!link->members) {
        link->replay_start_ns = TIME_UNKNOWN;
        link->members = allocate(medium->member_capacity, sizeof *link->members);
    }
    while (link->member_count < medium->member_count) {
        uint32_t i = link->member_count++;
        struct link_member *member = &link->members[i];
        line_init(&member->up, medium, to_each_receiver);
        line_init(&member->inward, medium, to_pair_line);
        line_init(&member->down, medium, path_impair);
        /* The complement keeps these streams apart from the paths'. */
        struct random random = random_branch(&medium->random, ~(uint64_t)medium->member_peers[i]);
        member->up_shaper.random = random_branch(&random, 0);
        member->inward_shaper.random = random_branch(&random, 1);
    }
}

/* A NULL `capacity` turns the line off. */
static void configure_line(struct line *line, int64_t now_ns, const struct link_settings *values,
                           const struct capacity *capacity)
{
    struct link *link = line->medium->state;
    struct line_rules rules = { .framing = values->framing,
                                .queue = values->queue,
                                .ecn = values->own.loss.ecn };
    if (capacity) {
        rules.rate_bps = capacity->rate_bps;
        rules.trace = parsed_trace(&link->parsed, capacity);
    }
    line_configure(line, now_ns, &rules);
}

static void load_line(struct line *line, int64_t now_ns, uint64_t stream,
                      const struct background_load *load, int64_t rtt_ns)
{
    if (!line->background && load_given(load)) {
        struct random all = random_stream(line->medium->random.state, "background");
        line->background = background_new(line, random_branch(&all, stream));
    }
    if (line->background)
        background_configure(line->background, now_ns, load, rtt_ns);
}

static void load_lines(struct link_member *member, int64_t now_ns, uint32_t peer,
                       const struct link_settings *values)
{
    static const struct background_load none;
    bool has_down = capacity_given(&values->down);
    int64_t rtt_ns = values->transfer_rtt_ns;
    load_line(&member->up, now_ns, pair_key(peer, 0), &values->up_load, rtt_ns);
    load_line(&member->inward, now_ns, pair_key(peer, 1), has_down ? &none : &values->down_load,
              rtt_ns);
    load_line(&member->down, now_ns, pair_key(peer, 2), has_down ? &values->down_load : &none,
              rtt_ns);
}

static void configure_members(struct medium *medium, int64_t now_ns)
{
    struct link *link = medium->state;
    for (uint32_t i = 0; i < medium->member_count; i++) {
        struct link_member *member = &link->members[i];
        const struct link_settings *values =
            settings_for_peer(medium->settings, &link_table, medium->member_peers[i]);
        configure_line(&member->up, now_ns, values,
                       capacity_given(&values->up) ? &values->up : &values->either);
        configure_line(&member->inward, now_ns, values,
                       capacity_given(&values->down) ? NULL : &values->either);
        configure_line(&member->down, now_ns, values, &values->down);
        load_lines(member, now_ns, medium->member_peers[i], values);
    }
}

static void configure_pairs(struct medium *medium, int64_t now_ns)
{
    struct link *link = medium->state;
    const struct assignment *given;
    for (size_t i = 0; (given = settings_assignment(medium->settings, i)); i++) {
        uint64_t key = pair_key(given->scope.peer, given->scope.to);
        if (!given->scope.to || !sets_capacity(given->setting) ||
            hash_map_find(&link->pair_lines, key))
            continue;
        struct pair_line *own = allocate(1, sizeof *own);
        *own = (struct pair_line){ .next = link->first_pair_line, .pair = given->scope };
        line_init(&own->line, medium, to_receiver_line);
        link->first_pair_line = own;
        hash_map_put(&link->pair_lines, key, own);
    }
    for (struct pair_line *own = link->first_pair_line; own; own = own->next) {
        const struct link_settings *values =
            settings_for_pair(medium->settings, &link_table, own->pair.peer, own->pair.to);
        configure_line(&own->line, now_ns, values,
                       pair_has_line(medium->settings, own->pair) ? &values->either : NULL);
    }
}

/* What a new filter exempts leaves the queues, oldest first, or its successors would overtake it.
 */
static void apply_new_filter(struct medium *medium, int64_t now_ns)
{
    struct link *link = medium->state;
    for (uint32_t i = 0; i < medium->member_count; i++)
        line_sift(&link->members[i].down, now_ns, link->filter, bypass);
    for (struct pair_line *own = link->first_pair_line; own; own = own->next)
        line_sift(&own->line, now_ns, link->filter, bypass);
    for (uint32_t i = 0; i < medium->member_count; i++) {
        line_sift(&link->members[i].up, now_ns, link->filter, bypass);
        line_sift(&link->members[i].inward, now_ns, link->filter, bypass);
    }
}

static bool link_configure(struct medium *medium, int64_t now_ns, struct error *error)
{
    struct link *link = medium->state;
    if (!link_check(medium, &link->parsed, error))
        return false;
    start_new_members(medium);
    link->generation++;
    configure_members(medium, now_ns);
    configure_pairs(medium, now_ns);

    const struct link_settings *values = settings_values(medium->settings, &link_table);
    bool changed = link->filter != values->filter;
    link->filter = medium->filter = values->filter;
    if (changed && link->filter)
        apply_new_filter(medium, now_ns);
    return true;
}

static size_t link_backlog(const struct medium *medium, uint32_t member)
{
    const struct link *link = medium->state;
    const struct link_member *own = &link->members[member];
    return line_backlog(&own->up) - own->up.background_count + (size_t)own->up_shaper.inside;
}

/* `to` may be PEER_ALL, as it is for a broadcast that has yet to be copied. */
static int64_t pair_least_delay(struct medium *medium, struct crossing crossing, uint32_t to)
{
    struct settings *settings = medium->settings;
    const struct link_settings *values =
        settings_for_pair(settings, &link_table, crossing.from_peer, to);
    const struct link_settings *sender =
        settings_for_peer(settings, &link_table, crossing.from_peer);
    const struct link_settings *receiver = settings_for_peer(settings, &link_table, to);
    const struct random_delay *delay = &values->own.delay;
    if (values->netem || values->filter || values->own.reorder.chance.share > 0)
        return 0;
    bool bounded = !delay->jitter_ns || delay->distribution == UNIFORM;
    return (bounded ? time_max(0, delay->mean_ns - delay->jitter_ns) : 0) +
           (crossing.from_end == END_BRIDGE ? 0 : sender->up_delay_ns) +
           (crossing.to_end == END_BRIDGE ? 0 : receiver->down_delay_ns);
}

/* A packet that goes on from here may be counted for any peer, since a router has the last word. */
static int64_t link_least_delay(struct medium *medium, struct crossing crossing)
{
    if (crossing.to_end != END_BRIDGE && !medium->members[crossing.to_end].branch)
        return pair_least_delay(medium, crossing, medium->member_peers[crossing.to_end]);
    int64_t least_ns = pair_least_delay(medium, crossing, PEER_ALL);
    const struct assignment *given;
    for (size_t i = 0; (given = settings_assignment(medium->settings, i)); i++) {
        if (given->scope.peer)
            least_ns = time_min(least_ns, pair_least_delay(medium, crossing, given->scope.peer));
        if (given->scope.to)
            least_ns = time_min(least_ns, pair_least_delay(medium, crossing, given->scope.to));
    }
    return least_ns;
}

static void link_report(struct medium *medium, int64_t end_ns, struct figure_sink *sink)
{
    const struct link *link = medium->state;
    uint64_t up_bytes = 0, down_bytes = 0;
    for (uint32_t i = 0; i < link->member_count; i++) {
        const struct link_member *member = &link->members[i];
        up_bytes += background_sent_bytes(member->up.background);
        down_bytes += background_sent_bytes(member->inward.background) +
                      background_sent_bytes(member->down.background);
    }
    if (up_bytes)
        sink->put(sink, "background_up_bps", 8 * (double)up_bytes / time_to_s(end_ns));
    if (down_bytes)
        sink->put(sink, "background_down_bps", 8 * (double)down_bytes / time_to_s(end_ns));
}

static void link_release(struct medium *medium)
{
    struct link *link = medium->state;
    for (uint32_t i = 0; i < link->member_count; i++) {
        line_release(&link->members[i].up);
        line_release(&link->members[i].inward);
        line_release(&link->members[i].down);
    }
    for (struct pair_line *own = link->first_pair_line; own; own = own->next)
        line_release(&own->line);
    hash_map_free(&link->paths, path_free);
    hash_map_free(&link->pair_lines, free);
    parsed_free(&link->parsed);
    free(link->members);
}

const struct medium_kind link_medium = {
    .name = "link",
    .summary = "A wire with delay, jitter, loss, a rate or a trace, and all of netem",
    .tables = (const struct setting_table *const[]){ &link_table, &roughness_table, NULL },
    .state_size = sizeof(struct link),
    .configure = link_configure,
    .send = link_send,
    .replaces = alternatives_replaces,
    .backlog = link_backlog,
    .least_delay = link_least_delay,
    .report = link_report,
    .release = link_release,
};
