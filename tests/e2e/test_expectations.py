"""`expect` and --expect."""

from harness import Case

# Peer 3 alone is far away, and the network is out from 4 s to 5 s.
SCRIPT = """
local net = link { delay = "10ms" }
peers { count = 3, on = net }
net:set { delay = "40ms", from = 1, to = 3 }
duration "8s"
at("4s", function() net:outage("1s") end)
"""


def flags(expectations):
    return [word for text in expectations for word in ("--expect", text)]


def numbers(value, path):
    """Yields (path, number) for each number inside."""
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers(item, f"{path}.{key}")
    elif isinstance(value, (int, float)):
        yield path, value


class Expectations(Case):
    def judge(self, *expectations, status=0):
        return self.sim(SCRIPT, *flags(expectations), status=status)["expectations"]

    def test_every_number_in_a_result_is_a_metric(self):
        result = self.sim(SCRIPT)
        del result["game"]["worst_stalls"]
        flow = result["flows"][1]
        ends = f"flows.{flow.pop('from')}.{flow.pop('to')}"
        for path, holder in [("game", result["game"]), ("traffic", result["traffic"]),
                             ("peers.2", result["peers"][1]), (ends, flow)]:
            judged = self.judge(*(f"{name} == {value!r}" for name, value in numbers(holder, path)))
            self.assertGreater(len(judged), 20)

    def test_a_window_counts_a_broadcasts_air_frames_once(self):
        result = self.result("sim", "wifi-adhoc", "--topology", "stream-broadcast", "--duration",
                             "4s", "--expect", "traffic.air_frames > 0 from 1s to 3s")
        self.assertEqual(result["traffic"]["air_frames"], 4 * 35 * 4)
        self.assertEqual(result["expectations"][0]["value"], 4 * 35 * 2)

    def test_spellings(self):
        peer = self.judge(*(f"{name}.stall_ratio<1" for name in [
            "peers.2", "peers[2]", "peer2", "peer.2", "peers.peer2", "game.peer2"]))
        self.assertEqual(len({entry["value"] for entry in peer}), 1)
        self.judge(*(f"{name}.delay_ms.p50 == 40ms" for name in [
            "flows.1.3", "flows[1][3]", "flows[1,3]", "flows.1->3", "flows.1-3"]))

    def test_a_wildcard_takes_the_worst(self):
        judged = self.judge("flows.*.delay_ms.max < 20ms", "flows.2.*.delay_ms.max < 20ms",
                            "flows.*.3.delay_ms.max > 20ms", "peers.*.stall_ratio < 50%", status=1)
        self.assertEqual([(e["passed"], e["value"]) for e in judged[:3]],
                         [(False, 40), (True, 10), (False, 10)])
        self.assertIn("from peer 1 to peer 3", judged[0]["message"])

    def test_units(self):
        judged = self.judge("traffic.delay_ms.max <= 0.04 s", "game.stall_ratio < 50%",
                            "traffic.goodput_bps < 1Mbit", "game.tics_per_second > 20Hz",
                            "traffic.dropped.outage < 13%", "traffic.delay_ms.max < 41")
        self.assertEqual([entry["limit"] for entry in judged], [40, 0.5, 1e6, 20, 0.13, 41])
        self.assert_near(judged[4]["value"], 1 / 8, 0.005)

    def test_what_did_not_occur_is_zero(self):
        self.judge("traffic.dropped.loss == 0", "game.stall_causes.beacon == 0",
                   "game.desync == none", "traffic.dropped > 0")

    def test_windows(self):
        self.judge("game.stall_ratio == 0 before 4s", "game.stall_ratio == 0 after 6s",
                   "traffic.dropped == 0 from 5s to 8s", "traffic.dropped == 100% from 4s to 5s",
                   "peers.3.stall_ratio == 100% between 4.3s and 4.8s",
                   "game.stall_causes.outage > 95% from 4.9s to 5.1s")

    def test_a_failure_prints_the_metric_limit_and_value(self):
        self.refuses(["sim", self.scenario(SCRIPT), "--expect", "traffic.delay_ms.max < 25ms"],
                     "traffic.delay_ms.max < 25ms", "40 ms", status=1)

    def test_mistakes_are_refused_before_the_run(self):
        for text, mention in [
            ("game.stal_ratio < 1%", "did you mean 'game.stall_ratio'"),
            ("stall_ratio < 1%", "did you mean 'game.stall_ratio'"),
            ("game.delay_ms.p95 < 1ms", "did you mean 'traffic.delay_ms.p95'"),
            ("traffic.dropped.los == 0", "did you mean 'traffic.dropped.loss'"),
            ("game.stall_causes.becon == 0", "did you mean 'game.stall_causes.beacon'"),
            ("traffic.delay_ms < 5ms", "traffic.delay_ms.p95"),
            ("peers.0.stall_ratio < 1%", "count from 1"),
            ("peers.9.stall_ratio < 1%", "no peer 9"),
            ("flows.1.delay_ms.max < 1ms", "sender and receiver"),
            ("game.stall_ratio < 5ms", "5ms"),
            ("game.lost_commands < 5%", "plain number"),
            ("game.stall_ratio", "METRIC < LIMIT"),
            ("game.stall_ratio < nan", "nan"),
            ("game.stall_ratio < 1% from 5s to 2s", "end after it starts"),
            ("game.stall_ratio < 1% after 20s", "before this window starts"),
            ("wall_s < 1s after 1s", "whole run"),
        ]:
            with self.subTest(text):
                script = self.scenario(SCRIPT)
                self.refuses(["sim", script, "--expect", text, "--out", "o"], mention)
                self.assertFalse((self.dir / "o").exists())
        self.refuses(["check", self.scenario(SCRIPT + 'expect "gam.tics > 1"')], "test.lua:7")

    def test_unmeasured_is_an_error_and_never_a_pass(self):
        for text in ["emulator.lateness_us.max < 1s", "game.figures.nothing.mean != 3",
                     "traffic.delay_ms.max < 1s from 4s to 5s", "media.other.airtime_share < 1"]:
            [entry] = self.judge(text, status=2)
            self.assertEqual((entry["passed"], entry["value"]), (False, None))

    def test_a_run_in_which_nothing_crossed_fails(self):
        script = self.scenario('peers { count = 2, on = link { loss = "100%" } }')
        self.refuses(["sim", script, "--expect", "traffic.delay_ms.p95 < 1s"], "not measured",
                     status=1)

    def test_a_share_without_its_percent_sign_is_warned_of(self):
        done = self.lagbench("sim", "lan", "--duration", "1s", "--expect", "game.stall_ratio < 5")
        self.assertIn("did you mean 5%?", done.stderr)

    def test_a_window_that_closes_during_a_stall(self):
        self.sim("""
            local net = link {}
            peers { count = 2, on = net }
            duration "5s"
            at("1s", function() net:set { loss = "100%" } end)
            at("1.05s", function() net:set { loss = "0%" } net:outage("2s") end)
            expect "game.input_latency_ms.max > 2s before 2s"
            expect "game.stall_causes.outage > 90% before 2s"
            """)

    def test_a_dedicated_host_is_no_player(self):
        self.lagbench("sim", "lan", "--topology", "server-wait", "--set", "game.dedicated=true",
                      "--duration", "2s", "--expect", "peers.*.input_latency_ms.max < 1s")

    def test_a_player_without_a_figure_is_not_passed_over(self):
        script = self.scenario(SCRIPT + 'net:set { loss = "100%", from = 2, to = 1 }')
        self.refuses(["sim", script, "--expect", "peers.*.input_latency_ms.max < 9s"], "peer 1")
