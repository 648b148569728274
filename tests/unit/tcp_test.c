/* The TCP model: its timing against the RFCs and tcp(7), and its bytes on any path. */
#include <errno.h>

#include "tests/unit/tcp_rig.h"
#include "tests/unit/unit.h"

#define MS NS_PER_MS

static struct tcp_rig rig;
static struct tcp_side *const client = &rig.sides[0], *const server = &rig.sides[1];

/* A round trip of 20 ms. */
static void open_path(void)
{
    tcp_rig_open(&rig, (struct tcp_path){ .delay_ns = 10 * MS }, 1);
}

static void establish(struct tcp_options options)
{
    open_path();
    client->options = server->options = options;
    tcp_rig_connect(&rig);
    tcp_rig_run(&rig, 100 * MS);
    assert_true(tcp_status(server->connection).established);
}

/* In milliseconds, until the server has read all. */
static double time_of_write(uint64_t size)
{
    int64_t start_ns = events_now(rig.events);
    tcp_rig_write(client, size);
    tcp_rig_run(&rig, 10 * NS_PER_S);
    assert_int_equal(server->read, client->to_write);
    return time_to_ms(server->read_ns - start_ns);
}

static int close_rig(void **state)
{
    (void)state;
    tcp_rig_close(&rig);
    return 0;
}

TEST(the_first_window_is_ten_segments_and_doubles)
{
    establish((struct tcp_options){ 0 });
    tcp_rig_write(client, 1000000);
    assert_int_equal(client->data_segments, 10);
    tcp_rig_run(&rig, 21 * MS);
    assert_int_equal(client->data_segments, 30);
    assert_int_equal(server->read, 10 * 1448);
}

TEST(a_lone_lost_message_waits_a_round_trip_and_200_ms)
{
    establish((struct tcp_options){ 0 });
    client->drops = 1;
    assert_near(time_of_write(50), 220 + 10 + 2, 2);
    assert_int_equal(tcp_status(client->connection).retransmissions, 1);
}

TEST(a_later_message_reveals_a_loss_within_a_round_trip_and_a_quarter)
{
    establish((struct tcp_options){ .no_delay = true });
    client->drops = 1;
    tcp_rig_write(client, 50);
    assert_near(time_of_write(50), 20 + 5 + 10 + 5, 5);
}

TEST(a_lost_tail_is_probed_after_two_round_trips)
{
    establish((struct tcp_options){ .no_delay = true });
    client->drops = 2;
    assert_near(time_of_write(2000), 46 + 20 + 10, 3);
}

TEST(nagle_holds_a_second_small_message_for_the_ack)
{
    establish((struct tcp_options){ 0 });
    tcp_rig_write(client, 50);
    assert_near(time_of_write(50), 30, 0);
}

TEST(nagle_and_a_delayed_ack_cost_40_ms_once_the_server_answers)
{
    establish((struct tcp_options){ 0 });
    tcp_rig_write(client, 50);
    tcp_rig_run(&rig, 10 * MS);
    tcp_rig_write(server, 50);
    tcp_rig_run(&rig, 10 * MS);
    tcp_rig_write(client, 50);
    assert_near(time_of_write(50), 30 + 40 + 2, 2);
}

TEST(a_cork_holds_a_partial_segment_for_a_timeout)
{
    establish((struct tcp_options){ .cork = true });
    assert_near(time_of_write(50), 220 + 10 + 2, 2);
}

TEST(a_reader_that_stops_stops_the_writer_and_loses_nothing)
{
    establish((struct tcp_options){ 0 });
    server->deaf = true;
    tcp_rig_write(client, 3000000);
    tcp_rig_run(&rig, 3600 * NS_PER_S);
    assert_in_range(tcp_status(server->connection).readable, 100000, 131072);
    assert_int_equal(tcp_status(client->connection).room, 0);
    assert_int_equal(tcp_status(client->connection).error, 0);
    server->deaf = false;
    tcp_rig_serve(server);
    assert_true(time_of_write(0) < 1000);
}

