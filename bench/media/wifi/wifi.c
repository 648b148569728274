/* The wifi medium: one 802.11 channel that every station hears. docs/wifi.md has the rules. */
#include <stdlib.h>

#include "bench/media/wifi/state.h"
#include "bench/network/roughness.h"

void station_init(struct station *station, struct wifi *wifi, enum role role, uint32_t number)
{
    struct random own = random_branch(&wifi->medium->random, (uint64_t)role << 32 | number);
    station->wifi = wifi;
    station->role = role;
    station->usable_bps = SETTING_UNSET;
    station->luck = random_branch(&own, 0);
    station->contender.random = random_branch(&own, 1);
    station->contender.window = wifi->phy.least_window;
}

/* Freezes the backoffs, so that they go on in the new standard's slots. */
static void change_timing(struct wifi *wifi, int64_t now_ns, const struct phy *phy)
{
    struct contention *contention = &wifi->contention;
    if (phy->slot_ns == contention->slot_ns && phy->difs_ns == contention->difs_ns)
        return;
    if (contention->slot_ns)
        contention_seize(contention, now_ns);
    contention->slot_ns = phy->slot_ns;
    contention->difs_ns = phy->difs_ns;
    contention->qos = phy->newest >= MODULATION_HT;
    wifi->idle_from_ns = time_max(wifi->idle_from_ns, now_ns);
    wifi->unanswered = false;
    contention_resume(contention, wifi->idle_from_ns);
}

static void configure_members(struct wifi *wifi, int64_t now_ns)
{
    struct medium *medium = wifi->medium;
    const struct phy *phy = &wifi->phy;
    struct phy_rate usual = wifi_options_rate(phy, wifi->options.rate_bps, phy->usual_bps);
    for (uint32_t i = 0; i < medium->member_count; i++) {
        const struct wifi_options *own =
            settings_for_peer(medium->settings, &wifi_table, medium->member_peers[i]);
        struct phy_rate rate = own->rate_bps == wifi->options.rate_bps
                                   ? usual
                                   : wifi_options_rate(phy, own->rate_bps, phy->usual_bps);
        links_configure(&wifi->members[i], own, &rate);
        holds_configure(&wifi->members[i], now_ns, own);
    }
}

void wifi_apply_settings(struct wifi *wifi, int64_t now_ns)
{
    const struct wifi_options *options = settings_values(wifi->medium->settings, &wifi_table);
    struct phy phy = wifi_options_phy(options);
    change_timing(wifi, now_ns, &phy);
    if (phy.adhoc != wifi->phy.adhoc) {
        access_point_hand_back(wifi, now_ns);
        wifi->beacon_due_ns = now_ns;
    }
    wifi->beacon_due_ns = time_min(wifi->beacon_due_ns, now_ns + options->beacon_interval_ns);

    wifi->stale = wifi->lossy = wifi->holding = false;
    wifi->options = *options;
    wifi->phy = phy;
    wifi->basic_rate = wifi_options_rate(&phy, options->basic_rate_bps, phy.basic_bps);
    wifi->aggregation = options->aggregation == SETTING_UNSET ? phy.most_aggregated
                                                              : (uint32_t)options->aggregation;
    configure_members(wifi, now_ns);
    competitors_configure(wifi, now_ns);
}

/* Settings wait for the channel to fall idle, but a newcomer may be sent to before that. */
static void start_new_members(struct wifi *wifi)
{
    struct medium *medium = wifi->medium;
    for (uint32_t i = 0; i < medium->member_count; i++) {
        struct station *member = &wifi->members[i];
        if (member->wifi)
            continue;
        station_init(member, wifi, ROLE_MEMBER, medium->member_peers[i]);
        struct phy_rate rate = wifi_options_rate(&wifi->phy, SETTING_UNSET, wifi->phy.usual_bps);
        member->up = member->down = (struct radio_link){ .rate = rate, .owner = member };
    }
}

