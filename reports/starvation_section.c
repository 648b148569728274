/* What the packets alone say that each player went through. */
#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/judge/run_findings.h"
#include "probes/measure/cause_names.h"
#include "probes/measure/histogram.h"
#include "probes/measure/json.h"
#include "reports/metric_display.h"
#include "reports/outline.h"

enum { PEERS_IN_TEXT = 8, PEERS_IN_PAGES = 16, LISTED_STARVATIONS = 10 };

static void add_peer_table(struct document *document, const json_t *result, unsigned shown,
                           size_t most)
{
    static const struct metric_column columns[] = {
        COLUMN(IN_ALL, METRIC_GOT_IN),
        COLUMN(IN_ALL, METRIC_REJOIN),
        COLUMN(IN_ALL, METRIC_STARVED_RATIO),
        COLUMN(IN_ALL, METRIC_CUT_OFF),
        COLUMN(IN_ALL, METRIC_UP_RATE),
        COLUMN(IN_ALL, METRIC_DOWN_RATE),
        { 0 },
    };
    const json_t *peers = json_object_get(result, "peers");
    struct block *table = document_block(document, BLOCK_TABLE, shown);
    block_column(table, "Peer", false, IN_ALL);
    table_add_columns(table, columns, peers);
    json_t *chosen = choose_greatest(peers, METRIC(METRIC_STARVED_RATIO), most), *peer;
    size_t index;
    json_array_foreach(chosen, index, peer) {
        block_add(table, "%s", SHOW_ENTRY(peer, METRIC_PEER));
        table_add_metrics(table, columns, peer);
    }
    json_decref(chosen);
    if (json_array_size(peers) > most)
        document_say(document, BLOCK_TEXT, shown, "The %zu that starved most, of %zu peers.", most,
                     json_array_size(peers));
}

static void add_causes(struct document *document, const json_t *result, unsigned shown)
{
    const char *causes[BLAME_COUNT];
    const json_t *shares = metric_json(METRIC_STARVED_CAUSES, result);
    size_t count = keys_by_size(shares, causes, COUNT_OF(causes));
    struct text text = { 0 };
    for (size_t i = 0; i < count && json_figure_at(shares, causes[i]) >= 0.005; i++)
        text_add(&text, "%s%s %s", i ? ", " : "", causes[i],
                 show_share(json_figure_at(shares, causes[i])).text);
    if (text.data)
        document_say(document, BLOCK_TEXT, shown, "Starvation by cause: %s.", text.data);
    free(text.data);
}

static void add_starvation(struct block *block, const char *lead, const json_t *flow)
{
    /* The table above puts a flow's starvation down to its receiver, so this does too. */
    char *text = starvation_text(flow, ENTRY_VALUE(flow, METRIC_TO));
    block_add(block, "%s%s (peer %s to peer %s).", lead, text, SHOW_ENTRY(flow, METRIC_FROM),
              SHOW_ENTRY(flow, METRIC_TO));
    free(text);
}

static void add_longest(struct document *document, const json_t *result, unsigned shown)
{
    const json_t *worst = most_starved_flow(result, 1);
    if (!worst)
        return;
    add_starvation(document_block(document, BLOCK_TEXT, shown & IN_TEXT), "Longest: ", worst);
    document_say(document, BLOCK_TEXT, IN_PAGES, "The longest starvation of each flow:");
    struct block *list = document_block(document, BLOCK_LIST, IN_PAGES);
    json_t *flow, *chosen = choose_greatest(json_object_get(result, "flows"),
                                            METRIC(METRIC_SPELL_LENGTH), LISTED_STARVATIONS);
    size_t index;
    json_array_foreach(chosen, index, flow)
        if (ENTRY_VALUE(flow, METRIC_SPELL_LENGTH) > 0)
            add_starvation(list, "", flow);
    json_decref(chosen);
}

/* The median over the flows to peer 1, or over those from it. */
static double usual_interval_ms(const json_t *result, enum metric_id hosts_end)
{
    struct histogram intervals = { 0 };
    size_t index;
    json_t *flow;
    json_array_foreach(json_object_get(result, "flows"), index, flow) {
        double interval_ms = ENTRY_VALUE(flow, METRIC_SEND_INTERVAL);
        if (ENTRY_VALUE(flow, hosts_end) == 1 && interval_ms > 0 && interval_ms < 1e9)
            histogram_add(&intervals, llround(interval_ms * 1e6));
    }
    double median_ms = histogram_percentile(&intervals, 0.5) / 1e6;
    histogram_release(&intervals);
    return median_ms;
}

static void add_rhythm(struct document *document, const json_t *result)
{
    double down_ms = usual_interval_ms(result, METRIC_FROM);
    double up_ms = usual_interval_ms(result, METRIC_TO);
    if (down_ms > 0 && up_ms > 0)
        document_say(document, BLOCK_TEXT, IN_ALL,
                     "Peer 1 usually sends every %s, and is sent to every %s.",
                     show_ms(down_ms).text, show_ms(up_ms).text);
    else if (down_ms > 0 || up_ms > 0)
        document_say(document, BLOCK_TEXT, IN_ALL, "The game usually sends every %s.",
                     show_ms(fmax(down_ms, up_ms)).text);
}

void section_starvation(struct document *document, const json_t *result)
{
    if (isnan(RUN_VALUE(result, METRIC_STARVED_RATIO)))
        return;
    /* The terminal is short of room, and a reference game's stalls say more. */
    bool brief = json_is_string(json_object_get(result, "topology")) &&
                 !isnan(RUN_VALUE(result, METRIC_STALL_RATIO));
    unsigned shown = brief ? IN_PAGES : IN_ALL;
    document_say(document, BLOCK_HEADING, IN_PAGES, "What the network gave each player");
    if (!brief)
        add_peer_table(document, result, IN_TEXT, PEERS_IN_TEXT);
    add_peer_table(document, result, IN_PAGES, PEERS_IN_PAGES);
    document_say(document, BLOCK_NOTE, IN_PAGES,
                 "A player is starved while the network owes them data and delivers none, for "
                 "100 ms or more. A sender's own silence does not count.");
    add_rhythm(document, result);
    add_causes(document, result, shown);
    add_longest(document, result, shown);
}
