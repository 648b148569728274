#include "tests/unit/unit.h"

#include "bench/core/events.h"
#include "bench/core/random.h"

enum { TIMERS = 500 };

struct probe_timer {
    struct timer timer;
    int64_t expected_ns; /* TIME_NEVER once cancelled or fired */
    int set_as;
};

static int64_t last_ns;
static int last_set_as;

static void check_order(void *context, int64_t now_ns)
{
    struct probe_timer *fired = context;
    assert_int_equal(now_ns, fired->expected_ns);
    assert_true(now_ns > last_ns || (now_ns == last_ns && fired->set_as > last_set_as));
    last_ns = now_ns;
    last_set_as = fired->set_as;
    fired->expected_ns = TIME_NEVER;
}

TEST(timers_fire_by_time_then_by_order_of_setting)
{
    static struct probe_timer timers[TIMERS];
    struct event_queue *events = events_new();
    struct random random = random_stream(1, "events");
    for (int i = 0; i < TIMERS; i++)
        timers[i] =
            (struct probe_timer){ { .fire = check_order, .context = &timers[i] }, TIME_NEVER, 0 };

    for (int step = 1; step <= 20000; step++) {
        struct probe_timer *chosen = &timers[random_below(&random, TIMERS)];
        chosen->set_as = step;
        chosen->expected_ns =
            step % 5 ? events_now(events) + random_below(&random, 40) : TIME_NEVER;
        timer_set(events, &chosen->timer, chosen->expected_ns);
        if (step % 100 == 0)
            assert_true(events_run(events, events_now(events) + 7));
    }
    assert_true(events_run(events, events_now(events) + 40));
    assert_int_equal(events_next(events), TIME_NEVER);
    for (int i = 0; i < TIMERS; i++)
        assert_int_equal(timers[i].expected_ns, TIME_NEVER);
    events_free(events);
}

static void halt(void *events, int64_t now_ns)
{
    (void)now_ns;
    events_halt(events);
}

TEST(the_past_is_clamped_and_a_halt_keeps_its_time)
{
    struct event_queue *events = events_new();
    struct timer timer = { .fire = halt, .context = events };
    assert_true(events_run(events, 100));
    timer_set(events, &timer, 5);
    assert_int_equal(events_next(events), 100);
    assert_false(events_run(events, 900));
    assert_int_equal(events_now(events), 100);
    events_free(events);
}

struct skipper {
    struct event_queue *events;
    struct timer timer;
    int calls;
};

static void step_by_ten(void *context, int64_t now_ns)
{
    struct skipper *skipper = context;
    skipper->calls++;
    while (events_skip_to(skipper->events, now_ns + 10))
        assert_int_equal(events_now(skipper->events), now_ns += 10);
    timer_set(skipper->events, &skipper->timer, now_ns + 10);
}

TEST(a_callback_skips_neither_past_the_limit_nor_ahead_of_an_older_timer)
{
    struct skipper skipper = { events_new(), { .fire = step_by_ten, .context = &skipper }, 0 };
    struct timer stop = { .fire = halt, .context = skipper.events };
    timer_set(skipper.events, &skipper.timer, 0);
    timer_set(skipper.events, &stop, 100);
    assert_true(events_run(skipper.events, 55));
    assert_int_equal(events_now(skipper.events), 55);
    assert_int_equal(events_next(skipper.events), 60);
    assert_false(events_run(skipper.events, 900));
    assert_int_equal(skipper.timer.due_ns, 100);
    assert_int_equal(skipper.calls, 2);
    events_free(skipper.events);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timers_fire_by_time_then_by_order_of_setting),
        cmocka_unit_test(the_past_is_clamped_and_a_halt_keeps_its_time),
        cmocka_unit_test(a_callback_skips_neither_past_the_limit_nor_ahead_of_an_older_timer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
