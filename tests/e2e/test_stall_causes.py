"""Plants one cause at a time, and checks that stalls are blamed on it."""

from harness import Case

WAITING = ["p2p", "server-wait"]


def on_link(settings, script=""):
    return f"local net = link {{ {settings} }}\npeers {{ count = 4, on = net }}\n{script}"


class StallCauses(Case):
    def play(self, script, topology="p2p", *words):
        source = self.scenario(script) if "{" in script else script
        return self.result("sim", source, "--topology", topology, "--duration", "12s", *words)

    def assert_blames(self, cause, script, *words, topologies=WAITING, least=0.9):
        for topology in topologies:
            with self.subTest(cause=cause, topology=topology):
                game = self.play(script, topology, *words)["game"]
                self.assertGreater(game["stall_ratio"], 0)
                self.assertGreater(game["stall_causes"].get(cause, 0), least, game["stall_causes"])
                self.assert_near(sum(game["stall_causes"].values()), 1, 1e-4)

    def test_a_resend_is_blamed_on_the_lost_original_despite_a_longer_delay(self):
        self.assert_blames("loss", on_link('delay = "30ms", loss = "4%"'),
                           topologies=[*WAITING, "server-repeat", "doom-pc"])

    def test_each_way_to_lose_a_packet(self):
        self.assert_blames("outage", on_link('delay = "20ms"', 'at("3s", function() '
                                             'net:outage("2s") end)'),
                           topologies=[*WAITING, "rollback", "doom-ios"])
        self.assert_blames("partition", on_link('delay = "20ms"', 'at("3s", function() '
                                                'partition({{1, 2}, {3, 4}}, "2s") end)'))
        self.assert_blames("corruption", on_link('delay = "5ms", corrupt = "5%"'))
        self.assert_blames("script", on_link('delay = "5ms"', "net:on_packet(function(p) "
                                             "if math.random() < 0.03 then p:drop() end end)"))

    def test_each_way_to_delay_one(self):
        self.assert_blames("beacon", "wifi-broadcast-batching", topologies=["p2p-broadcast"])
        # With a fourth player the piconet is so full that it stalls with no holds at all.
        self.assert_blames("hold", "bluetooth-surge", "--players", 3)
        unheld = self.play("bluetooth-surge", "p2p", "--players", 3,
                           "--set", "bluetooth.hold_length=0ms")
        self.assertEqual(unheld["game"]["stall_ratio"], 0)
        self.assert_blames("queue", on_link('rate = "30kbit"'), least=0.8)
        self.assert_blames("wire", on_link('delay = "180ms"'), topologies=[*WAITING, "doom-ios"])

    def test_a_slow_peer_is_not_the_networks_fault(self):
        self.assert_blames("slow_peer", on_link('delay = "10ms"'),
                           "--set", "game.peer3.frame_time=70ms", topologies=[*WAITING, "rollback"])

    def test_a_slow_peer_is_told_from_one_that_pauses_to_get_back_in_step(self):
        self.assert_blames("loss", "bursty-loss", topologies=["rollback"])
        self.assert_blames("beacon", "wifi-dozing-peer", topologies=["doom-ios"])
        for fault in ["frame_time=90ms", "cpu_stolen=60%", "clock_drift=-45%"]:
            self.assert_blames("slow_peer", on_link('loss = "0.5%"'), "--players", 2,
                               "--set", f"game.peer2.{fault}", topologies=["p2p", "ping-pong"],
                               least=0.8)

    def test_a_sender_that_backs_off_from_a_full_link_is_not_pacing(self):
        causes = self.result("sim", "bufferbloat", "--topology", "server-repeat", "--duration",
                             "20s")["game"]["stall_causes"]
        self.assertGreater(causes["queue"], 0.8)

    def test_an_outage_is_not_hidden_by_a_loss_just_before_it(self):
        self.assert_blames("outage", on_link('delay = "10ms"', """
            at("3s", function() net:set { loss = "100%" } end)
            at("3.05s", function() net:set { loss = "0%" } net:outage("2s") end)"""))

    def test_an_old_outage_is_not_blamed_for_a_long_round_trip(self):
        script = on_link('delay = "180ms"', 'at("1s", function() net:outage("200ms") end)')
        self.assert_blames("wire", script, least=0.8)

    def test_a_late_sender_is_traced_to_its_own_stall(self):
        script = on_link('delay = "10ms"', """
            at("3s", function() net:set { loss = "100%", from = 1, to = 3 } end)
            at("4s", function() net:set { loss = "0%", from = 1, to = 3 } end)""")
        for topology in WAITING:
            result = self.play(script, topology)
            self.assertGreater(result["peers"][1]["stall_causes"]["loss"], 0.9)
            stalls = {peer: stall for stall in result["game"]["worst_stalls"][::-1]
                      for peer in [stall["peer"], *stall["other_peers"]]}
            self.assertRegex(stalls[3]["text"], r"^peer 3 stalled \d+ ms at 3\.\d s: "
                                                r"tic \d+ from peer 1 was lost$")
            self.assert_near(stalls[3]["length_ms"], 1000, 100)
            self.assertIn("because a packet from peer 1 to peer 3 was lost", stalls[2]["text"])

    def test_a_loss_inside_a_batch_does_not_take_the_beacons_blame(self):
        game = self.play("wifi-broadcast-batching", "p2p-broadcast")["game"]
        self.assertEqual({stall["cause"] for stall in game["worst_stalls"]}, {"beacon"})
        self.assertEqual(len(game["worst_stalls"][0]["other_peers"]), 3)

    def test_stalls_that_never_end(self):
        self.assert_blames("outage", on_link("", 'at("9s", function() '
                                             'net:outage("9s", { peer = 3 }) end)'))
        self.assert_blames("loss", on_link("", 'net:set { loss = "100%", from = 2, to = 1 }'))

    def test_two_causes_share_by_the_time_that_they_cost(self):
        causes = self.play(on_link('delay = "5ms"', """
            at("2s", function() net:outage("1s") end)
            at("5s", function() partition({{1, 2}, {3, 4}}, "3s") end)"""))["game"]["stall_causes"]
        self.assert_near(causes["outage"], 0.25, 0.03)
        self.assert_near(causes["partition"], 0.75, 0.03)

    def test_no_stalls_is_empty_and_no_game_is_null(self):
        game = self.play("lan")["game"]
        self.assertEqual((game["stall_causes"], game["worst_stalls"]), ({}, []))
        self.assertIsNone(self.play("lan", "stream-p2p")["game"]["stall_causes"])
