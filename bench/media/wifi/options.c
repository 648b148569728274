#include "bench/media/wifi/options.h"

#include "bench/core/memory.h"
#include "bench/core/units.h"

#define AT(field) offsetof(struct wifi_options, field)

static const char *const standards[] = { "b", "g", "a", "n", "ac", "ax", NULL };
static const char *const modes[] = { "ap", "adhoc", NULL };

static const struct setting settings[] = {
    { "standard", SETTING_CHOICE, AT(standard), "g", NULL, NULL, standards, 0,
      "802.11b, g or n on 2.4 GHz; a, ac or ax on 5 GHz" },
    { "mode", SETTING_CHOICE, AT(mode), "ap", NULL, NULL, modes, 0,
      "Two hops through an access point, or one from station to station" },
    { "rate", SETTING_RATE, AT(rate_bps), NULL, "1Mbit", "4804Mbit", NULL, SETTING_PER_PEER,
      "One of the standard's rates; by default 11 (b), 54 (g, a), 144.4 (n), 866.7 or 1201 "
      "Mbit/s" },
    { "basic_rate", SETTING_RATE, AT(basic_rate_bps), NULL, "1Mbit", "54Mbit", NULL, 0,
      "The rate of broadcasts and beacons; if not given, 1 Mbit/s on 2.4 GHz and 6 on 5 GHz" },
    { "frame_error", SETTING_SHARE, AT(frame_error), "0%", NULL, NULL, NULL, SETTING_PER_PEER,
      "Chance that a data frame is garbled, for each attempt and listener" },
    { "usable_rate", SETTING_RATE, AT(usable_rate_bps), NULL, "1Mbit", "4804Mbit", NULL,
      SETTING_PER_PEER,
      "The highest rate that a weak signal can carry; every faster frame is garbled" },
    { "fallback", SETTING_SWITCH, AT(fallback), "false", NULL, NULL, NULL, SETTING_PER_PEER,
      "Step the rate down after two failures, and up towards `rate` after ten successes" },
    { "attempts", SETTING_COUNT, AT(attempts), "7", "1", "255", NULL, 0,
      "How many times a unicast frame is tried on each hop" },
    { "aggregation", SETTING_COUNT, AT(aggregation), NULL, "1", "256", NULL, 0,
      "Most frames in one transmission; by default 64 (n, ac) or 256 (ax)" },
    { "queue", SETTING_COUNT, AT(queue), "500", "1", "1000000", NULL, 0,
      "Frames that each station, and the access point, can queue" },
    { "lifetime", SETTING_TIME, AT(lifetime_ns), "500ms", "1ms", "1h", NULL, 0,
      "How long a frame may wait in one queue" },
    { "power_save", SETTING_SWITCH, AT(power_save), "false", NULL, NULL, NULL, SETTING_PER_PEER,
      "For the network, a bystander dozes and broadcasts wait for a beacon; for one peer, it dozes "
      "and its unicast waits too" },
    { "stay_awake", SETTING_TIME, AT(stay_awake_ns), "0ms", NULL, "1h", NULL, SETTING_PER_PEER,
      "How long a dozing peer stays awake after each frame of its own" },
    { "listen_interval", SETTING_COUNT, AT(listen_interval), "1", "1", "255", NULL,
      SETTING_PER_PEER,
      "A dozing peer wakes for one beacon in this many, and misses broadcasts after the others" },
    { "dtim", SETTING_COUNT, AT(dtim), "2", "1", "255", NULL, 0,
      "While any station dozes, broadcasts leave after one beacon in this many" },
    { "latecomers_join", SETTING_SWITCH, AT(latecomers_join), "false", NULL, NULL, NULL, 0,
      "Frames that come while held ones are being sent go with them, as in ns-3" },
    { "beacon_interval", SETTING_TIME, AT(beacon_interval_ns), "102.4ms", "10ms", "60s", NULL, 0,
      "Time between the access point's beacons" },
    { "multicast_to_unicast", SETTING_SWITCH, AT(multicast_to_unicast), "false", NULL, NULL, NULL,
      0, "The access point sends each station its own acknowledged copy of a broadcast" },
    { "isolation", SETTING_SWITCH, AT(isolation), "false", NULL, NULL, NULL, 0,
      "The access point passes nothing from one station to another" },
    { "block", SETTING_FILTER, AT(block), NULL, NULL, NULL, NULL, 0,
      "The access point drops the packets that match" },
    { "scan_every", SETTING_TIME, AT(scan_every_ns), "0s", NULL, NULL, NULL, SETTING_PER_PEER,
      "How often a station leaves the channel, at a phase of its own; 0 for never" },
    { "scan_length", SETTING_TIME, AT(scan_length_ns), "100ms", "1ms", "1h", NULL, SETTING_PER_PEER,
      "How long it stays away" },
    { "competing", SETTING_RATE, AT(competing_bps), "0bit", NULL, "10Gbit", NULL, 0,
      "Load that a neighbour's network offers on this channel, in 1500-byte packets" },
    { "competitors", SETTING_COUNT, AT(competitors), "1", "1", "32", NULL, 0,
      "How many of the neighbour's stations share the competing load" },
};

const struct setting_table wifi_table = SETTING_TABLE(settings, struct wifi_options);

bool wifi_options_peer_dozes(const struct medium *medium, uint32_t peer)
{
    const struct wifi_options *own = settings_for_peer(medium->settings, &wifi_table, peer);
    const struct assignment *given;
    for (size_t i = 0; own->power_save && (given = settings_assignment(medium->settings, i)); i++) {
        if (given->scope.peer == peer && given->setting->offset == AT(power_save))
            return true;
    }
    return false;
}

