/* Plots on one line, for the terminal. */
#include <math.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "probes/judge/run_findings.h"
#include "probes/measure/json.h"
#include "reports/metric_display.h"
#include "reports/outline.h"

enum { SPARKLINE_WIDTH = 50, TICS_SHOWN = 72, TICS_BEFORE = 18, MOST_DIGIT = 9 };

#define STEP_S 1e-4 /* the unit of an excerpt's steps */

static const char *const levels[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

static double greatest(const json_t *values, size_t from, size_t to)
{
    double most = NAN;
    for (size_t i = from; i < to; i++)
        if (json_is_number(json_array_get(values, i)))
            most = fmax(most, json_number_value(json_array_get(values, i)));
    return most;
}

/* The greatest of `values` in each of `width` columns. Returns the greatest of all. */
static double add_sparkline(struct text *text, const json_t *values, size_t width)
{
    size_t count = json_array_size(values), top_level = COUNT_OF(levels) - 1;
    double worst = greatest(values, 0, count), usual = 0;
    width = width < count ? width : count;
    for (size_t i = 0; i < width; i++)
        usual +=
            fmax(greatest(values, i * count / width, (i + 1) * count / width), 0) / (double)width;
    /* Headroom, so that a steady figure is a low, even line and not a solid bar. */
    double top = fmax(worst, 3 * usual);
    text_add(text, "%s", "");
    for (size_t i = 0; i < width; i++) {
        double most = greatest(values, i * count / width, (i + 1) * count / width);
        double height = most > 0 ? round(most / top * (double)top_level) : 0;
        text_add(text, "%s", isnan(most) ? " " : levels[(size_t)height]);
    }
    return worst;
}

void section_sparklines(struct document *document, const json_t *series)
{
    static const struct {
        const char *heading, *path;
    } lines[] = {
        { "Delay", "delay_ms.max" },
        { "Gaps", "gap_ms.max" },
        { "Stalls", "stall_ms.max" },
        { "Input lag", "input_latency_ms.max" },
    };
    struct block *table = document_block(document, BLOCK_TABLE, IN_TEXT);
    block_column(table, "", false, IN_TEXT);
    block_column(table, "Over time", false, IN_TEXT);
    block_column(table, "Worst", true, IN_TEXT);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct text plot = { 0 };
        double worst = add_sparkline(&plot, json_at(series, lines[i].path), SPARKLINE_WIDTH);
        if (worst > 0) {
            block_add(table, "%s", lines[i].heading);
            block_add(table, "%s", plot.data);
            block_add(table, "%s", show_ms(worst).text);
        }
        free(plot.data);
    }
}

/* In steps since the start of an excerpt. */
struct gap {
    size_t flow;
    double start, length;
};

enum { ANY_FLOW = -1 };

/* Of those that overlap the stretch; either of its ends may be NaN. */
static struct gap find_longest_gap(const json_t *excerpt, ptrdiff_t of_flow, double from, double to)
{
    /* A gap may have begun before the excerpt did. */
    size_t first = json_figure_at(excerpt, "from_s") > 0 ? 0 : 1;
    struct gap longest = { 0 };
    size_t index, i;
    json_t *flow, *step;
    json_array_foreach(json_object_get(excerpt, "flows"), index, flow) {
        if (of_flow != ANY_FLOW && (size_t)of_flow != index)
            continue;
        double at = 0;
        json_array_foreach(json_object_get(flow, "steps"), i, step) {
            double length = json_number_value(step);
            if (i >= first && length > longest.length && !(at > to || at + length < from))
                longest = (struct gap){ index, at, length };
            at += length;
        }
    }
    return longest;
}

/* The entry of `flows` with the same ends, and its place; ANY_FLOW if there is none. */
static ptrdiff_t find_flow(const json_t *flows, const json_t *ends)
{
    size_t index;
    json_t *flow;
    json_array_foreach(flows, index, flow)
        if (ENTRY_VALUE(flow, METRIC_FROM) == ENTRY_VALUE(ends, METRIC_FROM) &&
            ENTRY_VALUE(flow, METRIC_TO) == ENTRY_VALUE(ends, METRIC_TO))
            return (ptrdiff_t)index;
    return ANY_FLOW;
}

