"""The reference peers: what emerges from each protocol's rules, against formulas and real Doom."""

import subprocess
import sys

from harness import ROOT, SANITIZED, Case, flow
from real_programs import namespaces_allowed, need_doom

PERIOD_MS = 1000 / 35
BASIC = ["p2p", "p2p-broadcast", "server-wait", "server-repeat"]
LOCKSTEP = [*BASIC, "doom-pc", "doom-ios", "relay", "ping-pong", "rollback"]
STATE = ["state-all", "state-relevance", "state-grid"]
LINK = "local line = link {}\npeers { count = 4, on = line }\n"
ONE_CLIENT = "local line = link {}\npeers { count = 3 }\npeer { on = line }\n"
STAR = """peer {}
peers { count = 3, on = function(n) return link { name = "to" .. n, delay = "%gms" } end }"""


class Game(Case):
    def play(self, script, topology, *settings, players=4, seconds=20, seed=1, words=(), **options):
        source = self.scenario(script) if "{" in script else script
        return self.result("sim", source, "--topology", topology, "--duration", f"{seconds}s",
                           "--players", 2 if topology == "ping-pong" else players, "--seed", seed,
                           *(f"--set={each}" for each in settings), *words, **options)

    def game(self, *words, **options):
        return self.play(*words, **options)["game"]


class Basics(Game):
    def test_packets_per_tic_on_a_clean_network(self):
        for n in 2, 4, 7:
            for topology, count, *settings in [
                    ("p2p", n * (n - 1)), ("p2p-broadcast", n), ("server-wait", 2 * (n - 1)),
                    ("server-repeat", 2 * (n - 1)), ("server-wait", 2 * n, "game.dedicated=true"),
                    ("server-repeat", 2 * n, "game.dedicated=true")]:
                result = self.play("lan", topology, *settings, players=n, seconds=10)
                self.assert_near(result["traffic"]["packets_per_tic"], count, count / 100)

    def test_every_topology_runs_at_full_speed_on_a_lan(self):
        for topology in LOCKSTEP + STATE:
            game = self.game("lan", topology, seconds=10)
            self.assert_near(game["tics_per_second"], 35, 0.2)
            self.assertLess(game["stall_ratio"], 0.01, topology)
            self.assertEqual((game["lost_commands"], game["desync"]), (0, None), topology)

    def test_a_seed_repeats_and_another_differs(self):
        for topology in LOCKSTEP + STATE:
            first, again, other = (self.play("wifi-ap", topology, seconds=2, seed=seed)["digest"]
                                   for seed in (1, 1, 2))
            self.assertEqual(first, again)
            self.assertNotEqual(first, other)

    def test_radios_shape_the_game_traffic(self):
        def traffic(scenario, topology):
            return self.play(scenario, topology)["traffic"]

        self.assert_near(traffic("wifi-ap", "p2p")["air_frames"]
                         / traffic("wifi-adhoc", "p2p")["air_frames"], 2, 0.15)
        self.assert_near(traffic("wifi-broadcast-batching", "p2p-broadcast")["batch"]["period_ms"],
                         307.2, 3)
        self.assertIsNone(traffic("wifi-broadcast-batching", "p2p")["batch"]["period_ms"])
        self.assertIsNotNone(traffic("bluetooth-surge", "p2p")["batch"]["period_ms"])
        self.assertIsNone(traffic("lan", "p2p")["batch"]["period_ms"])

    def test_a_waiting_server_passes_jitter_on_and_only_the_other_repeats(self):
        for seed in 1, 2, 3:
            wait, repeat = (self.play(ONE_CLIENT, each, "link.delay=30ms", "link.jitter=25ms",
                                      seed=seed) for each in ("server-wait", "server-repeat"))
            self.assertGreater(flow(wait, 1, 2)["gap_ms"]["stddev"], 5)
            self.assertLess(flow(repeat, 1, 2)["gap_ms"]["stddev"], 0.1)
            self.assertEqual(wait["game"]["repeated_commands"], 0)
            self.assertEqual([each["repeated_commands"] > 0 for each in repeat["peers"]],
                             [False, False, False, True])
            game = repeat["game"]
            self.assert_near(game["lost_commands"], game["repeated_commands"], 4)

    def test_the_window_bounds_the_rate(self):
        for topology, wait_s in ("p2p", 0.5), ("server-wait", 1):
            game = self.game(LINK, topology, "link.delay=500ms", "game.window=4",
                             "game.input_delay=3", seconds=100)
            self.assert_near(game["tics_per_second"], 7 / wait_s, 0.07 * 7 / wait_s)

    def test_players_send_on_every_tick_and_look_stalled_when_nothing_arrives(self):
        result = self.play(LINK, "p2p", "link.loss=100%", status=1)
        self.assert_near(result["traffic"]["packets_per_tic"], 12, 0.1)
        self.assertEqual((result["game"]["stall_ratio"], result["game"]["tics_per_second"]), (1, 0))

    def test_a_repeating_server_plays_on_through_one_long_outage(self):
        peers = self.play(ONE_CLIENT + 'at("2s", function() line:outage("60s") end)',
                          "server-repeat", seconds=70)["peers"]
        self.assertEqual(peers[1]["stalls"], 0)
        self.assert_near(peers[3]["stall_ms"]["max"], 60000, 60)
        self.assert_near(peers[3]["final_tic"], peers[1]["final_tic"], 1)
        self.assert_near(peers[3]["lost_commands"], 60 * 35, 2)

    def test_a_backlog_does_not_swamp_a_slow_link(self):
        script = LINK + 'at("5s", function() line:outage("20s") end)'
        peers = self.play(script, "server-repeat", "link.delay=40ms", "link.rate=128kbit",
                          seconds=40)["peers"]
        self.assert_near(peers[2]["final_tic"], peers[0]["final_tic"], 4)