static struct quantity in_megabits(int64_t bps)
{
    return format_rate((bps + 50000) / 100000 * 100000);
}

/*
 * A rate between two of the standard's is rounded down while running, so that ramps work, and for
 * 802.11n and later, which have too many for anyone to know.
 */
static bool check_rate(struct medium *medium, const struct wifi_options *options, const char *name,
                       int64_t bps, bool running, struct error *error)
{
    struct phy phy = wifi_options_phy(options);
    struct phy_rate below;
    if (bps == SETTING_UNSET || phy_rate_at_most(&phy, bps, &below))
        return true;

    const char *standard = standards[options->standard];
    int64_t above_bps = phy_next_faster_bps(&phy, bps);
    if (!above_bps || below.bps > bps)
        return fail(error, "%s %s is beyond 802.11%s, whose %s is %s; change it or the standard",
                    name, format_rate(bps).text, standard, above_bps ? "slowest" : "fastest",
                    in_megabits(below.bps).text);
    if (!running && options->standard < STANDARD_N)
        return fail(error, "%s %s is not a rate of 802.11%s; the nearest are %s and %s", name,
                    format_rate(bps).text, standard, in_megabits(below.bps).text,
                    in_megabits(above_bps).text);
    if (running)
        warnings_add(medium->warnings, "%s: a %s between two of 802.11%s's is rounded down",
                     medium->name, name, standard);
    else
        warnings_add(medium->warnings, "%s: 802.11%s has no %s of %s; it is rounded down to %s",
                     medium->name, standard, name, format_rate(bps).text,
                     in_megabits(below.bps).text);
    return true;
}

static bool check_usable_rate(const struct wifi_options *options, struct error *error)
{
    if (options->usable_rate_bps == SETTING_UNSET)
        return true;
    struct phy phy = wifi_options_phy(options);
    struct phy_rate rate = wifi_options_rate(&phy, options->rate_bps, phy.usual_bps);
    while (options->fallback && phy_step_down(&phy, &rate))
        continue;
    if (!wifi_rate_exceeds(rate.bps, options->usable_rate_bps))
        return true;
    return fail(error, "usable_rate %s is below the %s %s, so nothing would arrive; %s",
                format_rate(options->usable_rate_bps).text,
                options->fallback ? "slowest fallback," : "rate,", in_megabits(rate.bps).text,
                options->fallback ? "raise it or lower the rate" : "set fallback = true");
}

static bool check_station(struct medium *medium, const struct wifi_options *options, bool running,
                          struct error *error)
{
    if (options->power_save && options->mode == WIFI_ADHOC)
        return fail(error, "power_save needs an access point to hold frames; turn it off, or set "
                           "mode = \"ap\"");
    if (options->scan_every_ns && options->scan_length_ns >= options->scan_every_ns)
        return fail(error, "scan_length (%s) must be shorter than scan_every (%s)",
                    format_time(options->scan_length_ns).text,
                    format_time(options->scan_every_ns).text);
    return check_rate(medium, options, "rate", options->rate_bps, running, error) &&
           check_usable_rate(options, error);
}

/* A setting of the access point's that an ad hoc network was given; NULL if none. */
static const char *needs_access_point(const struct medium *medium,
                                      const struct wifi_options *options,
                                      const struct wifi_options *before)
{
    if (options->isolation)
        return "isolation";
    if (options->multicast_to_unicast)
        return "multicast_to_unicast";
    /* A network that turns ad hoc while running keeps these two for its return. */
    if (before ? options->dtim != before->dtim : settings_given(medium->settings, "dtim"))
        return "dtim";
    if (before ? options->beacon_interval_ns != before->beacon_interval_ns
               : settings_given(medium->settings, "beacon_interval"))
        return "beacon_interval";
    return NULL;
}

static void warn_of_idle_settings(struct medium *medium)
{
    static const char *const pairs[][2] = {
        { "dtim", "power_save" },
        { "stay_awake", "power_save" },
        { "listen_interval", "power_save" },
        { "latecomers_join", "power_save" },
        { "scan_length", "scan_every" },
        { "competitors", "competing" },
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (settings_given(medium->settings, pairs[i][0]) &&
            !settings_given(medium->settings, pairs[i][1]))
            warnings_add(medium->warnings, "%s: %s has no effect until %s is set", medium->name,
                         pairs[i][0], pairs[i][1]);
    }
}

bool wifi_options_check(struct medium *medium, const struct wifi_options *before,
                        struct error *error)
{
    const struct wifi_options *options = settings_values(medium->settings, &wifi_table);
    bool running = before != NULL;
    if (!check_station(medium, options, running, error) ||
        !check_rate(medium, options, "basic_rate", options->basic_rate_bps, running, error))
        return false;
    for (uint32_t member = 0; member < medium->member_count; member++) {
        uint32_t peer = medium->member_peers[member];
        const struct wifi_options *own = settings_for_peer(medium->settings, &wifi_table, peer);
        if (own != options && !check_station(medium, own, running, error))
            return fail_at(error, "peer %u", peer);
    }

    const char *misplaced =
        options->mode == WIFI_ADHOC ? needs_access_point(medium, options, before) : NULL;
    if (misplaced)
        return fail(error, "%s needs an access point; leave it out, or set mode = \"ap\"",
                    misplaced);
    if (options->aggregation > 1 && options->standard < STANDARD_N)
        return fail(error, "802.11%s has no aggregation; set standard = \"n\", \"ac\" or \"ax\"",
                    standards[options->standard]);
    if (options->aggregation > wifi_options_phy(options).most_aggregated)
        return fail(error,
                    "aggregation is at most 64 in 802.11%s; lower it, or set standard = \"ax\"",
                    standards[options->standard]);
    warn_of_idle_settings(medium);
    return true;
}
