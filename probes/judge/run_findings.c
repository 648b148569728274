#include "probes/judge/run_findings.h"

#include <math.h>
#include <stdlib.h>

#include "probes/measure/cause_names.h"
#include "probes/measure/dropouts.h"
#include "probes/measure/flow_figures.h"
#include "probes/measure/headline.h"
#include "probes/measure/json.h"
#include "probes/measure/metric.h"
#include "probes/measure/wording.h"

/* Rules of thumb. The delays are those of ITU-T G.114. */
enum {
    NOTICEABLE_HARM_MS = 20,
    FAIR_WAIT_MS = 500,
    BAD_WAIT_MS = 1000,
    BAD_DELAY_MS = 400,
    ENOUGH_PACKETS = 20,
    PACKETS_IN_A_REAL_WAIT = 5,
    SILENT_S = 5,
};
#define BAD_DROP_SHARE 0.25

struct extreme {
    double value; /* NaN if nobody has it */
    const json_t *entry;
};

/* Over `peers` or `flows`. Flows of a few packets say nothing of a network. */
static struct extreme greatest(const json_t *result, const char *list, struct metric metric)
{
    struct extreme most = { NAN, NULL };
    size_t index;
    json_t *entry;
    json_array_foreach(json_object_get(result, list), index, entry) {
        double value = metric_entry_value(metric, entry);
        if (!isnan(value) && !(value <= most.value) &&
            !(ENTRY_VALUE(entry, METRIC_SENT) < ENOUGH_PACKETS))
            most = (struct extreme){ value, entry };
    }
    return most;
}

static double number_of(const json_t *peer)
{
    return ENTRY_VALUE(peer, METRIC_PEER);
}

static enum level level_of_wait(double ms)
{
    return ms >= BAD_WAIT_MS ? LEVEL_BAD : ms >= FAIR_WAIT_MS ? LEVEL_FAIR : LEVEL_GOOD;
}

static const char *main_cause(const json_t *shares)
{
    const char *cause;
    return keys_by_size(shares, &cause, 1) ? blame_summary(cause) : NULL;
}

/* Between two that lost each other, it is the guest who is named. */
static void find_cut_off(json_t *result)
{
    const json_t *named = NULL;
    size_t index, count = 0;
    json_t *peer;
    json_array_foreach(json_object_get(result, "peers"), index, peer) {
        if (isnan(ENTRY_VALUE(peer, METRIC_CUT_OFF)))
            continue;
        count++;
        named = !named || number_of(named) == 1 ? peer : named;
    }
    if (!named)
        return;
    struct text others = { 0 };
    if (count > 2)
        text_add(&others, " So were %zu others.", count - 1);
    headline_worsen(
        result, LEVEL_BAD, "Peer %.0f was cut off at %.1f s by %s, and never got back.%s",
        number_of(named), ENTRY_VALUE(named, METRIC_CUT_OFF),
        blame_summary(json_text_at(named, "cut_off_cause")), others.data ? others.data : "");
    free(others.data);
}

static bool has_tics(const json_t *peer)
{
    return ENTRY_VALUE(peer, METRIC_TIC_COUNT) > 0;
}

/* Only peers that lagbench started are known to be players, and of those the host may not be. */
static void find_absent(json_t *result)
{
    const json_t *peers = json_object_get(result, "peers");
    bool reference = json_is_string(json_object_get(result, "topology")), guests_tic = false;
    double last_heard_s = NAN;
    size_t index;
    json_t *peer;
    json_array_foreach(peers, index, peer) {
        guests_tic |= index > 0 && has_tics(peer);
        last_heard_s = index ? fmax(last_heard_s, ENTRY_VALUE(peer, METRIC_LAST_HEARD)) : NAN;
    }
    json_array_foreach(peers, index, peer) {
        bool started = !reference && index > 0 && json_object_get(peer, "command");
        double heard_s = ENTRY_VALUE(peer, METRIC_LAST_HEARD);
        if (has_tics(peer) || ENTRY_VALUE(peer, METRIC_FINAL_STALL) >= 0)
            continue;
        if (ENTRY_VALUE(peer, METRIC_STALL_RATIO) > 0 ||
            (started && json_is_null(json_object_get(peer, "got_in_s"))))
            headline_worsen(result, LEVEL_BAD, "Peer %.0f never got in.", number_of(peer));
        else if (started && guests_tic)
            headline_worsen(result, LEVEL_UNKNOWN,
                            "Peer %.0f ran no tic, though others did, so it may never have got in.",
                            number_of(peer));
        else if (started && isnan(ENTRY_VALUE(peer, METRIC_LEFT)) &&
                 last_heard_s - heard_s > SILENT_S)
            headline_worsen(result, LEVEL_UNKNOWN,
                            "Peer %.0f fell silent at %.1f s while others went on, so it may have "
                            "been dropped.",
                            number_of(peer), heard_s);
    }
}