class Settings(Game):
    def test_input_delay_is_the_least_latency_and_masks_jitter(self):
        for topology in LOCKSTEP:
            path = ["link.delay=6ms", "link.jitter=6ms"] if topology == "ping-pong" else [
                "link.delay=25ms", "link.jitter=20ms"]
            bare, delayed = (self.game(LINK, topology, *path, f"game.input_delay={tics}")
                             for tics in (0, 4))
            self.assertGreater(delayed["input_latency_ms"]["min"], 4 * PERIOD_MS - 0.01, topology)
            self.assertLess(delayed["input_latency_ms"]["mean"], 6 * PERIOD_MS, topology)
            self.assertLessEqual(delayed["stall_ratio"], bare["stall_ratio"] / 3, topology)

    def test_input_delay_costs_no_stall_on_a_steady_link(self):
        for topology in LOCKSTEP:
            game = self.game(LINK, topology, "link.delay=10ms", "game.input_delay=20", seconds=5)
            self.assertEqual(game["stalls"], 0, topology)
            self.assert_near(game["input_latency_ms"]["mean"], 20 * PERIOD_MS, 1)

    def test_a_buffer_masks_uneven_arrival_for_its_own_peer(self):
        peers = self.play(ONE_CLIENT, "server-wait", "link.delay=30ms", "link.jitter=25ms",
                          "game.peer2.buffer=3")["peers"]
        self.assertEqual(peers[1]["stalls"], 0)
        self.assertGreater(peers[2]["stall_ratio"], 0.05)

    def test_input_every_other_tic_halves_the_packets_only(self):
        for topology in set(LOCKSTEP + STATE) - {"rollback"}:
            full, half = (self.play("lan", topology, f"game.input_every={n}") for n in (1, 2))
            self.assert_near(half["traffic"]["sent"] / full["traffic"]["sent"], 0.5, 0.01)
            self.assert_near(half["game"]["tics_per_second"], 35, 0.3)
            self.assertLess(half["game"]["stall_ratio"], 0.01, topology)

    def test_polling_adds_half_its_interval(self):
        prompt, polled = (self.game(LINK, "server-wait", "link.delay=10ms", "game.dedicated=true",
                                    f"game.server_poll={poll}")["input_latency_ms"]["mean"]
                          for poll in ("0ms", "21ms"))
        self.assert_near(polled - prompt, 10.5, 0.5)

    def test_payload_pads_every_datagram(self):
        for topology in LOCKSTEP + STATE:
            self.play("lan", topology, "game.payload=300", seconds=1, words=["--out", topology])
            self.assertEqual({row["payload"] for row in self.rows(f"{topology}/packets.csv")},
                             {"300"})

    def test_a_datagram_that_a_host_would_fragment_draws_a_warning(self):
        for size, count in (1472, 0), (1473, 1):
            result = self.result("sim", "lan", "--duration=1s", f"--set=game.payload={size}")
            self.assertEqual(["fragments" in each for each in result["warnings"]], [True] * count)

    def test_a_setting_that_gets_no_chance_to_act_draws_a_warning(self):
        for topology, idle, acting in [("p2p", "desync_tic=40", "desync_tic=30"),
                                       ("doom-pc", "peer2.leave_at=2s", "peer2.leave_at=0.5s"),
                                       ("relay", "peer1.buffer=2", "peer2.buffer=2")]:
            words = ["sim", "lan", "--duration=1s", "--topology", topology,
                     *["--set=game.dedicated=true"] * (topology == "relay")]
            warnings = self.result(*words, f"--set=game.{idle}")["warnings"]
            self.assertIn(idle.split("=")[0].split(".")[-1], warnings[0])
            self.assertFalse(self.result(*words, f"--set=game.{acting}", status=None)["warnings"])

    def test_drift_may_be_in_parts_per_million(self):
        result = self.result("sim", "lan", "--duration=2s", "--set=game.clock_drift=-200ppm")
        self.assert_near(result["game"]["tics_per_second"], 35 * (1 - 200e-6), 1e-4)

    def test_a_slow_machine_drops_frames_and_no_tics(self):
        peer = self.play("lan", "p2p", "game.peer2.frame_time=40ms")["peers"][1]
        self.assert_near(peer["tics_per_second"], 35, 0.2)
        self.assert_near(peer["figures"]["dropped_frames"]["per_second"], 35 - 25, 0.2)

    def test_a_daemon_slows_the_frames_by_its_share(self):
        peer = self.play("lan", "p2p", "game.peer2.frame_time=40ms", "game.peer2.cpu_stolen=10%")
        self.assert_near(peer["peers"][1]["figures"]["dropped_frames"]["per_second"], 12.5, 0.2)

    def test_the_slowest_clock_sets_the_pace_unless_the_server_repeats(self):
        self.assert_near(self.game("lan", "p2p", "game.peer2.clock_drift=-10%")["tics_per_second"],
                         31.5, 0.1)
        peers = self.play("lan", "server-repeat", "game.peer2.clock_drift=-10%",
                          "game.peer3.clock_drift=10%")["peers"]
        self.assert_near(peers[1]["repeated_commands"], 70, 2)
        self.assert_near(peers[2]["lost_commands"], 70, 2)

    def test_the_hosts_advantage_is_a_round_trip_and_half_a_tic(self):
        fairness = self.game(LINK, "server-repeat", "link.delay=50ms")["fairness"]
        self.assert_near(fairness["host_advantage_ms"], 100 + PERIOD_MS / 2, PERIOD_MS / 2)
        self.assertEqual(fairness["best_peer"], 1)

    def test_too_many_players_are_refused_at_once(self):
        for topology in ["p2p", "server-wait", "relay", "rollback", "stream-broadcast",
                         ROOT / "examples" / "redundant.lua"]:
            self.refuses(["check", "lan", "--topology", topology, "--players=501"], "limit is 500")

    def test_what_cannot_run_is_refused(self):
        for topology, setting, *mentions in [
                ("server-repeat", "window=3", "input_delay"), ("p2p", "dedicated=true", "window"),
                ("p2p", "sync=old", "window"), ("state-grid", "input_delay=1", "world_size"),
                ("relay", "sync=older", "new", "old"), ("p2p", "desync_peer=2", "desync_tic"),
                ("ping-pong", "rate=30", "two players")]:
            self.refuses(["sim", "lan", "--topology", topology, "--set", f"game.{setting}"],
                         *mentions)