TEST(a_closed_port_refuses)
{
    open_path();
    rig.refuses = true;
    tcp_rig_connect(&rig);
    tcp_rig_run(&rig, NS_PER_S);
    assert_int_equal(tcp_status(client->connection).error, ECONNREFUSED);
    assert_int_equal(client->failed_ns, 20 * MS);
}

TEST(connecting_to_nobody_takes_over_two_minutes)
{
    open_path();
    server->unreachable = true;
    tcp_rig_connect(&rig);
    tcp_rig_run(&rig, 200 * NS_PER_S);
    assert_int_equal(tcp_status(client->connection).error, ETIMEDOUT);
    assert_in_range(client->failed_ns / NS_PER_S, 131, 137);
    assert_int_equal(client->segments, 11);
}

static double seconds_to_time_out(struct tcp_options options, uint64_t size)
{
    establish(options);
    server->unreachable = true;
    tcp_rig_write(client, size);
    tcp_rig_run(&rig, 2000 * NS_PER_S);
    assert_int_equal(tcp_status(client->connection).error, ETIMEDOUT);
    return time_to_s(client->failed_ns);
}

TEST(unanswered_data_fails_after_a_quarter_of_an_hour)
{
    assert_near(seconds_to_time_out((struct tcp_options){ 0 }, 50), 924.6 + 60, 60);
}

TEST(a_user_timeout_shortens_that)
{
    assert_near(seconds_to_time_out((struct tcp_options){ .user_timeout_ns = 5 * NS_PER_S }, 50),
                5.4, 0.3);
}

TEST(keepalive_finds_a_dead_peer)
{
    open_path();
    client->options = (struct tcp_options){ .keepalive = true,
                                            .keepalive_idle_ns = 10 * NS_PER_S,
                                            .keepalive_interval_ns = NS_PER_S,
                                            .keepalive_probes = 3 };
    tcp_rig_connect(&rig);
    tcp_rig_run(&rig, 95 * NS_PER_S);
    assert_int_equal(tcp_status(client->connection).error, 0);
    int64_t heard_ns = server->sent_ns;
    server->unreachable = true;
    tcp_rig_run(&rig, 60 * NS_PER_S);
    assert_int_equal(tcp_status(client->connection).error, ETIMEDOUT);
    assert_near(time_to_s(client->failed_ns - heard_ns), 13.2, 0.2);
}

TEST(a_half_closed_connection_still_carries_the_other_way)
{
    establish((struct tcp_options){ 0 });
    tcp_shutdown(server->connection, events_now(rig.events));
    assert_true(time_of_write(100000) < 200);
    assert_true(tcp_status(client->connection).ended);
    assert_false(tcp_status(server->connection).ended);
}

TEST(closing_with_unread_bytes_resets)
{
    establish((struct tcp_options){ 0 });
    server->deaf = true;
    tcp_rig_write(client, 50);
    tcp_rig_run(&rig, NS_PER_S);
    tcp_close(server->connection, events_now(rig.events));
    tcp_rig_run(&rig, NS_PER_S);
    assert_int_equal(tcp_status(client->connection).error, ECONNRESET);
}

TEST(writing_to_a_closed_socket_breaks_the_pipe)
{
    establish((struct tcp_options){ 0 });
    unsigned segments = server->segments;
    tcp_close(server->connection, events_now(rig.events));
    assert_false(tcp_status(client->connection).ended);
    tcp_rig_run(&rig, NS_PER_S);
    /* Its FIN was delivered, and acknowledged, or it would have been sent again. */
    assert_true(tcp_status(client->connection).ended);
    assert_int_equal(server->segments, segments + 1);
    tcp_rig_write(client, 50);
    tcp_rig_run(&rig, NS_PER_S);
    assert_int_equal(tcp_status(client->connection).error, EPIPE);
}

static double sometimes(struct random *random, double most)
{
    return random_chance(random, 0.6) ? most * random_unit(random) : 0;
}