/* A run that ends soon after a restart may only have given the peer too little time. */
static void find_stranded(json_t *result)
{
    size_t index;
    json_t *peer;
    json_array_foreach(json_object_get(result, "peers"), index, peer) {
        double at_s = ENTRY_VALUE(peer, METRIC_STRANDED);
        if (isnan(at_s))
            continue;
        if (ENTRY_VALUE(peer, METRIC_LEFT) > 0 ||
            json_figure_at(result, "duration_s") - at_s >= SILENT_S)
            headline_worsen(result, LEVEL_BAD,
                            "Peer %.0f never got back in after its restart at %.1f s.",
                            number_of(peer), at_s);
        else
            headline_worsen(
                result, LEVEL_UNKNOWN,
                "Peer %.0f restarted at %.1f s, and was not back in when the run ended.",
                number_of(peer), at_s);
    }
}

static void find_dropouts(json_t *result)
{
    size_t index;
    json_t *peer;
    json_array_foreach(json_object_get(result, "peers"), index, peer) {
        enum dropout dropout = dropout_of(result, peer);
        if (dropout == DROPOUT_LEFT)
            headline_worsen(result, LEVEL_UNKNOWN,
                            "Peer %.0f left early, at %.1f s, while others played on, so it may "
                            "have been dropped.",
                            number_of(peer), ENTRY_VALUE(peer, METRIC_LEFT));
        else if (dropout != DROPOUT_NONE)
            headline_worsen(result, LEVEL_UNKNOWN,
                            "Peer %.0f %s at %.1f s and never played again, so it may have hung.",
                            number_of(peer), dropout == DROPOUT_PAUSED ? "paused" : "began a match",
                            json_figure_at(peer, "last_report.at_s"));
    }
}

static void find_stalls(json_t *result)
{
    double stalled = RUN_VALUE(result, METRIC_STALL_RATIO);
    struct extreme worst = greatest(result, "peers", METRIC(METRIC_STALL_RATIO));
    struct extreme longest = greatest(result, "peers", METRIC(METRIC_STALL_LENGTH, STAT_MAX));
    enum level level = level_of_share(fmax(stalled, worst.value));
    bool by_length = level_of_wait(longest.value) > level;
    if (level == LEVEL_GOOD && !by_length)
        return;
    struct text text = { 0 };
    text_add(&text, "The game stalled %s of the time", show_share(stalled).text);
    if (RUN_VALUE(result, METRIC_SPEED) < FULL_SPEED)
        text_add(&text, " and ran at %.0f%% speed", 100 * RUN_VALUE(result, METRIC_SPEED));
    const json_t *causes = metric_json(METRIC_STALL_CAUSES, result);
    if (by_length) {
        text_add(&text, ", and peer %.0f once for %s", number_of(longest.entry),
                 show_ms(longest.value).text);
        level = level_of_wait(longest.value);
    } else if (level > level_of_share(stalled) || worst.value > 1.5 * stalled) {
        text_add(&text, "; for peer %.0f it was %s", number_of(worst.entry),
                 show_share(worst.value).text);
        causes = json_object_get(worst.entry, "stall_causes");
    }
    if (main_cause(causes))
        text_add(&text, ". The main cause was %s", main_cause(causes));
    const json_t *first = json_array_get(json_at(result, "game.worst_stalls"), 0);
    if (json_figure_at(first, "length_ms") >= FAIR_WAIT_MS)
        text_add(&text, ". Peer %.0f waited longest, for %s at %.1f s",
                 json_figure_at(first, "peer"), show_ms(json_figure_at(first, "length_ms")).text,
                 json_figure_at(first, "at_s"));
    headline_worsen(result, level, "%s.", text.data);
    free(text.data);
}

