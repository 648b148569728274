/* The bridged LAN against queueing theory. */
#include "tests/unit/rig.h"

enum { FRAME_125 = 125 - ETHERNET_HEADER_BYTES };

TEST(only_packets_for_another_segment_cross_trunks)
{
    rig_open_with_host("bridged_lan { trunk_rate = '100kbit', bystander_load = 0 }", 4);
    rig_set("bridged_lan.peer4.segment", "2");
    rig_send(0, 2, 3, FRAME_125);
    rig_send(MS(100), 2, 1, FRAME_125);
    rig_send(MS(200), 2, 4, FRAME_125);
    rig_run(MS(300));
    assert_near(rig_delay_ms(1), 0.1, 1e-9);
    assert_near(rig_delay_ms(2), 0.1 + 11, 1e-9);
    assert_near(rig_delay_ms(3), 0.1 + 11 + 11 + 0.1, 1e-9);
}

static void play(uint32_t to)
{
    rig_open("bridged_lan { segments = 2, trunk_rate = '100kbit', trunk_delay = 0,"
             "bystander_load = '40%', bystander_size = 125 }",
             2);
    struct random random = random_stream(1, "game");
    int64_t at_ns = 0;
    for (int i = 0; i < 40000; i++) {
        at_ns += llround(25e6 * random_exponential(&random));
        rig_send(at_ns, 1, to, FRAME_125);
    }
}

/* M/D/1, with frames of 10 ms. */
static double expected_delay_ms(double load)
{
    return 10 + 10 * load / (2 * (1 - load));
}

TEST(addressed_packets_leave_bystanders_alone)
{
    play(2);
    assert_near(rig_figure("trunk_game_share"), 0, 0);
    assert_near(rig_figure("bystander_delay_ms"), expected_delay_ms(0.4), 0.2);
}

TEST(broadcasts_load_trunks_that_lead_to_no_player)
{
    play(PEER_ALL);
    assert_near(rig_figure("trunk_game_share"), 0.4, 0.01);
    assert_near(rig_figure("bystander_alone_delay_ms"), expected_delay_ms(0.4), 0.2);
    /* Two of the four directions carry the game; the second gets it somewhat smoothed. */
    assert_near(rig_figure("bystander_delay_ms"),
                (expected_delay_ms(0.4) + expected_delay_ms(0.8)) / 2, 1.5);
}

TEST(a_member_must_be_on_a_segment_that_exists)
{
    rig_refuses("bridged_lan { segments = 2, segment = 3 }", 2, "segments is 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_packets_for_another_segment_cross_trunks),
        cmocka_unit_test(addressed_packets_leave_bystanders_alone),
        cmocka_unit_test(broadcasts_load_trunks_that_lead_to_no_player),
        cmocka_unit_test(a_member_must_be_on_a_segment_that_exists),
    };
    return cmocka_run_group_tests(tests, NULL, rig_close);
}
