/* Verdicts on made-up runs, whose right answer is known. */
#include "tests/unit/unit.h"

#include <string.h>

#include "bench/core/memory.h"
#include "bench/core/random.h"
#include "probes/judge/changes.h"
#include "probes/measure/json.h"

enum { MOST_SEEDS = 5, COMMANDS = 4 * 35 * 60 };

struct entrant {
    const char *name;
    double latency_ms[MOST_SEEDS];
    double stall_ratio, lost_share;
    double slowdown; /* 0 is full speed */
    const char *failure;
};

static json_t *made_up_result(const struct entrant *entrant, size_t seed)
{
    double rate = 35 * (1 - entrant->slowdown);
    return json_pack(
        "{ss ss si si si si s{sf sf sf s{sf}} s[{sf}{sf}] s[s*]}", "driver", "sim", "topology",
        entrant->name, "seed", (int)seed, "players", 4, "tic_rate", 35, "duration_s", 60, "game",
        "tics_per_second", rate, "stall_ratio", entrant->stall_ratio, "lost_commands",
        entrant->lost_share * COMMANDS, "input_latency_ms", "mean", entrant->latency_ms[seed],
        "peers", "tics_per_second", rate, "tics_per_second", rate, "failures", entrant->failure);
}

static json_t *written_verdict(const struct comparison *comparison)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    json_t *head = comparison_json(comparison);
    assert_true(comparison_write(comparison, head, stream));
    fclose(stream);
    json_t *result = json_loads(text, 0, NULL);
    json_t *verdict = json_incref(json_array_get(json_at(result, "verdicts"), 0));
    json_decref(result);
    json_decref(head);
    free(text);
    return verdict;
}

static json_t *judge(const struct entrant *entrants, size_t count, size_t seeds)
{
    struct sweep_plan *plan = plan_new("compare", 1, seeds);
    text_list_add(&plan->axes, "topology");
    for (size_t i = 0; i < count; i++)
        plan_add(plan, combination_new("net", entrants[i].name, 4));
    struct comparison comparison;
    comparison_start(&comparison, plan, "", (struct shard){ 1, 1 });
    for (size_t job = 0; job < count * seeds; job++) {
        json_t *run = made_up_result(&entrants[job / seeds], job % seeds);
        kept_run_read(&comparison.runs[job], run);
        comparison.runs[job].result = spool_add(&comparison.results, "{}", 2);
        json_decref(run);
    }

    assert_true(comparison_conclude(&comparison, &(struct error){ 0 }));
    json_t *verdict = written_verdict(&comparison);
    comparison_release(&comparison);
    plan_free(plan);
    return verdict;
}

static void expect(const struct entrant *entrants, size_t count, size_t seeds, const char *outcome,
                   const char *text)
{
    json_t *verdict = judge(entrants, count, seeds);
    assert_string_equal(json_string_value(json_at(verdict, "text")), text);
    assert_string_equal(json_string_value(json_at(verdict, "outcome")), outcome);
    assert_int_equal(json_is_string(json_at(verdict, "winner")), strcmp(outcome, "winner") == 0);
    json_decref(verdict);
}

TEST(pairing_by_seed_sees_through_shared_luck)
{
    const struct entrant paired[] = { { .name = "a", .latency_ms = { 10, 50, 90 } },
                                      { .name = "b", .latency_ms = { 20, 61, 99 } } };
    expect(paired, 2, 3, "winner",
           "a wins, ahead of b with less input latency (50 ms against 60 ms).");

    const struct entrant shuffled[] = { paired[0], { .name = "b", .latency_ms = { 99, 20, 61 } } };
    expect(shuffled, 2, 3, "unclear",
           "No winner: a and b are too close to call in the noise of 3 seeds.");
}

TEST(one_seed_has_no_leader_within_a_period_of_the_clock)
{
    const struct entrant entrants[] = { { .name = "a", .latency_ms = { 10 } },
                                        { .name = "b", .latency_ms = { 38 } },
                                        { .name = "c", .latency_ms = { 70 } } };
    expect(entrants, 2, 1, "unclear", "No winner: a and b are too close to call on one seed.");
    expect(entrants, 3, 1, "unclear",
           "No winner: a and b are too close to call on one seed, ahead of c with less input "
           "latency (10 to 38 ms against 70 ms).");
    expect(entrants + 1, 2, 1, "leader",
           "b leads on this seed, ahead of c with less input latency (38 ms against 70 ms).");
}

TEST(a_figure_that_holds_for_one_rival_names_it)
{
    const struct entrant entrants[] = {
        { .name = "a", .latency_ms = { 10, 10 } },
        { .name = "b", .latency_ms = { 40, 40 } },
        { .name = "c", .latency_ms = { 40, 40 }, .stall_ratio = 0.05 },
    };
    expect(entrants, 3, 2, "winner",
           "a wins, ahead of b and c with fewer stalls (0% against 5% for c), less input latency "
           "(10 ms against 40 ms).");
}

TEST(a_certain_but_tiny_difference_is_a_tie)
{
    const struct entrant entrants[] = { { .name = "a", .latency_ms = { 10, 10 } },
                                        { .name = "b", .latency_ms = { 11, 11 } },
                                        { .name = "c", .latency_ms = { 40, 40 } } };
    expect(entrants, 3, 2, "tie",
           "a and b are level, ahead of c with less input latency (10 to 11 ms against "
           "40 ms).");
}

