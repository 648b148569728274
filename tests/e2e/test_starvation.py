"""Starvation, against its definition applied to packets.csv; and --warm-up."""

from statistics import median

from harness import Case, flow

OUTAGE = """local l = link { delay = "40ms" }
game { topology = "stream-p2p", rate = 50 }
peers { count = 3, on = l }
at("4s", function() l:outage("%s", { peer = 3 }) end)"""
ROUGH_LINKS = ['link { delay = "150ms", loss = "30%" }',
               'local l = link { delay = "20ms", loss = "5%" }\n'
               'at("20s", function() l:set { delay = "400ms" } end)']


def starvations_ms(packets):
    """Of one flow. For each arrival, the wait since the first packet that it settles was due."""
    arrived = [(float(p["at_s"]), float(p["sent_s"])) for p in packets if p["fate"] == "delivered"]
    usual = median(at - sent for at, sent in arrived)
    owed, waits, last = sorted(float(p["sent_s"]) for p in packets), [], 0
    for at, sent in arrived:
        if owed and owed[0] <= sent:
            waits.append(at - max(owed[0] + usual, last))
            owed = [other for other in owed if other > sent]
        last = at
    if owed:
        waits.append(min(owed[-1] + usual, 30) - max(owed[0] + usual, last))
    return [1000 * wait for wait in waits if wait >= 0.1]


class Starvation(Case):
    def test_it_follows_the_definition(self):
        for script in ROUGH_LINKS:
            result = self.sim(script, "--topology", "stream-p2p", "--players", 2, "--duration",
                              "30s", "--out", "out", "--force")
            waits = starvations_ms([p for p in self.rows("out/packets.csv") if p["from"] == "1"])
            found = flow(result, 1, 2)
            self.assert_near(found["starved_ms"]["max"], max(waits), 10)
            self.assert_near(found["starved_ratio"], sum(waits) / 30e3, sum(waits) / 30e4)

    def test_an_outage_is_named_with_its_player_and_time(self):
        result = self.sim(OUTAGE % "2s", "--duration", "10s")
        self.assertEqual(result["headline"]["level"], "bad")
        self.assertRegex(result["headline"]["text"], r"Peer 3 .* 2(\.0)? s at 4\.\d s, by an out")
        self.assert_near(flow(result, 1, 3)["starved_ratio"], 0.2, 0.005)
        self.assertEqual(result["traffic"]["starved_causes"], {"outage": 1})
        self.assertEqual(flow(result, 1, 2)["starved_ms"]["max"], 0)
        self.assertEqual([peer["cut_off_s"] for peer in result["peers"]], [None] * 3)

    def test_the_longest_is_told_of_the_peer_that_got_nothing(self):
        script = self.scenario('peers { count = 2, on = link {} }\n'
                               'fault { kind = "lose", from = 2, at = "1s", length = "300ms" }')
        shown = self.lagbench("sim", script, "--topology", "stream-p2p", "--duration", "3s").stdout
        self.assertRegex(shown, r"Longest: Peer 1 was starved for 3\d\d ms")

    def test_only_the_player_who_lost_everyone_is_cut_off(self):
        result = self.sim(OUTAGE % "1h", "--duration", "10s", "--expect",
                          "peers.2.cut_off_s == none", "--expect", "peers.*.cut_off_s == none",
                          status=1)
        self.assertEqual([e["passed"] for e in result["expectations"]], [True, False])
        self.assert_near(result["peers"][2]["cut_off_s"], 4.04, 0.05)
        self.assert_near(flow(result, 1, 3)["gap_ms"]["max"], 6000, 60)

    def test_a_long_steady_delay_starves_nobody(self):
        result = self.sim('link { delay = "900ms" }', "--topology", "stream-p2p", "--duration",
                          "5s", "--expect", "flows.*.starved_ms.max < 100ms")
        self.assertEqual(result["traffic"]["starved_ratio"], 0)
        self.assertIn("900 ms", result["headline"]["text"])

    def test_bandwidth_and_goodput_follow_from_the_packets(self):
        result = self.result("sim", "unruly-path", "--topology", "stream-p2p", "--players", 2,
                             "--duration", "20s", "--out", "out")
        rows = self.rows("out/packets.csv")
        sent = {p["id"]: int(p["size"]) - 14 for p in rows if p["from"] == "1"}
        self.assert_near(result["peers"][0]["up_bps"] / (8 * sum(sent.values()) / 20), 1, 0.01)
        first = {p["id"]: p for p in reversed(rows) if p["fate"] == "delivered"}
        self.assertTrue(any(p["corrupted"] == "1" for p in first.values()))
        good = sum(int(p["payload"]) for p in first.values() if p["corrupted"] == "0")
        self.assert_near(result["traffic"]["goodput_bps"], 8 * good / 20, 1e-6)

    def test_a_warm_up_is_left_out(self):
        words = ["--topology", "p2p", "--duration", "12s", "--expect", "game.stall_ms.max < 50ms"]
        whole = self.sim(OUTAGE % "2s", *words, status=1)
        warm = self.sim(OUTAGE % "2s", *words, "--warm-up", "7s")
        self.assertEqual((warm["headline"]["level"], warm["traffic"]["dropped"]), ("good", {}))
        self.assertEqual(warm["digest"], whole["digest"])
        self.assertEqual(warm["peers"][1]["got_in_s"], whole["peers"][1]["got_in_s"])
        self.assert_balanced(warm)
        self.refuses(["sim", "lan", "--duration", "5s", "--warm-up", "5s"], "--warm-up", "5s")
