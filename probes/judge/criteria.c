#include "probes/judge/criteria.h"

#include <stdlib.h>

#include "bench/core/memory.h"

static const struct criterion speed = {
    "more speed", "speed", { .id = METRIC_SPEED }, .scale = 100, "%"
};

/* By the yardstick. Bandwidth is no part of how a game feels, so it only breaks ties. */
static const struct criterion felt[YARD_BANDWIDTH] = {
    [YARD_INPUT_LAG] = { "less input latency", "input latency", .scale = 1, " ms" },
    [YARD_REMOTE_LAG] = { "less remote lag", "remote lag", .scale = 1, " ms" },
    [YARD_FROZEN] = { "fewer stalls", "stalls", .scale = 100, "%" },
    [YARD_LOST_INPUT] = { "fewer lost or repeated commands", "lost or repeated commands",
                          .scale = 100, "%" },
    [YARD_CORRECTIONS] = { "fewer corrections", "corrections", .scale = 1, " a second" },
};

static const struct criterion traffic_criteria[] = {
    { "less delay", "delay", { .id = METRIC_DELAY, STAT_MEAN }, .scale = 1, " ms" },
    { "less jitter", "jitter", { .id = METRIC_JITTER }, .scale = 1, " ms" },
    { "fewer drops", "drops", { .id = METRIC_DROP_SHARE }, .scale = 100, "%" },
    { 0 },
};

/* A game's tics show how it copes with starvation. Without them, starvation is all there is. */
static const struct criterion starvation = {
    "less starvation", "starvation", { .id = METRIC_STARVED_RATIO },
    .scale = 100,      "%",          .required = true
};
static const struct criterion cut_offs = {
    "fewer peers cut off", "peers cut off", { .id = METRIC_CUT_OFF_SHARE }, .scale = 100, "%"
};
static const struct criterion dropouts = {
    "fewer dropouts", "dropouts", { .id = METRIC_DROPOUT_SHARE }, .scale = 100, "%"
};

const struct criterion load_criteria[] = {
    { "the least delay for bystanders", NULL, { .id = METRIC_BYSTANDER_DELAY }, .scale = 1, " ms" },
    { "the fewest packets", NULL, { .id = METRIC_PACKETS_PER_TIC }, .scale = 1, " a tic" },
    { "the least traffic", NULL, { .id = METRIC_GOODPUT }, .scale = 1e-3, " kbit/s" },
    { 0 },
};

static void add(struct criterion_list *list, struct criterion criterion)
{
    list->items = grow(list->items, &list->capacity, list->count + 2, sizeof criterion);
    list->items[list->count++] = criterion;
}

static void add_all(struct criterion_list *list, const struct criterion *criteria)
{
    for (; criteria->advantage; criteria++)
        add(list, *criteria);
}

/* For the mean, and then for the worst-placed player. */
static void add_measure(struct criterion_list *list, enum yardstick measure)
{
    struct criterion criterion = felt[measure];
    criterion.metric = yardstick[measure].mean;
    add(list, criterion);
    text_list_add(&list->words, "%s for the worst-placed player", criterion.advantage);
    text_list_add(&list->words, "the worst-placed player's %s", criterion.cost);
    criterion.advantage = list->words.items[list->words.count - 2];
    criterion.cost = list->words.items[list->words.count - 1];
    criterion.metric = yardstick[measure].worst;
    criterion.of_worst = true;
    add(list, criterion);
}

static void add_game(struct criterion_list *list)
{
    add(list, speed);
    add_measure(list, YARD_FROZEN);
    for (enum yardstick measure = 0; measure < COUNT_OF(felt); measure++)
        if (measure != YARD_FROZEN)
            add_measure(list, measure);
}

static void add_figure(struct criterion_list *list, struct metric figure, bool required)
{
    text_list_add(&list->words, "%s %s",
                  metric_better(figure) == HIGHER_IS_BETTER ? "more" : "less", figure.member);
    text_list_add(&list->words, "%s", figure.member);
    char **words = &list->words.items[list->words.count - 2];
    bool share = metric_unit(figure) == UNIT_SHARE;
    add(list, (struct criterion){ words[0], words[1], figure, share ? 100 : 1, share ? "%" : "",
                                  required, false });
}

struct criterion_list criteria_for(const struct row_group *group, bool game)
{
    bool programs = kept_run_is_of_programs(group->rows[0]->runs[0]);
    struct criterion_list list = { 0 };
    if (programs) {
        add(&list, cut_offs);
        add(&list, dropouts);
    }
    if (programs && !game)
        add(&list, starvation);
    if (game)
        add_game(&list);
    else
        add_all(&list, traffic_criteria);
    struct figure_set figures = { 0 };
    for (size_t i = 0; i < group->count; i++)
        figure_set_add(&figures, group->rows[i]);
    for (size_t i = 0; i < figures.count; i++)
        add_figure(&list, figures.items[i], programs);
    free(figures.items);
    return list;
}

void criteria_add_bandwidth(struct criterion_list *list)
{
    add(list, (struct criterion){
                  "less traffic", "traffic", { .id = METRIC_GOODPUT }, .scale = 1e-3, " kbit/s" });
}

void criteria_release(struct criterion_list *list)
{
    free(list->items);
    text_list_release(&list->words);
}

bool criterion_is_lacking(const struct criterion *criterion, const struct summary_row *row,
                          const struct summary_row *other)
{
    return criterion->required && row_metric(row, criterion->metric)->count == 0 &&
           row_metric(other, criterion->metric)->count > 0;
}

enum difference_kind criteria_lead(const struct criterion *criteria, const struct summary_row *a,
                                   const struct summary_row *b)
{
    enum difference_kind greatest = DIFFERENCE_SMALL;
    for (; criteria->advantage && greatest != DIFFERENCE_REAL; criteria++) {
        enum difference_kind lead = criterion_is_lacking(criteria, b, a)
                                        ? DIFFERENCE_NOISY
                                        : difference_lead(criteria->metric, a, b);
        if (lead > greatest)
            greatest = lead;
    }
    return greatest;
}
