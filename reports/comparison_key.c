/* What the marks and terms in a comparison's tiles and tables mean. */
#include <stdlib.h>

#include "reports/comparison_columns.h"
#include "reports/comparison_sections.h"

static bool has_star(const struct comparison_layout *layout)
{
    for (size_t g = 0; g < layout->group_count; g++) {
        for (size_t i = 0; i < layout->groups[g].count; i++) {
            if (layout->groups[g].rows[i].best)
                return true;
        }
    }
    return false;
}

static bool is_tuned(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->row_count; i++)
        if (comparison->rows[i].tuned.count > AXIS_FIRST_VARIED)
            return true;
    return false;
}

void comparison_add_key(struct document *document, const struct comparison_layout *layout,
                        bool intervals)
{
    const struct metric_column *columns = layout_columns(layout);
    struct text terms = { 0 };
    text_add(&terms, "Figures are means.");
    if (columns == game_columns && layout_most(layout, METRIC(METRIC_LATENCY, STAT_MEAN)) >= 0)
        text_add(&terms, " Lag is the time from an input to its effect; lost input has none.");
    if (columns == game_columns && layout_most(layout, METRIC(METRIC_REMOTE_LAG, STAT_MEAN)) >= 0)
        text_add(&terms, " Remote lag is the time from another player's input to seeing it.");
    if (is_tuned(layout->comparison))
        text_add(&terms, " Tuned values are in brackets.");
    if (columns == silent_columns)
        text_add(&terms,
                 " A player is starved while the network owes them data and delivers none.");
    if (layout_most(layout, METRIC(METRIC_STALENESS)) > 0)
        text_add(&terms, " Staleness is the age of a player's view of those nearby.");
    if (layout_most(layout, METRIC(METRIC_BYSTANDER_DELAY)) > 0)
        text_add(&terms, " Bystanders is the delay of other traffic.");
    const char *star = layout->comparison->recommendation.text
                           ? " marks the one to use. "
                           : " marks those that nothing beats or, where each has its price, the "
                             "one that stalls least. ";
    bool starred = has_star(layout);
    document_say(document, BLOCK_NOTE, IN_TEXT, "%s%s%s%s", starred ? "*" : "", starred ? star : "",
                 intervals ? "± is the 95% interval. " : "", terms.data);
    document_say(document, BLOCK_NOTE, IN_PAGES, "%s%s%s", starred ? "★" : "", starred ? star : "",
                 terms.data);
    free(terms.data);
}
