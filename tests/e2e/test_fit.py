"""`fit`: what goes through the fitted scenario must fare as the file's packets did."""

import math
import random
import statistics

import captures as c
import ping_logs
import real_programs
from harness import Case, flow
from ping_logs import wait_for_hold


def percentile(values, share):
    return sorted(values)[math.ceil(share * len(values)) - 1]


def mean_burst(trips):
    return statistics.mean(map(len, "".join("x" if t is None else " " for t in trips).split()))


class Simulated(Case):
    def setUp(self):
        super().setUp()
        self.random = random.Random(1)

    def fit(self, content, *words):
        """Leaves only the scenario behind, so that it must be complete in itself."""
        source = self.write("player\n]]--.txt", content)
        script = self.lagbench("fit", source, *words).stdout
        source.unlink()
        return script

    def both_ways(self, script, rate, seconds):
        """Each direction's delays in ms, None where lost, of two peers that send evenly."""
        result = self.sim(script, "--topology", "stream-p2p", "--set", f"game.rate={rate}",
                          "--duration", f"{seconds}s", "--out", "out", "--force")
        self.assertEqual(result["warnings"], [])
        rows = sorted((row for row in self.rows("out/packets.csv") if row["fate"] != "in_flight"),
                      key=lambda row: float(row["sent_s"]))
        return [[float(row["delay_ms"]) if row["fate"] == "delivered" else None
                 for row in rows if row["from"] == sender] for sender in "12"]

    def assert_like(self, trips, script, interval):
        down, up = self.both_ways(script, 1 / interval * 1.003, 3000 * interval)
        fitted = [None if None in pair else sum(pair) for pair in zip(down, up)]
        for share in 0.5, 0.95:
            wanted, got = (percentile([t for t in each if t], share) for each in (trips, fitted))
            self.assert_near(got, wanted, 0.1 * wanted)
        self.assert_near(fitted.count(None) / len(fitted), trips.count(None) / len(trips), 0.025)
        self.assertLess(len(script.splitlines()), 70)
        return fitted

    def test_a_distribution_with_a_long_tail_and_loss_in_bursts(self):
        lost = ping_logs.bursty(self.random, 1500, 0.015, 0.25)
        trips = [None if gone else 30 + self.random.lognormvariate(2, 0.8) for gone in lost]
        script = self.fit(ping_logs.linux(trips, 0.2))
        fitted = self.assert_like(trips, script, 0.2)
        self.assert_near(mean_burst(fitted), mean_burst(trips), 0.3 * mean_burst(trips))
        self.assertIn("no direction", script)
        self.assertIn("simulated", script)

    def test_periodic_stalls_plateaus_and_beacons_keep_their_period(self):
        for period, extra in [(2, lambda at: wait_for_hold(at, 2, 0.3)),
                              (5.5, lambda at: 45 * (at % 5.5 > 4)),
                              (0.2048, lambda at: wait_for_hold(at, 0.2048, 0.2048))]:
            trips = [40 + self.random.uniform(0, 3) + extra(n * 0.051) for n in range(800)]
            fitted = self.assert_like(trips, self.fit(ping_logs.linux(trips, 0.051)), 0.051)
            again = self.write("again", ping_logs.linux(fitted, 0.051 / 1.003))
            evidence = self.result("analyze", again)["diagnoses"][0]["evidence"]
            self.assert_near(evidence["period_ms"], 1000 * period, 10 * period)

    def test_a_short_plateau_gains_no_tail(self):
        trips = [40 + self.random.uniform(0, 6) + min(200, wait_for_hold(n * 0.051, 2, 0.5))
                 for n in range(600)]
        fitted = self.assert_like(trips, self.fit(ping_logs.linux(trips, 0.051)), 0.051)
        self.assertLess(max(fitted), 260)

    def test_regular_outages_and_lone_stalls_come_as_often_to_a_quicker_sender(self):
        lossy = [None if n % 30 > 26 else 20 for n in range(300)]
        down, _ = self.both_ways(self.fit(ping_logs.linux(lossy, 0.1)), 100, 31)
        self.assert_near(mean_burst(down), 29, 2)
        stalling = [20 + wait_for_hold(n * 0.2 + 10, 30, 2) for n in range(300)]
        down, _ = self.both_ways(self.fit(ping_logs.linux(stalling, 0.2)), 50, 65)
        self.assertEqual(sum(b - a > 1000 for a, b in zip(down, down[1:])), 2)

    def test_a_queue_that_fills_and_empties(self):
        trips = [30 + self.random.uniform(0, 5) + max(0, 400 - 2 * abs(n - 300))
                 for n in range(600)]
        self.assert_like(trips, self.fit(ping_logs.linux(trips, 0.1)), 0.1)

    def test_a_radio_that_must_wake(self):
        trips = [100 + max(0, 1500 - 200 * n) for n in range(60)]
        down, up = self.both_ways(self.fit(ping_logs.linux(trips, 0.2)), 50, 5)
        self.assert_near(max(down + up), 1550, 25)
        self.assertEqual((down[-1], up[-1]), (50, 50))

    def test_irtt_keeps_its_directions_whatever_the_clocks_say(self):
        trips = ["true_up" if self.random.random() < 0.1 else 40
                 + self.random.uniform(0, 8) for n in range(1000)]
        down, up = self.both_ways(self.fit(ping_logs.irtt(trips, offset_ms=-900)), 50, 40)
        self.assertNotIn(None, down)
        self.assert_near(up.count(None) / len(up), 0.1, 0.03)
        self.assert_near(max(down) - min(down), 6, 1)
        self.assert_near(max(filter(None, up)) - min(filter(None, up)), 2, 0.5)

    def test_a_capture_is_fitted_by_its_incoming_flow(self):
        packets = []
        for n in range(700):
            at, payload = n / 35, n.to_bytes(2, "big")
            packets += [(at, c.udp(payload, source="192.168.1.5", target="192.0.2.1")),
                        (at + wait_for_hold(at, 1, 0.2) / 1000,
                         c.udp(payload, source="192.0.2.1", target="192.168.1.5"))]
        script = self.fit(c.pcap(sorted(packets), c.RAW))
        self.assertIn("one-sided capture has no delay", script)
        result = self.sim(script, "--topology", "stream-p2p", "--set", "delay=30ms")
        self.assert_near(flow(result, 1, 2)["batch"]["period_ms"], 1000, 10)
        self.assert_near(flow(result, 1, 2)["delay_ms"]["max"], 230, 20)
        self.assertEqual(flow(result, 2, 1)["delay_ms"]["max"], 30)

    def test_exact_replays_every_delay_and_loss(self):
        trips = [None if n % 17 == 3 else round(self.random.uniform(20, 400), 3)
                 for n in range(200)]
        down, up = self.both_ways(self.fit(ping_logs.linux(trips, 0.1, True), "--exact"), 10, 45)
        self.assertEqual([a and round(a + b, 3) for a, b in zip(down, up)][:400], trips * 2)

    def test_a_trace_keeps_its_rate_and_exactly_its_opportunities(self):
        trace = "".join(f"{ms}\n" for ms in range(10, 4001, 10) if not 1000 < ms < 1500)
        for words in [], ["--exact"]:
            result = self.sim(self.fit(trace, *words), "--topology", "stream-p2p", "--duration",
                              "40s", "--set", "game.rate=200", "--set", "game.payload=1472")
            self.assert_near(flow(result, 1, 2)["delivered"], 3510, 60 if not words else 1)

    def test_every_shared_trace_and_irtt_file_can_be_fitted(self):
        for path in *self.shared("data/traces").iterdir(), *self.shared("data/irtt").iterdir():
            with self.subTest(path.name):
                self.lagbench("check", self.scenario(self.lagbench("fit", path).stdout))

    def test_the_rarest_delays_keep_their_own_percentages(self):
        trips = [20 + n % 3 for n in range(30000)]
        trips[70], trips[9000] = 200, 900
        self.assertIn("99.995%:", self.fit(ping_logs.linux(trips)))

    def test_there_must_be_something_to_fit(self):
        self.refuses(["fit", self.write("a", ping_logs.linux([None] * 5))], "no probe was answered")
        self.refuses(["fit", self.write("a", c.pcap([(0, c.ethernet(c.udp()))]))], "nothing to fit")
        self.assertEqual(self.sim(self.fit(ping_logs.linux([8])))["traffic"]["delay_ms"]["max"], 4)


