/* The piconet against slot arithmetic. */
#include <stdio.h>

#include "tests/unit/rig.h"

#define SLOT_MS 0.625

/* L2CAP's 4 bytes, and BNEP's 3 between the master and a slave. */
enum { HEADER_BYTES = 7 };

/* Each rate is the payload over its slots and the one that answers it. */
TEST(saturated_links_reach_their_packet_types_rate)
{
    static const struct {
        const char *type;
        int slots;
        size_t bytes;
        double kbit_s;
    } rows[] = {
        { "DM", 3, 121, 387.2 },  { "DM", 5, 224, 477.8 },    { "DH", 3, 183, 585.6 },
        { "DH", 5, 339, 723.2 },  { "2-DH", 1, 54, 345.6 },   { "2-DH", 5, 679, 1448.5 },
        { "3-DH", 1, 83, 531.2 }, { "3-DH", 3, 552, 1766.4 }, { "3-DH", 5, 1021, 2178.1 },
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char medium[100];
        snprintf(medium, sizeof medium,
                 "bluetooth { packet_type = '%s', max_slots = %d, queue = 2000 }", rows[i].type,
                 rows[i].slots);
        rig_open(medium, 2);
        rig_stream(2000, 0, rows[i].bytes - HEADER_BYTES);
        assert_near(2000 * 8 * (double)rows[i].bytes / rig_delays().most, rows[i].kbit_s,
                    rows[i].kbit_s / 1000);
    }
}

/* At gaps that share no rhythm with the polls. */
static void probe(uint32_t from, uint32_t to, int count)
{
    struct random random = random_stream(1, "probe");
    for (int i = 0; i < count; i++)
        rig_send(MS(2000) * i + random_time(&random, MS(1000)), from, to, 50);
    rig_run(MS(2000) * (count + 10));
}

TEST(the_master_sends_at_once_but_a_slave_waits_for_its_poll)
{
    rig_open("bluetooth {}", 2);
    probe(1, 2, 2000);
    assert_near(rig_delays().mean, SLOT_MS + SLOT_MS, 0.03);

    rig_open("bluetooth {}", 2);
    probe(2, 1, 2000);
    assert_near(rig_delays().mean, 25 / 2.0 + 2 * SLOT_MS, 0.6);
    assert_near(rig_delays().most, 25 + 2 * SLOT_MS, 0.1);
}

TEST(slaves_talk_through_the_master)
{
    rig_open("bluetooth {}", 4);
    rig_send(0, 2, 1, 50);
    rig_send(MS(100), 2, 3, 50);
    rig_send(MS(200), 2, PEER_ALL, 50);
    rig_run(MS(300));
    assert_int_equal(rig_outcome(1)->record.air_frames, 1);
    assert_int_equal(rig_outcome(2)->record.air_frames, 2);
    assert_int_equal(network_medium(rig.scenario->network, 0)->air_frames, 1 + 2 + 3);
    assert_int_equal(rig.fates[FATE_DELIVERED], 5);
}

TEST(a_lone_member_still_crosses_the_air_to_the_bridge)
{
    rig_open_with_host("bluetooth {}", 2);
    rig_send(0, 2, 1, 50);
    rig_send(0, 1, 2, 50);
    rig_run(MS(100));
    assert_int_equal(rig_outcome(1)->record.air_frames, 1);
    assert_int_equal(rig_outcome(2)->record.air_frames, 1);
}

TEST(errors_become_delay_unless_retries_are_limited)
{
    rig_open("bluetooth { frame_error = '40%' }", 2);
    probe(1, 2, 5000);
    assert_int_equal(rig.fates[FATE_DELIVERED], 5000);
    assert_near(rig_delays().mean, 2 * SLOT_MS / 0.6, 0.08);
    assert_near(rig_figure("failed_frame_share"), 0.4, 0.02);

    rig_open("bluetooth { frame_error = '40%', retry_limit = 1 }", 2);
    probe(1, 2, 5000);
    assert_near(rig_share(DROP_RETRY_LIMIT), 0.4 * 0.4, 0.02);
}

TEST(a_hold_backs_packets_up_and_then_drains_them)
{
    rig_open("bluetooth { hold_every = '1s', hold_length = '100ms', hold_offset = '500ms' }", 2);
    rig_stream(100, MS(10), 50);
    assert_near(rig_delay_ms(50), SLOT_MS, 0);
    assert_int_equal(rig_outcome(51)->cause_ns[CAUSE_HOLD], MS(100));
    for (uint64_t i = 0; i < 10; i++)
        assert_near(time_to_ms(rig_outcome(51 + i)->record.at_ns),
                    600 + (double)(2 * i + 1) * SLOT_MS, 0);
}

TEST(sniff_makes_even_the_master_wait)
{
    rig_open("bluetooth { sniff = '100ms' }", 2);
    probe(1, 2, 2000);
    assert_near(rig_delays().mean, 50 + 2 * SLOT_MS, 2.5);
}

TEST(a_page_scan_takes_its_share_of_the_time)
{
    rig_open("bluetooth {}", 2);
    rig_set("bluetooth.peer1.page_scan", "true");
    probe(1, 2, 20000);
    assert_near(1 - rig_share_within_ms(3 * SLOT_MS), 11.25 / 1280, 0.0025);
}

TEST(a_piconet_has_seven_slaves_at_most)
{
    rig_open("bluetooth {}", 8);
    rig_refuses("bluetooth {}", 9, "seven");
    rig_refuses("bluetooth { master = 'access-point' }", 8, "seven");
    rig_refuses("bluetooth { hold_length = '1s' }", 2, "hold_every");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saturated_links_reach_their_packet_types_rate),
        cmocka_unit_test(the_master_sends_at_once_but_a_slave_waits_for_its_poll),
        cmocka_unit_test(slaves_talk_through_the_master),
        cmocka_unit_test(a_lone_member_still_crosses_the_air_to_the_bridge),
        cmocka_unit_test(errors_become_delay_unless_retries_are_limited),
        cmocka_unit_test(a_hold_backs_packets_up_and_then_drains_them),
        cmocka_unit_test(sniff_makes_even_the_master_wait),
        cmocka_unit_test(a_page_scan_takes_its_share_of_the_time),
        cmocka_unit_test(a_piconet_has_seven_slaves_at_most),
    };
    return cmocka_run_group_tests(tests, NULL, rig_close);
}