class Protocols(Game):
    def test_relay_predicts_real_chocolate_doom(self):
        for sync, round_trip, least, most in [
                ("new", 0.4, 35.2, 35.5), ("new", 100, 35, 35.1), ("new", 180, 35.1, 35.1),
                ("new", 360, 23.4, 24.2), ("old", 0.4, 35, 35), ("old", 100, 24.1, 27.2),
                ("old", 180, 17.5, 17.5), ("old", 360, 10.4, 10.6)]:
            for seed in 1, 2, 3, 4:
                rate = self.game(STAR % (round_trip / 2), "relay", f"game.sync={sync}",
                                 seed=seed)["tics_per_second"]
                self.assertTrue(0.95 * least <= rate <= 1.05 * most, (sync, round_trip, rate))

    def test_relay_predicts_real_doom_at_another_round_trip(self):
        if SANITIZED:
            self.skipTest("the same game, at many times the cost")
        need_doom(self)
        self.need(namespaces_allowed(), "user namespaces")
        done = subprocess.run([sys.executable, ROOT / "scripts" / "validate-relay", "--virtual",
                               "old:200"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_new_sync_evens_out_the_latency(self):
        game = self.game(STAR % 50, "relay", seconds=60)
        self.assertLess(game["fairness"]["latency_gap_ms"], 10)

    def test_doom_packets_have_the_originals_sizes(self):
        self.play(LINK, "doom-pc", "game.extratics=1", seconds=2, words=["--out", "pc"])
        for row in self.rows("pc/packets.csv"):
            self.assertEqual(int(row["payload"]), 8 + 8 * int(row["tics"]))
        self.play(LINK, "doom-ios", "link.delay=20ms", seconds=2, words=["--out", "ios"])
        for row in self.rows("ios/packets.csv"):
            self.assertEqual(int(row["payload"]),
                             40 + 8 * 4 * int(row["tics"]) if row["from"] == "1" else 36)

    def test_extratics_spare_doom_pc_its_resends(self):
        bare, spared = (self.game(LINK, "doom-pc", "link.loss=5%", f"game.extratics={n}")
                        ["figures"]["resends"]["count"] for n in (0, 1))
        self.assertLess(spared, bare / 5)

    def test_doom_pc_follows_the_key_players_clock(self):
        game = self.game("lan", "doom-pc", "game.peer1.clock_drift=3%")
        self.assert_near(game["tics_per_second"], 35 * 1.03, 0.2)

    def test_doom_pc_carries_drones_and_chat(self):
        result = self.play("lan", "doom-pc", "game.drones=2", "game.peer2.chat=hello there")
        self.assert_near(result["traffic"]["packets_per_tic"], 6 * 5, 0.2)
        drone = result["peers"][5]
        self.assertIsNone(drone["input_latency_ms"]["mean"])
        chat = drone["figures"]["chat_tic"]
        self.assertEqual((chat["count"], chat["min"], chat["max"]), (11, 0, 10))

    def test_doom_pc_plays_on_without_a_leaver_but_waits_for_the_silent(self):
        left = self.play("lan", "doom-pc", "game.peer1.leave_at=5s")
        self.assertEqual(left["peers"][0]["left_s"], 5)
        self.assertLess(left["game"]["stall_ratio"], 0.01)
        cut = ONE_CLIENT + 'at("5s", function() line:outage("1h") end)'
        self.assert_near(self.game(cut, "doom-pc")["stall_ratio"], 0.75, 0.01)
        peers = self.play(cut, "doom-pc", "game.timeout=2s")["peers"]
        self.assert_near(peers[0]["stall_ms"]["max"], 2000, 100)
        self.assert_near(peers[3]["left_s"], 7, 0.1)

    def test_doom_ios_gains_at_most_four_tics_a_round_trip(self):
        free, throttled = (self.play(STAR % 180, "doom-ios", "game.rate=30", f"game.throttle={on}")
                           for on in ("false", "true"))
        self.assertTrue(4 / (0.36 + 2 / 30) <= free["game"]["tics_per_second"] <= 4 / 0.36)
        self.assertLess(throttled["traffic"]["sent"], free["traffic"]["sent"] / 2)

    def test_ping_pong_has_one_master_and_one_tic_a_round_trip(self):
        for delay_ms in 0, 100:
            for seed in 1, 2, 3, 4:
                game = self.game(LINK, "ping-pong", f"link.delay={delay_ms}ms",
                                 "game.input_delay=2", seed=seed)
                self.assertEqual(game["figures"]["master"]["total"], 1)
                self.assert_near(game["tics_per_second"], 5 if delay_ms else 35, 0.1)

    def test_rollbacks_are_as_deep_as_the_delay_that_input_delay_leaves(self):
        def figures(*settings):
            return self.game(LINK, "rollback", "link.delay=100ms", *settings, players=2,
                             seconds=60)["figures"]

        self.assert_near(figures()["rollback_depth"]["mean"], 100 / PERIOD_MS + 0.5, 0.51)
        self.assert_near(figures()["rollbacks"]["mean"], 1 / 6, 0.02)
        self.assert_near(figures("game.input_delay=2")["rollback_depth"]["mean"],
                         100 / PERIOD_MS - 1.5, 0.51)
        self.assertEqual(figures("game.input_delay=5")["rollbacks"]["total"], 0)
        self.assertEqual(figures("game.input_change=0%")["rollbacks"]["total"], 0)

    def test_time_sync_keeps_a_fast_peers_rollbacks_shallow(self):
        synced, free = (self.play(LINK, "rollback", "game.peer1.clock_drift=1%",
                                  f"game.time_sync={on}", players=2, seconds=120)
                        ["peers"][0]["figures"]["rollback_depth"] for on in ("true", "false"))
        self.assertEqual(free["p50"], 8)
        self.assertLessEqual(synced["max"], 5)


class Replication(Game):
    def test_interest_saves_bandwidth_at_a_price(self):
        every, relevant, grid = (self.game("lan", each, players=100, seconds=3)["figures"]
                                 for each in STATE)
        self.assertEqual(every["known_players"]["max"], 99)
        self.assert_near(grid["known_players"]["mean"], 10, 1.5)
        self.assertLess(grid["bytes_sent"]["total"], relevant["bytes_sent"]["total"])
        self.assertLess(relevant["bytes_sent"]["total"], every["bytes_sent"]["total"] / 2)
        self.assertGreater(relevant["staleness_ms"]["mean"], 2 * every["staleness_ms"]["mean"])
        self.assertEqual(relevant["neighbour_operations"]["mean"], 100 * 99)
        self.assertLess(grid["neighbour_operations"]["mean"], 100 * 99 / 4)

    def test_staleness_is_the_path_and_two_waits_for_a_tick(self):
        figures = self.game(LINK, "state-all", "link.delay=50ms", "game.dedicated=true",
                            players=30, seconds=3)["figures"]
        self.assert_near(figures["staleness_ms"]["mean"], 100 + PERIOD_MS, 6)

    def test_players_who_never_hear_the_host_are_the_stalest(self):
        result = self.result("compare", self.scenario("peers { on = link { mtu = 400 } }"),
                             "--topology=state-all,state-grid", "--players=30", "--duration=3s",
                             "--set=game.dedicated=true", "--set=game.world_size=300", "--seeds=2")
        self.assert_near(result["summary"][0]["metrics"]["staleness_ms"]["mean"], 2000, 50)
        self.assertEqual(result["verdicts"][0]["winner"], "state-grid")

    def test_only_the_lagging_sender_is_corrected(self):
        script = ONE_CLIENT + 'every("3s", function() line:outage("1500ms") end)'
        self.assertEqual([each["figures"]["corrections"]["total"] > 0
                          for each in self.play(script, "state-grid")["peers"]],
                         [False, False, False, True])

    def test_the_grid_runs_500_players(self):
        game = self.game("lan", "state-grid", players=500, seconds=1)
        self.assert_near(game["tics_per_second"], 35, 0.1)
        self.assert_near(game["figures"]["known_players"]["p50"], 10, 1)


class Determinism(Game):
    def test_mangled_packets_are_turned_away(self):
        script = LINK + """line:on_packet(function(p)
            local at, roll = math.random(#p.payload), math.random(20)
            local head = p.payload:sub(1, at - 1)
            if roll == 1 then p.payload = head end
            if roll == 2 then p.payload = head .. "?" .. p.payload:sub(at + 1) end
            if roll == 3 then p:duplicate() end
        end)"""
        for topology in LOCKSTEP + STATE:
            game = self.game(script, topology, seconds=5)
            self.assertIsNone(game["desync"], topology)
            self.assertGreater(game["tics_per_second"], 10, topology)

    def test_a_stray_draw_is_named_by_tic_and_peer(self):
        for topology in LOCKSTEP:
            game = self.game(LINK, topology, "link.delay=20ms", "game.desync_tic=50",
                             "game.desync_peer=2", seconds=5, status=1)
            self.assertEqual(game["desync"],
                             {"tic": 50, "peers": [1, 2] if topology == "ping-pong" else [2]})
            self.assertTrue(50 <= game["figures"]["desync_noticed_tic"]["min"] <= 65, topology)

    def test_saved_inputs_replay_to_the_same_hash_anywhere(self):
        for source in "server-repeat", "rollback":
            saved = self.game(LINK, source, "link.loss=20%", "game.save_inputs=true", players=2,
                              seconds=3, words=["--out", source])
            for topology in LOCKSTEP:
                result = self.play("wifi-ap", topology, f"game.replay={source}/inputs.txt",
                                   "game.input_delay=2", players=2, seed=9)
                self.assertEqual({each["final_hash"] for each in result["peers"]},
                                 {saved["final_hash"]}, topology)
                self.assertLess(result["game"]["stall_ratio"], 0.05)

    def test_one_changed_command_changes_the_hash_and_a_short_run_warns(self):
        hashes = set()
        for last in "0", "1":
            self.write("in.txt", f"\ufefflagbench-inputs 1\r\n0 0 A\r\n\r\n1 0 {last}")
            hashes.add(self.game("lan", "p2p", "game.replay=in.txt", players=2)["final_hash"])
        self.assertEqual(len(hashes), 2)
        result = self.play("lan", "p2p", "game.replay=in.txt", "game.input_delay=50", players=2,
                           seconds=1)
        self.assertIn("--duration", result["warnings"][0])

    def test_bad_inputs_are_refused_by_line(self):
        for text, *mentions in [("0 0 0\n", "in.txt:1"), ("lagbench-inputs 1\n", "in.txt:2"),
                                ("lagbench-inputs 1\n0 0 0 0\n", "in.txt:2", "--players"),
                                ("lagbench-inputs 1\n0 0 0\n2 0 0\n", "in.txt:3", "tic 1"),
                                ("lagbench-inputs 1\n0 0 0\n1 0 0z\n", "in.txt:3", "hexadecimal")]:
            self.write("in.txt", text)
            self.refuses(["sim", "lan", "--players=2", "--set=game.replay=in.txt"], *mentions)


class Claims(Case):
    def test_every_experiment_runs_and_the_page_has_its_verdict(self):
        if SANITIZED:
            self.skipTest("too slow under the sanitizers")

        def verdicts(page):
            return [line.split("|")[1:3] for line in page.splitlines() if line.startswith("| ")]

        fresh = subprocess.run([sys.executable, ROOT / "scripts" / "claims", "--print"], check=True,
                               stdout=subprocess.PIPE, encoding="utf-8").stdout
        self.assertEqual(verdicts(fresh), verdicts((ROOT / "docs/claims.md").read_text("utf-8")))