TEST(stalls_against_lost_commands_are_a_trade)
{
    const struct entrant entrants[] = { { .name = "wait", .stall_ratio = 0.2 },
                                        { .name = "repeat", .lost_share = 0.1 } };
    expect(entrants, 2, 3, "trade",
           "A trade: wait has fewer lost or repeated commands (0% against 10%); repeat has fewer "
           "stalls (0% "
           "against 20%).");
}

TEST(a_trade_among_many_lists_what_each_pays)
{
    const struct entrant entrants[] = { { .name = "wait", .stall_ratio = 0.2 },
                                        { .name = "repeat", .lost_share = 0.1 },
                                        { .name = "buffer", .latency_ms = { 80, 80 } },
                                        { .name = "mesh", .stall_ratio = 0.21 } };
    expect(entrants, 4, 2, "trade",
           "A trade: wait and mesh pay in stalls (20 to 21%); repeat pays in lost or repeated "
           "commands (10%); buffer pays in input latency (80 ms).");
}

TEST(a_noisy_disadvantage_still_denies_the_win)
{
    const struct entrant entrants[] = {
        { .name = "a", .latency_ms = { 20, 200 } },
        { .name = "b", .latency_ms = { 20, 20 }, .stall_ratio = 0.2 },
    };
    expect(entrants, 2, 2, "trade",
           "A trade: a has fewer stalls (0% against 20%); b has less input latency (20 ms against "
           "110 ms), though within the noise.");
}

TEST(games_that_crawl_or_fail_cannot_win)
{
    const struct entrant entrants[] = {
        { .name = "stuck", .slowdown = 0.95 },
        { .name = "broken", .failure = "desync" },
        { .name = "slow", .latency_ms = { 300, 300 }, .stall_ratio = 0.3, .slowdown = 0.3 },
    };
    expect(entrants, 3, 2, "winner", "slow wins. stuck hardly advances. broken fails.");
    expect(entrants, 2, 2, "none", "No winner. stuck hardly advances. broken fails.");
}

TEST(equal_rivals_seldom_get_a_winner)
{
    enum { TRIALS = 1000 };
    struct random random = random_stream(1, "rivals");
    int winners = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct entrant entrants[] = { { .name = "a" }, { .name = "b" } };
        for (size_t i = 0; i < 2 * MOST_SEEDS; i++)
            entrants[i % 2].latency_ms[i / 2] = 200 + 50 * random_normal(&random);
        json_t *verdict = judge(entrants, COUNT_OF(entrants), MOST_SEEDS);
        winners += json_is_string(json_at(verdict, "winner"));
        json_decref(verdict);
    }
    /* Only one of the five figures that share the 5% varies here. */
    assert_near((double)winners / TRIALS, 0.01, 0.008);
}

static struct comparison sweep_of(const struct entrant *entrant, size_t seeds)
{
    struct sweep_plan *plan = plan_new("compare", 1, seeds);
    plan_add(plan, combination_new("net", NULL, 4));
    struct comparison comparison;
    comparison_start(&comparison, plan, "", (struct shard){ 1, 1 });
    plan_free(plan);
    for (size_t seed = 0; seed < seeds; seed++) {
        json_t *result = made_up_result(entrant, seed);
        kept_run_read(&comparison.runs[seed], result);
        json_decref(result);
    }
    assert_true(comparison_conclude(&comparison, &(struct error){ 0 }));
    return comparison;
}

/* 0 or 1 for the entrant that `diff` finds better, and -1 for neither. */
static int better_by_diff(const struct entrant *entrants, size_t seeds)
{
    struct comparison before = sweep_of(&entrants[0], seeds), after = sweep_of(&entrants[1], seeds);
    struct change_list changes = { 0 };
    changes_between_comparisons(&changes, &before, &after);
    int better = changes.with_verdict[CHANGE_WORSE]    ? 0
                 : changes.with_verdict[CHANGE_BETTER] ? 1
                                                       : -1;
    changes_release(&changes);
    comparison_release(&before);
    comparison_release(&after);
    return better;
}

TEST(compare_and_diff_agree_about_the_same_runs)
{
    enum { TRIALS = 300 };
    struct random random = random_stream(1, "agreement");
    int decided = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct entrant entrants[] = { { .name = "a" }, { .name = "b" } };
        size_t seeds = 1 + trial % MOST_SEEDS;
        double shift = 20 * random_normal(&random), spread = 15 * random_unit(&random);
        for (size_t i = 0; i < 2 * seeds; i++)
            entrants[i % 2].latency_ms[i / 2] =
                150 + (i % 2 ? shift : 0) + spread * random_normal(&random);
        json_t *verdict = judge(entrants, 2, seeds), *best = json_at(verdict, "best");
        json_int_t better =
            json_array_size(best) == 1 ? json_integer_value(json_array_get(best, 0)) : -1;
        assert_int_equal(better_by_diff(entrants, seeds), better);
        decided += better >= 0;
        json_decref(verdict);
    }
    assert_in_range(decided, TRIALS / 5, TRIALS * 4 / 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairing_by_seed_sees_through_shared_luck),
        cmocka_unit_test(one_seed_has_no_leader_within_a_period_of_the_clock),
        cmocka_unit_test(a_figure_that_holds_for_one_rival_names_it),
        cmocka_unit_test(a_certain_but_tiny_difference_is_a_tie),
        cmocka_unit_test(stalls_against_lost_commands_are_a_trade),
        cmocka_unit_test(a_trade_among_many_lists_what_each_pays),
        cmocka_unit_test(a_noisy_disadvantage_still_denies_the_win),
        cmocka_unit_test(games_that_crawl_or_fail_cannot_win),
        cmocka_unit_test(equal_rivals_seldom_get_a_winner),
        cmocka_unit_test(compare_and_diff_agree_about_the_same_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