/* A game's longest silence may be in its lobby, so its worst stall or starvation comes first. */
static struct gap choose_gap(const json_t *excerpt, const struct findings *findings)
{
    const json_t *result = findings->result, *starved = most_starved_flow(result, 1);
    const json_t *wait = json_array_get(json_at(result, "game.worst_stalls"), 0);
    ptrdiff_t flow = ANY_FLOW;
    double at_s = json_figure_at(wait, "at_s"), length_ms = json_figure_at(wait, "length_ms");
    if (!wait && starved) {
        at_s = ENTRY_VALUE(starved, METRIC_SPELL_START);
        length_ms = ENTRY_VALUE(starved, METRIC_SPELL_LENGTH);
        flow = find_flow(json_object_get(findings->series, "flows"), starved);
    }
    /* Where the network held nothing back, a real game's silences are its own. */
    if (!wait && !starved && RUN_VALUE(result, METRIC_STARVED_RATIO) == 0 &&
        !json_is_string(json_object_get(result, "topology")) &&
        !(RUN_VALUE(result, METRIC_BATCH_PERIOD) > 0 && RUN_VALUE(result, METRIC_JITTER) > 1))
        return (struct gap){ 0 };
    double from_s = at_s - json_figure_at(excerpt, "from_s");
    double to_s = from_s + length_ms / 1e3;
    struct gap gap = find_longest_gap(excerpt, flow, from_s / STEP_S, to_s / STEP_S);
    if (flow == ANY_FLOW ? gap.length > 0 : gap.length > (to_s - from_s) / STEP_S / 2)
        return gap;
    /* No arrival ends the wait of a flow that was cut off. */
    if (flow != ANY_FLOW && from_s > 0 && ENTRY_VALUE(starved, METRIC_CUT_OFF) > 0)
        return (struct gap){ (size_t)flow, from_s / STEP_S, (to_s - from_s) / STEP_S };
    return find_longest_gap(excerpt, flow, NAN, NAN);
}

static void add_counts(struct text *text, const json_t *steps, double start, double period,
                       double least_end)
{
    unsigned counts[TICS_SHOWN] = { 0 };
    size_t used = 0, i;
    double at = 0;
    json_t *step;
    json_array_foreach(steps, i, step) {
        at += json_number_value(step);
        double column = floor((at - start) / period);
        if (column >= 0 && column < TICS_SHOWN)
            counts[(size_t)column]++;
        used = (size_t)fmin(fmax(column + 1, 0), TICS_SHOWN);
    }
    used = (size_t)fmin(fmax((double)used, (least_end - start) / period), TICS_SHOWN);
    text_add(text, "%s", "");
    for (i = 0; i < used; i++) {
        if (counts[i] > 0 && counts[i] <= MOST_DIGIT)
            text_add(text, "%u", counts[i]);
        else
            text_add(text, "%s", counts[i] ? "+" : "·");
    }
}

void section_arrival_strip(struct document *document, const struct findings *findings)
{
    const json_t *excerpts = json_object_get(findings->series, "arrivals");
    const json_t *excerpt = json_array_get(excerpts, json_array_size(excerpts) - 1);
    const json_t *result = findings->result, *flows = json_object_get(result, "flows");
    struct gap gap = choose_gap(excerpt, findings);
    const json_t *ends = json_array_get(json_object_get(findings->series, "flows"), gap.flow);
    bool by_tic = !isnan(RUN_VALUE(result, METRIC_PACKETS_PER_TIC));
    double period_ms = by_tic ? 1e3 / RUN_VALUE(result, METRIC_TIC_RATE)
                              : ENTRY_VALUE(json_array_get(flows, (size_t)find_flow(flows, ends)),
                                            METRIC_SEND_INTERVAL);
    double period = period_ms / 1e3 / STEP_S;
    if (!(period > 0 && gap.length > 1.5 * period))
        return;

    /* Columns are centred on an arrival, so that steady ones do not straddle two. */
    double start = gap.start - (fmin(floor(gap.start / period), TICS_BEFORE) + 0.5) * period;
    const json_t *flow = json_array_get(json_object_get(excerpt, "flows"), gap.flow);
    struct text strip = { 0 };
    add_counts(&strip, json_object_get(flow, "steps"), start, period, gap.start + gap.length);
    struct block *table = document_block(document, BLOCK_TABLE, IN_TEXT);
    char *heading = text_format("Arrivals in each %s, peer %s to peer %s, from %.1f s",
                                by_tic ? "tic" : show_ms(period_ms).text,
                                SHOW_ENTRY(ends, METRIC_FROM), SHOW_ENTRY(ends, METRIC_TO),
                                fmax(json_figure_at(excerpt, "from_s") + start * STEP_S, 0));
    block_column(table, heading, false, IN_TEXT);
    block_add(table, "%s", strip.data);
    free(heading);
    free(strip.data);
}