static void start(struct medium *medium, int64_t now_ns)
{
    struct wifi *wifi = medium->state;
    const struct wifi_options *options = settings_values(medium->settings, &wifi_table);
    size_t most_stations = medium->member_capacity + 1U + MOST_COMPETITORS;

    medium->busy_ns = 0;
    wifi->medium = medium;
    wifi->phy = wifi_options_phy(options);
    wifi->timer = (struct timer){ .fire = channel_advance, .context = wifi };
    wifi->senders = allocate(most_stations, sizeof(struct contender *));
    contention_init(&wifi->contention, most_stations);

    wifi->members = allocate(medium->member_capacity, sizeof *wifi->members);
    start_new_members(wifi);
    station_init(&wifi->gateway, wifi, ROLE_GATEWAY, 0);
    wifi->beacon_due_ns = now_ns + random_time(&wifi->gateway.luck, options->beacon_interval_ns);

    channel_refresh(wifi, now_ns);
}

static bool configure(struct medium *medium, int64_t now_ns, struct error *error)
{
    struct wifi *wifi = medium->state;
    if (!wifi_options_check(medium, wifi->members ? &wifi->accepted : NULL, error))
        return false;
    wifi->accepted = *(const struct wifi_options *)settings_values(medium->settings, &wifi_table);
    if (!wifi->members) {
        start(medium, now_ns);
        return true;
    }
    start_new_members(wifi);
    wifi->stale = true;
    if (!wifi->contention.seized && !wifi->advancing)
        channel_refresh(wifi, now_ns);
    return true;
}

static void send_packet(struct medium *medium, int64_t now_ns, struct packet *packet)
{
    struct wifi *wifi = medium->state;
    bool from_bridge = packet->from_end == END_BRIDGE;
    /* What a member sends to an access point takes its airtime before it is blocked. */
    if ((from_bridge || !has_access_point(wifi)) && access_point_blocks(wifi, now_ns, packet))
        return;
    queue_add(from_bridge ? &wifi->gateway : &wifi->members[packet->from_end], now_ns, packet);
}

static size_t backlog(const struct medium *medium, uint32_t member)
{
    const struct wifi *wifi = medium->state;
    return queue_length(&wifi->members[member]);
}

static void report(struct medium *medium, int64_t end_ns, struct figure_sink *sink)
{
    const struct wifi *wifi = medium->state;
    double transmissions = (double)wifi->counts.transmissions;
    sink->put(sink, "collisions", (double)wifi->counts.collisions);
    sink->put(sink, "retransmissions", (double)wifi->counts.retransmissions);
    sink->put(sink, "beacons", (double)wifi->beacons);
    if (transmissions > 0) {
        sink->put(sink, "mean_rate_bps", wifi->counts.rate_sum_bps / transmissions);
        sink->put(sink, "frames_per_transmission", (double)wifi->counts.frames / transmissions);
    }
    double batches = (double)wifi->counts.batches;
    if (batches > 1) {
        int64_t span_ns = wifi->counts.last_batch_ns - wifi->counts.first_batch_ns;
        sink->put(sink, "dtim_batches", batches);
        sink->put(sink, "dtim_batch_frames", (double)wifi->counts.batched / batches);
        sink->put(sink, "dtim_batch_period_ms", 1000 * time_to_s(span_ns) / (batches - 1));
    }
    if (wifi->competitors && end_ns > 0)
        sink->put(sink, "competing_bps", (double)wifi->counts.competing_bits / time_to_s(end_ns));
}

static void release(struct medium *medium)
{
    struct wifi *wifi = medium->state;
    contention_release(&wifi->contention);
    free(wifi->senders);
    free(wifi->members);
    free(wifi->competitors);
}

static const struct setting_table *const tables[] = { &wifi_table, &roughness_table, NULL };

/* Every packet goes on the air, and no preamble is shorter. */
static int64_t least_delay(struct medium *medium, struct crossing crossing)
{
    (void)medium, (void)crossing;
    return 20 * NS_PER_US;
}

const struct medium_kind wifi_medium = {
    .name = "wifi",
    .summary = "One shared 802.11 channel: airtime, backoff, collisions, retries and beacons",
    .tables = tables,
    .state_size = sizeof(struct wifi),
    .radio = true,
    .configure = configure,
    .send = send_packet,
    .backlog = backlog,
    .least_delay = least_delay,
    .report = report,
    .release = release,
};
