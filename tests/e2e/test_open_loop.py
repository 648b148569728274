"""The open-loop topologies, on networks that add nothing of their own."""

from harness import Case, flow

WIRED = "peers { count = 4 }"


class Streams(Case):
    def stream(self, topology, *settings, out=()):
        return self.sim(WIRED, "--topology", topology, "--duration", "10s", *out,
                        *(f"--set=game.{setting}" for setting in settings))

    def test_packets_per_tic(self):
        for topology, settings, packets in [("stream-p2p", [], 12), ("stream-broadcast", [], 4),
                                            ("stream-server", [], 6),
                                            ("stream-server", ["dedicated=true"], 8)]:
            self.assert_near(self.stream(topology, *settings)["traffic"]["packets_per_tic"],
                             packets, 0.05)

    def test_payload_and_tic_limit(self):
        traffic = self.stream("stream-p2p", "payload=500", "tics=70")["traffic"]
        self.assertEqual(traffic["sent"], 12 * 70)
        self.assert_near(traffic["goodput_bps"], 12 * 70 * 500 * 8 / 10, 1)

    def test_phases_and_jitter(self):
        for phase, step_ms in [("aligned", 0), ("spread", 5)]:
            self.stream("stream-server", "rate=50", f"phase={phase}", "send_jitter=2ms",
                        out=("--out", phase))
            late = [(1000 * float(row["sent_s"]) + 1e-6) % 20 - step_ms * (int(row["from"]) - 1)
                    for row in self.rows(f"{phase}/packets.csv")]
            self.assert_near(min(late), 0, 0.02)
            self.assert_near(max(late), 2, 0.02)
            self.assert_near(sum(late) / len(late), 1, 0.06)

    def test_jitter_past_a_tic_is_refused(self):
        self.refuses(["check", "lan", "--topology", "stream-p2p", "--set", "game.send_jitter=30ms"],
                     "send_jitter")


class Saturate(Case):
    def flood(self, script, *words):
        return flow(self.sim(script, "--topology", "saturate", "--duration", "2s", *words), 1, 2)

    def test_it_fills_its_own_queue_without_overflowing_it(self):
        result = self.flood('peers { count = 2, on = wifi { mode = "adhoc" } }')
        self.assertIn(result["in_flight"], (7, 8))
        self.assertEqual(sum(result["dropped"].values()), 0)

    def test_it_fills_a_link(self):
        for mbit in (1, 300):
            result = self.flood(f'peers {{ count = 2, on = link {{ rate = "{mbit}Mbit", '
                                'delay = "5ms" } }')
            self.assert_near(result["goodput_bps"] / (mbit * 1e6), 1200 / 1242, 0.02)

    def test_with_no_queue_to_watch_it_keeps_to_its_blind_rate(self):
        for words, bps in [((), 100e6), (("--set", "game.blind_rate=2Mbit"), 2e6)]:
            self.assert_near(self.flood(WIRED, *words)["goodput_bps"] / bps, 1200 / 1242, 0.01)
