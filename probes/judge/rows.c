#include "probes/judge/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/judge/student.h"

static const struct row_metric unmeasured = { .mean = NAN, NAN, NAN, NAN, NAN };

static void add_metric(struct summary_row *row, const struct metric *metric)
{
    double *samples = allocate(row->run_count, sizeof *samples);
    for (size_t i = 0; i < row->run_count; i++)
        samples[i] = kept_run_metric(row->runs[i], metric)->value;
    struct estimate estimate = estimate_mean(samples, row->run_count);
    free(samples);

    /* What cannot be negative has no negative mean either. */
    double low = estimate.mean - estimate.margin;
    bool has_sign = metric_table[metric->id].may_be_negative || estimate.least < 0;
    row->metrics =
        grow(row->metrics, &row->metric_capacity, row->metric_count + 1, sizeof *row->metrics);
    row->metrics[row->metric_count++] = (struct row_metric){
        .metric = metric,
        .count = estimate.count,
        .mean = estimate.mean,
        .low = low < 0 && !has_sign ? 0 : low,
        .high = estimate.mean + estimate.margin,
        .least = estimate.least,
        .most = estimate.most,
    };
}

void row_summarise(struct summary_row *row)
{
    row->check = ROW_UNCHECKED;
    row_drop_metrics(row);
    /* Its runs seldom differ in their metrics, and a sweep may have a row for every run. */
    row->metric_capacity = row->run_count ? row->runs[0]->metric_count : 0;
    row->metrics = allocate(row->metric_capacity, sizeof *row->metrics);
    for (size_t i = 0; i < row->run_count; i++) {
        const struct kept_run *run = row->runs[i];
        if (kept_run_fault(run))
            row->check = ROW_FAILED;
        else if (run->expected && row->check == ROW_UNCHECKED)
            row->check = ROW_PASSED;
        for (size_t m = 0; m < run->metric_count; m++) {
            if (row_metric(row, *run->metrics[m].metric) == &unmeasured)
                add_metric(row, run->metrics[m].metric);
        }
    }
}

void row_drop_metrics(struct summary_row *row)
{
    free(row->metrics);
    row->metrics = NULL;
    row->metric_count = row->metric_capacity = 0;
}

void row_release(struct summary_row *row)
{
    combination_release(&row->combination);
    combination_release(&row->tuned);
    free(row->runs);
    free(row->metrics);
}

size_t row_failed_runs(const struct summary_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->run_count; i++)
        count += kept_run_fault(row->runs[i]) != NULL;
    return count;
}

size_t row_overloaded_runs(const struct summary_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->run_count; i++)
        count += row->runs[i]->overloaded;
    return count;
}

void figure_set_add(struct figure_set *figures, const struct summary_row *row)
{
    if (row->run_count == 0 || !kept_run_has_users_figures(row->runs[0]))
        return;
    for (size_t m = 0; m < row->metric_count; m++) {
        struct metric metric = *row->metrics[m].metric;
        if (metric.id != METRIC_GAME_FIGURE || metric.statistic != STAT_MEAN ||
            (row->runs[0]->topology && strcmp(metric.member, NEAR_STALENESS) == 0))
            continue;
        size_t at = 0;
        while (at < figures->count && !metric_equal(figures->items[at], metric))
            at++;
        figures->items = grow(figures->items, &figures->capacity, at + 1, sizeof metric);
        if (at == figures->count || metric.better == HIGHER_IS_BETTER)
            figures->items[at] = metric;
        figures->count += at == figures->count;
    }
}

const struct row_metric *row_metric(const struct summary_row *row, struct metric metric)
{
    size_t count = row->metric_count, i = metric_usual_place(&metric, count);
    for (size_t tried = 0; tried < count; tried++, i = i + 1 < count ? i + 1 : 0) {
        const struct metric *own = row->metrics[i].metric;
        if (own->id == metric.id && metric_equal(*own, metric))
            return &row->metrics[i];
    }
    return &unmeasured;
}

double row_mean(const struct summary_row *row, struct metric metric)
{
    return row_metric(row, metric)->mean;
}

double row_player_mean(const struct summary_row *row, size_t player, enum yardstick measure)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < row->run_count; i++) {
        const struct kept_players *players = &row->runs[i]->players;
        if (player < players->count && !isnan(players->items[player].values[measure])) {
            sum += players->items[player].values[measure];
            count++;
        }
    }
    return sum / count;
}

void row_word_tuned(struct text *out, const struct summary_row *row)
{
    for (size_t i = AXIS_FIRST_VARIED; i < row->tuned.count; i++)
        text_add(out, " %s %s=%s", i == AXIS_FIRST_VARIED ? "with" : "and", row->tuned.at[i].axis,
                 row->tuned.at[i].value);
}

struct combination group_heading(const struct row_group *group)
{
    struct combination heading = combination_copy(&group->rows[0]->combination);
    bool varied = combination_varies(&heading, group->axis);
    for (size_t a = 0; a < heading.count; a++) {
        struct axis_value *at = &heading.at[a];
        bool open = strcmp(at->axis, group->axis) == 0 && varied == (a >= AXIS_FIRST_VARIED);
        /* Where the command line is silent, each scenario chooses these for itself. */
        for (size_t i = 1; (a == AXIS_TOPOLOGY || a == AXIS_PLAYERS) && i < group->count; i++) {
            const char *other = group->rows[i]->combination.at[a].value;
            open |= !other || !at->value || strcmp(other, at->value) != 0;
        }
        if (open)
            at->value = NULL;
    }
    return heading;
}