const json_t *most_starved_flow(const json_t *result, double least_packets)
{
    const json_t *most = NULL;
    size_t index;
    json_t *flow;
    json_array_foreach(json_object_get(result, "flows"), index, flow)
        if (ENTRY_VALUE(flow, METRIC_SPELL_PACKETS) >= least_packets &&
            !(ENTRY_VALUE(flow, METRIC_SPELL_LENGTH) <= ENTRY_VALUE(most, METRIC_SPELL_LENGTH)))
            most = flow;
    return most;
}

char *starvation_text(const json_t *flow, double peer)
{
    double length_ms = ENTRY_VALUE(flow, METRIC_SPELL_LENGTH);
    json_t *whole = flow_unpacked(flow);
    char *text = text_format("Peer %.0f was starved for %s at %.1f s, by %s", peer,
                             length_ms < 1e3 ? show_ms(length_ms).text
                                             : show_with_unit(length_ms / 1e3, " s").text,
                             ENTRY_VALUE(flow, METRIC_SPELL_START),
                             blame_summary(json_text_at(whole, "longest_starvation.cause")));
    json_decref(whole);
    return text;
}

/* A game with tics shows for itself what short waits cost it. */
static void find_starvation(json_t *result, bool ticked)
{
    const json_t *flow = most_starved_flow(result, ticked ? PACKETS_IN_A_REAL_WAIT : 1);
    if (!flow)
        return;
    enum level level = level_of_wait(ENTRY_VALUE(flow, METRIC_SPELL_LENGTH));
    char *longest = starvation_text(flow, ENTRY_VALUE(flow, METRIC_SPELL_PEER));
    if (level == LEVEL_BAD)
        headline_worsen(result, level, "%s.", longest);
    struct extreme worst = greatest(result, "flows", METRIC(METRIC_STARVED_RATIO));
    double peer = ENTRY_VALUE(worst.entry, METRIC_SPELL_PEER);
    json_t *whole = flow_unpacked(worst.entry);
    if (!ticked && !isnan(peer) && worst.value >= FAIR_SHARE)
        headline_worsen(result, level_of_share(worst.value),
                        "Peer %.0f was starved %s of the time, chiefly by %s. The longest wait was "
                        "%s, at %.1f s.",
                        peer, show_share(worst.value).text,
                        main_cause(json_object_get(whole, "starved_causes")),
                        show_ms(ENTRY_VALUE(worst.entry, METRIC_SPELL_LENGTH)).text,
                        ENTRY_VALUE(worst.entry, METRIC_SPELL_START));
    if (level == LEVEL_FAIR)
        headline_worsen(result, level, "%s.", longest);
    json_decref(whole);
    free(longest);
}

/* A sender that waits for an answer owes nothing more, so it may be cut off and never starve. */
static void find_last_silence(json_t *result)
{
    size_t index;
    json_t *flow;
    json_array_foreach(json_object_get(result, "flows"), index, flow)
        if (ENTRY_VALUE(flow, METRIC_LAST_GAP) >= BAD_WAIT_MS)
            headline_worsen(result, LEVEL_UNKNOWN,
                            "Peer %.0f heard nothing from peer %.0f for the last %s, after the "
                            "network had withheld packets, so it may have been cut off.",
                            ENTRY_VALUE(flow, METRIC_TO), ENTRY_VALUE(flow, METRIC_FROM),
                            show_ms(ENTRY_VALUE(flow, METRIC_LAST_GAP)).text);
}