static void open_at_random(struct random *random, uint64_t seed, double most_loss)
{
    struct tcp_path path = { .version = seed % 2 ? 4 : 6 };
    path.delay_ns = random_time(random, 150 * MS);
    path.jitter_ns = (int64_t)sometimes(random, 300e6);
    path.loss = sometimes(random, most_loss);
    path.duplication = sometimes(random, 0.3);
    path.corruption = sometimes(random, 0.1);
    tcp_rig_open(&rig, path, seed);
    for (struct tcp_side *side = client; side <= server; side++) {
        side->options.no_delay = random_chance(random, 0.5);
        side->options.receive_buffer =
            random_chance(random, 0.3) ? 2304 + 97 * (uint32_t)(seed % 99) : 0;
    }
}

/* The rig checks each byte that is read. Returns whether both streams were whole. */
static bool play_at_random(uint64_t seed, double most_loss)
{
    struct random random = random_stream(seed, "program");
    open_at_random(&random, seed, most_loss);
    tcp_rig_connect(&rig);
    for (int i = 0; i < 60; i++) {
        struct tcp_side *side = &rig.sides[random_below(&random, 2)];
        side->deaf = random_chance(&random, 0.2);
        uint32_t most = random_chance(&random, 0.1) ? 40000 : 200;
        tcp_rig_write(side, random_below(&random, most));
        tcp_rig_run(&rig, random_time(&random, 60 * MS));
    }
    for (struct tcp_side *side = client; side <= server; side++) {
        side->deaf = false;
        side->shuts_down = true;
        tcp_rig_write(side, 0);
    }
    tcp_rig_run(&rig, 48 * 3600 * NS_PER_S);
    assert_int_equal(events_next(rig.events), TIME_NEVER);

    struct tcp_status ours = tcp_status(client->connection), theirs = { 0 };
    if (server->connection)
        theirs = tcp_status(server->connection);
    if (ours.ended)
        assert_int_equal(client->read, server->to_write);
    if (theirs.ended)
        assert_int_equal(server->read, client->to_write);
    bool whole = ours.ended && theirs.ended;
    if (!whole && !ours.error && !theirs.error)
        fail_msg("seed %u neither ended nor failed", (unsigned)seed);
    tcp_rig_close(&rig);
    return whole;
}

TEST(bytes_arrive_once_and_in_order_on_any_passable_path)
{
    for (uint64_t seed = 1; seed <= 300; seed++) {
        if (!play_at_random(seed, 0.15))
            fail_msg("seed %u failed", (unsigned)seed);
    }
}

TEST(on_a_hopeless_path_they_do_or_the_connection_fails)
{
    unsigned whole = 0;
    for (uint64_t seed = 1001; seed <= 1200; seed++)
        whole += play_at_random(seed, 0.95);
    assert_in_range(whole, 80, 190);
}

#define RIG_TEST(name) cmocka_unit_test_teardown(name, close_rig)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_first_window_is_ten_segments_and_doubles),
        RIG_TEST(a_lone_lost_message_waits_a_round_trip_and_200_ms),
        RIG_TEST(a_later_message_reveals_a_loss_within_a_round_trip_and_a_quarter),
        RIG_TEST(a_lost_tail_is_probed_after_two_round_trips),
        RIG_TEST(nagle_holds_a_second_small_message_for_the_ack),
        RIG_TEST(nagle_and_a_delayed_ack_cost_40_ms_once_the_server_answers),
        RIG_TEST(a_cork_holds_a_partial_segment_for_a_timeout),
        RIG_TEST(a_reader_that_stops_stops_the_writer_and_loses_nothing),
        RIG_TEST(a_closed_port_refuses),
        RIG_TEST(connecting_to_nobody_takes_over_two_minutes),
        RIG_TEST(unanswered_data_fails_after_a_quarter_of_an_hour),
        RIG_TEST(a_user_timeout_shortens_that),
        RIG_TEST(keepalive_finds_a_dead_peer),
        RIG_TEST(a_half_closed_connection_still_carries_the_other_way),
        RIG_TEST(closing_with_unread_bytes_resets),
        RIG_TEST(writing_to_a_closed_socket_breaks_the_pipe),
        cmocka_unit_test(bytes_arrive_once_and_in_order_on_any_passable_path),
        cmocka_unit_test(on_a_hopeless_path_they_do_or_the_connection_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