class RoundTrip(real_programs.RunCase):
    def ping_through(self, script):
        self.run_peers(script, "--server", "sleep 60", "--pcap", "--peer",
                       f"{self.tool('ping')} -D -i 0.02 -c 300 10.77.0.1")
        self.write("ping.txt", self.log(2))
        return self.result("analyze", "ping.txt")

    def test_real_ping_fares_alike_through_a_scenario_and_its_fit(self):
        first = self.ping_through("""peers { count = 2, on = link { delay = "100ms",
            jitter = "10ms", loss = "3%", hold_every = "800ms", hold_length = "200ms" } }""")
        pings = self.result("analyze", "out/peer2/capture.pcap")["pings"]
        self.assertEqual((pings["sent"], pings["answered"]), (300, first["probes_answered"]))
        second = self.ping_through(self.lagbench("fit", "ping.txt").stdout)
        for key in "p50", "p95":
            wanted = first["traffic"]["delay_ms"][key]
            self.assert_near(second["traffic"]["delay_ms"][key], wanted, 0.1 * wanted)
        self.assert_near(second["loss_share"], first["loss_share"], 0.06)
        for result in first, second:
            surges = next(d for d in result["diagnoses"] if d["name"] == "periodic_surges")
            self.assert_near(surges["evidence"]["period_ms"], 800, 40)