/* With no tics, games that have all hung look like a network that owes nothing. */
static void find_general_silence(json_t *result)
{
    double heard_s = greatest(result, "peers", METRIC(METRIC_LAST_HEARD)).value;
    double silent_s = RUN_VALUE(result, METRIC_DURATION) - heard_s;
    size_t index;
    json_t *peer;
    json_array_foreach(json_object_get(result, "peers"), index, peer)
        if (index > 0 && json_object_get(peer, "command") && !json_at(peer, "last_report") &&
            isnan(ENTRY_VALUE(peer, METRIC_LEFT)) && silent_s > fmax(SILENT_S, heard_s))
            headline_worsen(result, LEVEL_UNKNOWN,
                            "No data crossed after %.1f s, though the peers ran on for most of "
                            "the run, so the game may have hung.",
                            heard_s);
}

/* How many times as long other traffic takes as without the game; 0 if nobody would notice. */
static double harm_to_bystanders(const json_t *result)
{
    double worst = 0;
    size_t index;
    json_t *medium;
    json_array_foreach(json_object_get(result, "media"), index, medium) {
        double delay_ms = ENTRY_VALUE(medium, METRIC_MEDIUM_FIGURE, .member = "bystander_delay_ms");
        double alone_ms =
            ENTRY_VALUE(medium, METRIC_MEDIUM_FIGURE, .member = "bystander_alone_delay_ms");
        if (alone_ms > 0 && delay_ms > alone_ms + NOTICEABLE_HARM_MS)
            worst = fmax(worst, delay_ms / alone_ms);
    }
    return worst;
}

static void find_flaws_in_play(json_t *result, const char *calm)
{
    double speed = RUN_VALUE(result, METRIC_SLOWEST_SPEED);
    struct extreme lost = greatest(result, "peers", METRIC(METRIC_LOST));
    double lost_share = RUN_VALUE(result, METRIC_LOST_SHARE) * RUN_VALUE(result, METRIC_PLAYERS) *
                        lost.value / RUN_VALUE(result, METRIC_LOST);
    struct extreme lag = greatest(result, "peers", METRIC(METRIC_LATENCY, STAT_P50));
    struct extreme stale =
        greatest(result, "peers", METRIC(METRIC_GAME_FIGURE, STAT_MEAN, NEAR_STALENESS));
    if (speed < FULL_SPEED && !json_is_true(json_object_get(result, "tic_rate_assumed")))
        headline_worsen(result, LEVEL_FAIR, "%s, but ran at %.0f%% speed.", calm, 100 * speed);
    if (lost_share >= FAIR_SHARE)
        headline_worsen(result, lost_share < BAD_DROP_SHARE ? LEVEL_FAIR : LEVEL_BAD,
                        "%s, but lost %s of peer %.0f's commands.", calm,
                        show_share(lost_share).text, number_of(lost.entry));
    if (lag.value > NOTICEABLE_LAG_MS)
        headline_worsen(result, lag.value < BAD_WAIT_MS ? LEVEL_FAIR : LEVEL_BAD,
                        "%s, but input took %s to show for peer %.0f.", calm,
                        show_ms(lag.value).text, number_of(lag.entry));
    if (stale.value > NOTICEABLE_LAG_MS)
        headline_worsen(result, stale.value < BAD_WAIT_MS ? LEVEL_FAIR : LEVEL_BAD,
                        "%s, but players saw each other %s late at worst (peer %.0f).", calm,
                        show_ms(stale.value).text, number_of(stale.entry));
}

/* What is dropped on its way to a peer that is not running costs nobody anything. */
static struct extreme greatest_loss(const json_t *result)
{
    struct extreme most = { NAN, NULL };
    size_t index;
    json_t *flow;
    json_array_foreach(json_object_get(result, "flows"), index, flow) {
        double sent = ENTRY_VALUE(flow, METRIC_SENT);
        double away = flow_dropped_while_away(flow);
        double share = ENTRY_VALUE(flow, METRIC_DROP_RATIO);
        if (away > 0)
            share = (share * sent - away) / (sent - away);
        if (sent - away >= ENOUGH_PACKETS && !isnan(share) && !(share <= most.value))
            most = (struct extreme){ share, flow };
    }
    return most;
}

