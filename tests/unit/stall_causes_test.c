/* A real game that reports its tics, but whose packets nobody can read. */

#include "probes/json.h"
#include "probes/recorder.h"
#include "tests/unit/unit.h"

#define PERIOD_NS (20 * NS_PER_MS)

enum { TICKS = 100, INCIDENT_AT = 50, STALL_TICKS = 5 };

/* Peer 1 sends on every tick. Peer 2 stops for a while, soon after one packet meets `fate`. */
static double share_of(const char *cause, enum fate fate, int64_t held_ns)
{
    struct recorder *recorder = recorder_new(&(struct recorder_setup){
        .peer_count = 2, .tic_period_ns = PERIOD_NS, .real_programs = true });
    for (uint32_t tick = 0, tic = 0; tick < TICKS; tick++) {
        bool hit = tick == INCIDENT_AT;
        int64_t parts[CAUSE_COUNT] = { [CAUSE_WIRE] = NS_PER_MS, [CAUSE_HOLD] = hit ? held_ns : 0 };
        struct packet_record packet = {
            .from = 1, .to = 2, .sent_ns = tick * PERIOD_NS, .cause_ns = parts
        };
        for (int copy = 0; copy < 2;
             copy++) { /* the second is an acknowledgement, and gets through */
            packet.at_ns = packet.sent_ns + NS_PER_MS + parts[CAUSE_HOLD];
            packet.fate = hit && copy == 0 ? fate : FATE_DELIVERED;
            recorder_sent(recorder, &packet, true);
            recorder_fate(recorder, &packet);
        }
        if (tick <= INCIDENT_AT + 2 || tick > INCIDENT_AT + 2 + STALL_TICKS)
            recorder_game(recorder, &(struct game_record){ .event = GAME_TIC,
                                                           .peer = 2,
                                                           .at_ns = packet.sent_ns + PERIOD_NS - 1,
                                                           .tic = tic++ });
    }
    struct findings findings = { json_object(), json_object() };
    recorder_finish(recorder, TICKS * PERIOD_NS, &findings);
    double share = json_figure_at(json_at(findings.result, "game.stall_causes"), cause);
    recorder_free(recorder);
    json_decref(findings.result);
    json_decref(findings.series);
    return share;
}

TEST(a_loss_just_before_a_stall_takes_the_blame)
{
    assert_near(share_of("loss", DROP_LOSS, 0), 1, 1e-6);
}

TEST(with_no_incident_the_peer_was_slow)
{
    assert_near(share_of("slow_peer", FATE_DELIVERED, 0), 1, 1e-6);
}

TEST(a_short_wait_does_not_explain_a_long_stall)
{
    assert_near(share_of("slow_peer", FATE_DELIVERED, 12 * NS_PER_MS), 1, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loss_just_before_a_stall_takes_the_blame),
        cmocka_unit_test(with_no_incident_the_peer_was_slow),
        cmocka_unit_test(a_short_wait_does_not_explain_a_long_stall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
