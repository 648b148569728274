#include "probes/judge/diff_headline.h"

#include <stdlib.h>

#include "probes/measure/headline.h"

const char *diff_unfinished(const json_t *before, const json_t *after)
{
    if (json_is_true(json_object_get(after, "interrupted")))
        return "The second";
    return json_is_true(json_object_get(before, "interrupted")) ? "The first" : NULL;
}

static void word_changes(struct text *text, const struct change_list *changes)
{
    const size_t *counts = changes->with_verdict;
    if (counts[CHANGE_SAME] == changes->count) {
        text_add(text, "Nothing changed beyond noise, in %zu figures.", changes->count);
        return;
    }
    text_add(text, "Of %zu figures, %zu got worse and %zu better", changes->count,
             counts[CHANGE_WORSE], counts[CHANGE_BETTER]);
    if (counts[CHANGE_NEUTRAL])
        text_add(text, "; %zu only changed", counts[CHANGE_NEUTRAL]);
    text_add(text, "; %zu stayed within noise.", counts[CHANGE_SAME]);
    const struct figure_change *first = changes->items;
    while (counts[CHANGE_WORSE] && first->verdict != CHANGE_WORSE)
        first++;
    if (counts[CHANGE_WORSE])
        text_add(text, " The first regression is in %s.", first->metric);
}

void diff_headline_set(json_t *diff, const struct change_list *changes, const json_t *before,
                       const json_t *after)
{
    const char *unfinished = diff_unfinished(before, after);
    enum level level = changes->with_verdict[CHANGE_WORSE] ? LEVEL_BAD
                       : unfinished || changes->count == 0 ? LEVEL_UNKNOWN
                                                           : LEVEL_GOOD;
    struct text text = { 0 };
    if (unfinished)
        text_add(&text, "%s was interrupted, so this passes nothing. ", unfinished);
    word_changes(&text, changes);
    if (headline_level(after) == LEVEL_FAILED && !unfinished) {
        level = LEVEL_FAILED;
        text_add(&text, " The newer result did not pass. %s", headline_text(after));
    }
    headline_set(diff, level, "%s", text.data);
    free(text.data);
}
