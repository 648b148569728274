#include "bench/network/roughness.h"

#include <math.h>

#include "bench/core/memory.h"
#include "bench/network/episodes.h"

struct roughness_settings {
    struct episode_model stalls, outages;
    struct long_tail level;
    int64_t level_every_ns;
};

#define FIELD(name) offsetof(struct roughness_settings, name)

enum { PEER = SETTING_PER_PEER };

static const struct setting declared[] = {
    { "stall_every", SETTING_TIME, FIELD(stalls.every_ns), NULL, "10ms", "24h", NULL, PEER,
      "Mean time between a member's stalls, during which its packets wait, in order" },
    { "stall_length", SETTING_TIME, FIELD(stalls.length.median_ns), NULL, "1us", "1h", NULL, PEER,
      "Median length of a stall" },
    { "stall_tail", SETTING_TIME, FIELD(stalls.length.tail_ns), NULL, "1us", "1h", NULL, PEER,
      "One stall in a hundred lasts longer than this; unless given, all are alike" },
    { "stall_most", SETTING_TIME, FIELD(stalls.length.most_ns), NULL, "1us", "1h", NULL, PEER,
      "No stall lasts longer than this" },
    { "outage_every", SETTING_TIME, FIELD(outages.every_ns), NULL, "10ms", "24h", NULL, PEER,
      "Mean time between a member's outages, during which its packets are lost" },
    { "outage_length", SETTING_TIME, FIELD(outages.length.median_ns), NULL, "1us", "1h", NULL, PEER,
      "Median length of an outage" },
    { "outage_tail", SETTING_TIME, FIELD(outages.length.tail_ns), NULL, "1us", "1h", NULL, PEER,
      "One outage in a hundred lasts longer than this; unless given, all are alike" },
    { "outage_most", SETTING_TIME, FIELD(outages.length.most_ns), NULL, "1us", "1h", NULL, PEER,
      "No outage lasts longer than this" },
    { "wander", SETTING_TIME, FIELD(level.median_ns), NULL, "1us", "1h", NULL, PEER,
      "Median of a wandering delay, added to all that a member sends and receives" },
    { "wander_tail", SETTING_TIME, FIELD(level.tail_ns), NULL, "1us", "1h", NULL, PEER,
      "The wandering delay is above this for one hundredth of the time" },
    { "wander_most", SETTING_TIME, FIELD(level.most_ns), NULL, "1us", "1h", NULL, PEER,
      "The wandering delay never rises above this" },
    { "wander_every", SETTING_TIME, FIELD(level_every_ns), "10s", "1ms", "24h", NULL, PEER,
      "The wandering delay glides to a fresh level in this time" },
};

const struct setting_table roughness_table = SETTING_TABLE(declared, struct roughness_settings);

/* One direction of a member's traffic. */
struct lane {
    struct medium *medium;
    copy_callback *onward;
    uint32_t waiting;
    int64_t last_due_ns;
};

/* Glides between normal draws, one for each step of time. */
struct wander {
    struct random random;
    double phase; /* in steps, so that members do not turn together */
    int64_t step;
    double from, to;
};

struct rough_member {
    struct roughness_settings values;
    struct episodes stalls, outages;
    struct wander wander;
    struct lane lanes[2];
};

struct roughness {
    uint32_t started;
    struct rough_member members[];
};

struct episode_names {
    const char *every, *length, *tail, *most;
};

static const struct episode_names stall_names = { "stall_every", "stall_length", "stall_tail",
                                                  "stall_most" };
static const struct episode_names outage_names = { "outage_every", "outage_length", "outage_tail",
                                                   "outage_most" };

static bool needs(const char *name, const char *other, const char *example, struct error *error)
{
    return fail(error, "%s needs %s, such as \"%s\"", name, other, example);
}

static bool check_most(const struct long_tail *times, const char *median, const char *most,
                       struct error *error)
{
    return long_tail_check(&(struct long_tail){ times->median_ns, times->most_ns, 0 }, median, most,
                           error);
}

static bool check_episodes(const struct medium *medium, const struct episode_names *names,
                           const struct episode_model *model, struct error *error)
{
    if (model->every_ns > 0 && model->length.median_ns < 0)
        return needs(names->every, names->length, "100ms", error);
    return settings_check_needs(medium->settings, names->length, names->every, "10s", error) &&
           settings_check_needs(medium->settings, names->tail, names->every, "10s", error) &&
           settings_check_needs(medium->settings, names->most, names->every, "10s", error) &&
           long_tail_check(&model->length, names->length, names->tail, error) &&
           check_most(&model->length, names->length, names->most, error);
}