static void find_flaws_in_traffic(json_t *result, const char *calm, bool ticked)
{
    struct extreme dropped = greatest_loss(result);
    struct extreme delay = greatest(result, "flows", METRIC(METRIC_DELAY, STAT_P50));
    if (harm_to_bystanders(result) > 0)
        headline_worsen(result, LEVEL_FAIR, "%s, but other traffic took %.1f times as long.", calm,
                        harm_to_bystanders(result));
    if (delay.value > NOTICEABLE_LAG_MS)
        headline_worsen(result, ticked || delay.value < BAD_DELAY_MS ? LEVEL_FAIR : LEVEL_BAD,
                        "%s, but packets took %s from peer %.0f to peer %.0f.", calm,
                        show_ms(delay.value).text, ENTRY_VALUE(delay.entry, METRIC_FROM),
                        ENTRY_VALUE(delay.entry, METRIC_TO));
    if (dropped.value >= BAD_SHARE)
        headline_worsen(result, ticked || dropped.value < BAD_DROP_SHARE ? LEVEL_FAIR : LEVEL_BAD,
                        "%s, though it lost %s of the packets from peer %.0f to peer %.0f.", calm,
                        show_share(dropped.value).text, ENTRY_VALUE(dropped.entry, METRIC_FROM),
                        ENTRY_VALUE(dropped.entry, METRIC_TO));
    if (RUN_VALUE(result, METRIC_EMULATOR_DROPPED) > 0)
        headline_worsen(result, LEVEL_UNKNOWN,
                        "lagbench itself dropped %.0f packets, so this was not quite the network "
                        "that was asked for.",
                        RUN_VALUE(result, METRIC_EMULATOR_DROPPED));
}

/* What can be said if nothing else is found. Free it. */
static char *calm_text(const json_t *result, bool ticked)
{
    double stalled = RUN_VALUE(result, METRIC_STALL_RATIO);
    double starved = RUN_VALUE(result, METRIC_STARVED_RATIO);
    if (ticked && stalled == 0)
        return text_copy("The game never stalled");
    if (ticked)
        return text_format("The game %s %s of the time",
                           stalled < FAIR_SHARE ? "ran smoothly, stalling" : "stalled",
                           show_share(stalled).text);
    if (starved == 0)
        return text_copy("The network never starved a player");
    return text_format("The network starved the players %s of the time", show_share(starved).text);
}

void run_findings_worsen(json_t *result)
{
    double delivered = RUN_VALUE(result, METRIC_DELIVERED);
    bool ticked = !isnan(RUN_VALUE(result, METRIC_STALL_RATIO));
    if (!(delivered > 0))
        headline_worsen(result, LEVEL_BAD, "No packet crossed the network.");
    find_cut_off(result);
    find_absent(result);
    find_stranded(result);
    find_dropouts(result);
    if (ticked)
        find_stalls(result);
    find_starvation(result, ticked);
    if (!ticked)
        find_last_silence(result);
    if (!ticked && (delivered < ENOUGH_PACKETS || isnan(RUN_VALUE(result, METRIC_STARVED_RATIO)))) {
        headline_worsen(result, LEVEL_UNKNOWN, "%.0f packet%s crossed, typically in %s one way%s.",
                        delivered, plural(delivered),
                        show_ms(RUN_VALUE(result, METRIC_DELAY, STAT_P50)).text,
                        delivered < ENOUGH_PACKETS ? ": too few for a verdict" : "");
        return;
    }
    if (!ticked && !json_is_string(json_object_get(result, "topology")))
        find_general_silence(result);
    char *calm = calm_text(result, ticked);
    headline_worsen(result, LEVEL_GOOD, "%s.", calm);
    find_flaws_in_play(result, calm);
    find_flaws_in_traffic(result, calm, ticked);
    free(calm);
}
