/* A comparison's tables of figures, with a line for each combination. */
#include "reports/comparison_sections.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports/comparison_columns.h"

enum { BAR_WIDTH = 8, MOST_FIGURES = 8 };

/* In the same unit as the mean beside it, which is left off where it can be. NULL if none. */
static char *margin_text(const struct summary_row *row, struct metric metric)
{
    double margin = row_metric(row, metric)->high - row_mean(row, metric);
    if (!(margin > 5e-3 * fabs(row_mean(row, metric))))
        return NULL;
    struct quantity shown = show_value(metric, margin), mean = show_row_mean(row, metric);
    char *unit = strpbrk(shown.text, " %");
    if (unit && text_ends(mean.text, unit))
        *unit = '\0';
    return text_format("±%s", shown.text);
}

static const struct metric_column *add_columns(struct block *table,
                                               const struct comparison_layout *layout)
{
    const struct metric_column *fields = layout_columns(layout);
    char *axis = text_copy(layout->axis);
    if (strcmp(axis, "topology") == 0 || strcmp(axis, "scenario") == 0 ||
        strcmp(axis, "players") == 0)
        axis[0] = (char)toupper(axis[0]);
    block_column(table, axis, false, IN_ALL);
    free(axis);
    block_column(table, "Check", false, 0);
    for (const struct metric_column *field = fields; field->shown; field++) {
        /* Those that only pages have room for are left out there too if they are all zero. */
        double most = layout_most(layout, field->metric);
        block_column(table, column_heading(field).text, true,
                     isnan(most) || (most == 0 && field->shown != IN_ALL) ? 0 : field->shown);
        if (field != fields)
            continue;
        block_column(table, "", false, IN_TEXT);
        for (size_t i = 0; i < layout->figures.count && i < MOST_FIGURES; i++)
            block_column(table, layout->figures.items[i].member, true, IN_ALL);
    }
    return fields;
}

/* It is the second column, because a terminal drops columns from the right. */
static void add_check(struct block *table, const struct summary_row *row)
{
    enum row_check check = row->check;
    if (check == ROW_UNCHECKED) {
        block_add(table, "%s", "");
        return;
    }
    size_t failed = row_failed_runs(row);
    struct cell *cell = failed > 0 && failed < row->run_count
                            ? block_add(table, "FAIL %zu/%zu", failed, row->run_count)
                            : block_add(table, check == ROW_PASSED ? "pass" : "FAIL");
    cell->tone = check == ROW_PASSED ? TONE_GOOD : TONE_BAD;
    table->columns[1].shown = IN_ALL;
}

static void add_figures(struct block *table, const struct figure_set *figures,
                        const struct summary_row *row)
{
    for (size_t i = 0; i < figures->count && i < MOST_FIGURES; i++)
        block_add(table, "%s", show_row_mean(row, figures->items[i]).text)->detail =
            margin_text(row, figures->items[i]);
}

/* The bar beside the first figure is drawn against `most`. */
static void add_row(struct block *table, const struct comparison_layout *layout,
                    const struct metric_column *fields, const struct layout_row *placed,
                    double most)
{
    const struct summary_row *row = placed->row;
    struct text label = { 0 };
    text_add(&label, "%s", placed->label);
    for (size_t i = AXIS_FIRST_VARIED; i < row->tuned.count; i++)
        text_add(&label, "%s%s%s", i == AXIS_FIRST_VARIED ? " (" : ", ", row->tuned.at[i].value,
                 i + 1 == row->tuned.count ? ")" : "");
    block_add(table, "%s%s", label.data, row_overloaded_runs(row) ? " (late)" : "")->best =
        placed->best;
    free(label.data);
    add_check(table, row);
    for (const struct metric_column *field = fields; field->shown; field++) {
        bool unmeasured =
            field->metric.id == METRIC_REMOTE_LAG && isnan(row_mean(row, field->metric));
        struct cell *cell = block_add(
            table, "%s", unmeasured ? "unmeasured" : show_row_mean(row, field->metric).text);
        if (table->shown != IN_TEXT || field < fields + (fields == state_columns ? 1 : 2))
            cell->detail = margin_text(row, field->metric);
        if (field == game_columns)
            cell->tone = tone_of_share(row_mean(row, field->metric));
        if (field == fields) {
            struct text bar = { 0 };
            text_add_bar(&bar, row_mean(row, field->metric) / most, BAR_WIDTH);
            block_add(table, "%s", bar.data);
            free(bar.data);
            add_figures(table, &layout->figures, row);
        }
    }
}

void comparison_add_groups(struct document *document, const struct comparison_layout *layout)
{
    for (size_t g = 0; g < layout->group_count && g < GROUPS_IN_TEXT; g++) {
        const struct layout_group *group = &layout->groups[g];
        if (layout->group_count > 1)
            document_say(document, BLOCK_HEADING, IN_TEXT, "%s", group->title);
        struct block *table = document_block(document, BLOCK_TABLE, IN_TEXT);
        const struct metric_column *fields = add_columns(table, layout);
        double most = fields == game_columns || fields == silent_columns
                          ? 1
                          : layout_most(layout, fields->metric);
        for (size_t i = 0; i < group->count; i++)
            add_row(table, layout, fields, &group->rows[i], most);
        if (group->verdict && layout->group_count > 1 && !verdicts_are_on_top(layout))
            document_say(document, BLOCK_TEXT, IN_TEXT, "%s", group->verdict->text);
    }
    if (layout->group_count > GROUPS_IN_TEXT)
        document_say(document, BLOCK_NOTE, IN_TEXT,
                     "And %zu more groups: --json, or `lagbench report DIR --format csv`, has all.",
                     layout->group_count - GROUPS_IN_TEXT);
}

void comparison_add_table(struct document *document, const struct comparison_layout *layout)
{
    struct block *table = document_block(document, BLOCK_TABLE, IN_PAGES);
    const struct metric_column *fields = add_columns(table, layout);
    bool cut = layout->group_count > GROUPS_IN_PAGES;
    for (size_t g = 0; g < layout->group_count && g < GROUPS_IN_PAGES; g++) {
        const struct layout_group *group = &layout->groups[g];
        cut |= group->count > MOST_LABELS;
        for (size_t c = 0; group->title[0] && c < table->column_count; c++)
            block_add(table, "%s", c ? "" : group->title)->heads = true;
        for (size_t i = 0; i < group->count && i < MOST_LABELS; i++)
            add_row(table, layout, fields, &group->rows[i], 1);
    }
    if (cut)
        document_say(document, BLOCK_NOTE, IN_PAGES,
                     "This page leaves some combinations out; `lagbench report DIR --format csv` "
                     "has them all.");
}
