/* A run in plain words, and the few figures that back them. */
#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/measure/json.h"
#include "reports/metric_display.h"
#include "reports/outline.h"

static bool is_only_reason(const json_t *result, const char *reason)
{
    return metric_value(metric_member(METRIC_DROPPED, reason, STAT_NONE), result) >=
           RUN_VALUE(result, METRIC_DROPPED);
}

/* No setting would have helped a player who was cut off, or waited for a slow or absent one. */
static void word_limit(struct text *text, const json_t *result)
{
    static const char *const beyond_help[] = {
        "outage", "partition",   "handover",    "slow_peer",
        "moved",  "nat_rebound", "absent_peer", "time_step"
    };
    double share = RUN_VALUE(result, METRIC_LIMITED_SHARE), unhelped = 0;
    for (size_t i = 0; i < COUNT_OF(beyond_help); i++)
        unhelped +=
            metric_value(metric_member(METRIC_STALL_CAUSES, beyond_help[i], STAT_NONE), result);
    if (share > 0 && !(unhelped > 0.5) && !json_array_size(json_object_get(result, "unreached")))
        text_add(text, "%s held the game up in %s of a peer's ticks; try a larger value. ",
                 json_text_at(result, "game.limited_by.setting"), show_share(share).text);
}

static void word_details(struct text *text, const json_t *result)
{
    double lost = RUN_VALUE(result, METRIC_LOST);
    double repeated = RUN_VALUE(result, METRIC_REPEATED);
    const char *key;
    if (RUN_VALUE(result, METRIC_WARM_UP) > 0)
        text_add(text, "The figures leave out the first %s. ", SHOW_RUN(result, METRIC_WARM_UP));
    if (RUN_VALUE(result, METRIC_BATCH_PERIOD) > 0)
        text_add(text, "Packets arrived in batches of up to %s, every %s. ",
                 SHOW_RUN(result, METRIC_BATCH_MAX), SHOW_RUN(result, METRIC_BATCH_PERIOD));
    if (keys_by_size(metric_json(METRIC_DROPPED, result), &key, 1))
        text_add(text, "%s of packets were dropped (%s%s). ", SHOW_RUN(result, METRIC_DROP_RATIO),
                 is_only_reason(result, key) ? "" : "chiefly ", key);
    if (lost > 0 || repeated > 0)
        text_add(text, "%s command%s lost and %s repeated. ", show_number(lost).text,
                 lost == 1 ? " was" : "s were", show_number(repeated).text);
    word_limit(text, result);
    if (RUN_VALUE(result, METRIC_EMULATOR_DROPPED) > 0)
        text_add(text, "lagbench itself dropped %s packets, which is not the network's doing. ",
                 SHOW_RUN(result, METRIC_EMULATOR_DROPPED));
}

/* A NULL label stands for the table's. */
static void add_figure(struct block *figures, const json_t *result, struct metric metric,
                       const char *label)
{
    double value = metric_value(metric, result);
    if (isnan(value))
        return;
    struct cell *cell = block_add(figures, "%s", show_value(metric, value).text);
    cell->detail = text_copy(label ? label : metric_label(metric).text);
    cell->tone = metric.id == METRIC_STALL_RATIO || metric.id == METRIC_STARVED_RATIO
                     ? tone_of_share(value)
                     : TONE_PLAIN;
}

void section_verdict(struct document *document, const json_t *result)
{
    struct text details = { 0 };
    word_details(&details, result);
    struct block *verdict = document_block(document, BLOCK_VERDICT, IN_ALL);
    block_add(verdict, "%s", headline_text(result));
    if (details.data)
        block_add(verdict, "%.*s", (int)details.length - 1, details.data);
    free(details.data);

    struct block *figures = document_block(document, BLOCK_FIGURES, IN_PAGES);
    add_figure(figures, result, METRIC(METRIC_STALL_RATIO), NULL);
    if (isnan(RUN_VALUE(result, METRIC_STALL_RATIO)))
        add_figure(figures, result, METRIC(METRIC_STARVED_RATIO), NULL);
    add_figure(figures, result, METRIC(METRIC_TICS_PER_SECOND), NULL);
    if (json_object_get(metric_json(METRIC_GAME_FIGURE, result), NEAR_STALENESS))
        add_figure(figures, result, METRIC(METRIC_GAME_FIGURE, STAT_P95, NEAR_STALENESS),
                   "Staleness, p95");
    else
        add_figure(figures, result, METRIC(METRIC_LATENCY, STAT_P95), NULL);
    add_figure(figures, result, METRIC(METRIC_DELAY, STAT_P50), "One-way delay, p50");
    add_figure(figures, result, METRIC(METRIC_GAP, STAT_MAX), "Longest gap");
    add_figure(figures, result, METRIC(METRIC_DROPPED), NULL);
    if (figures->cell_count < 6)
        add_figure(figures, result, METRIC(METRIC_GOODPUT), NULL);
}