static bool check_values(struct medium *medium, uint32_t peer, struct error *error)
{
    const struct roughness_settings *values =
        settings_for_peer(medium->settings, &roughness_table, peer);
    if (values->level.median_ns > 0 && values->level.tail_ns < 0)
        return needs("wander", "wander_tail", "40ms", error);
    return settings_check_needs(medium->settings, "wander_tail", "wander", "10ms", error) &&
           settings_check_needs(medium->settings, "wander_every", "wander", "10ms", error) &&
           long_tail_check(&values->level, "wander", "wander_tail", error) &&
           settings_check_needs(medium->settings, "wander_most", "wander", "10ms", error) &&
           check_most(&values->level, "wander", "wander_most", error) &&
           check_episodes(medium, &stall_names, &values->stalls, error) &&
           check_episodes(medium, &outage_names, &values->outages, error);
}

static bool is_used(const struct medium *medium)
{
    for (size_t i = 0; i < COUNT_OF(declared); i++)
        if (settings_mentioned(medium->settings, declared[i].name))
            return true;
    return false;
}

bool roughness_check(struct medium *medium, struct error *error)
{
    if (!is_used(medium))
        return true;
    for (uint32_t i = 0; i < medium->member_count; i++)
        if (!check_values(medium, medium->member_peers[i], error))
            return false;
    return true;
}

static void start_member(struct medium *medium, struct rough_member *member, uint32_t peer)
{
    struct random all = random_stream(medium->random.state, "roughness");
    struct random own = random_branch(&all, peer);
    member->stalls.random = random_branch(&own, 0);
    member->outages.random = random_branch(&own, 1);
    member->wander = (struct wander){ .random = random_branch(&own, 2), .step = -1 };
    member->wander.phase = random_unit(&own);
}

void roughness_configure(struct medium *medium, int64_t now_ns)
{
    if (!medium->roughness && !is_used(medium))
        return;
    if (!medium->roughness)
        medium->roughness = allocate(1, sizeof(struct roughness) +
                                            medium->member_capacity * sizeof(struct rough_member));
    for (uint32_t i = 0; i < medium->member_count; i++) {
        struct rough_member *member = &medium->roughness->members[i];
        uint32_t peer = medium->member_peers[i];
        if (i >= medium->roughness->started)
            start_member(medium, member, peer);
        const struct roughness_settings *values =
            settings_for_peer(medium->settings, &roughness_table, peer);
        member->values = *values;
        episodes_configure(&member->stalls, now_ns, &values->stalls);
        episodes_configure(&member->outages, now_ns, &values->outages);
    }
    medium->roughness->started = medium->member_count;
}

static double draw_for_step(const struct wander *wander, int64_t step)
{
    struct random random = random_branch(&wander->random, (uint64_t)step);
    return random_normal(&random);
}

static int64_t level_at(struct rough_member *member, int64_t at_ns)
{
    if (member->values.level.median_ns <= 0)
        return 0;
    struct wander *wander = &member->wander;
    double steps = (double)at_ns / (double)member->values.level_every_ns + wander->phase;
    if ((int64_t)steps != wander->step) {
        wander->step = (int64_t)steps;
        wander->from = draw_for_step(wander, wander->step);
        wander->to = draw_for_step(wander, wander->step + 1);
    }
    /* A plain average would be calmer between two steps than at them. */
    double gone = steps - floor(steps), left = 1 - gone;
    double deviations = (left * wander->from + gone * wander->to) / sqrt(left * left + gone * gone);
    return long_tail_at(&member->values.level, deviations);
}

static void release(void *context, int64_t now_ns)
{
    struct packet *packet = context;
    struct lane *lane = packet->holder;
    lane->waiting--;
    lane->onward(lane->medium, now_ns, packet);
}

void roughness_pass(struct medium *medium, int64_t now_ns, struct packet *packet,
                    enum roughness_way way, copy_callback *onward)
{
    struct rough_member *member =
        &medium->roughness->members[way == FROM_MEMBER ? packet->from_end : packet->to_end];
    if (medium->filter && !medium->filter->matches(medium->filter, packet->frame, packet->size)) {
        onward(medium, now_ns, packet);
        return;
    }
    if (episodes_end(&member->outages, now_ns) > now_ns) {
        medium_drop(medium, now_ns, packet, DROP_OUTAGE);
        return;
    }
    struct lane *lane = &member->lanes[way];
    int64_t due_ns = episodes_end(&member->stalls, now_ns);
    packet_charge(packet, due_ns, CAUSE_HOLD);
    due_ns = lane->last_due_ns = time_max(lane->last_due_ns, due_ns + level_at(member, due_ns));
    packet_charge(packet, due_ns, CAUSE_WIRE);
    if (due_ns == now_ns && !lane->waiting) {
        onward(medium, now_ns, packet);
        return;
    }
    lane->medium = medium;
    lane->onward = onward;
    lane->waiting++;
    packet->holder = lane;
    packet->timer.fire = release;
    packet->timer.context = packet;
    timer_set(medium->events, &packet->timer, due_ns);
}
