import json
import os
import pty
import shlex
import signal
import statistics

from harness import ROOT
from sweeps import LOSSY, SweepCase, timeless

DEMO = ["wifi-ap", "wifi-broadcast-batching", "bluetooth-surge", "3g"]
CLASSIC = ["p2p", "p2p-broadcast", "server-wait", "server-repeat"]


class Compare(SweepCase):
    def compare(self, *words, **options):
        return self.result("compare", self.scenario(LOSSY), *words, **options)

    def test_the_demo_gives_a_verdict_for_each_network(self):
        result = self.result("compare", *DEMO, "--topology", ",".join(CLASSIC), "--duration", "8s",
                             "--out", "out")
        self.assertEqual([(run["scenario"], run["topology"]) for run in result["runs"]],
                         [(scenario, topology) for scenario in DEMO for topology in CLASSIC])
        self.assertEqual(self.stored("out"), result)
        self.assertEqual([verdict["scenario"] for verdict in result["verdicts"]], DEMO)
        self.assertEqual({verdict["winner"] for verdict in result["verdicts"]}, {None})
        self.assertIn("--seeds", result["notes"][0])
        self.assertEqual(result["verdicts"][0]["best"], [0, 1, 2, 3], "only clock phases differ")
        self.assertNotIn(5, result["verdicts"][1]["best"], "broadcasts wait for the beacon")

        def longest_silence_ms(excerpt):
            times = excerpt["flows"][0]["at_ms"]
            return max(later - earlier for earlier, later in zip(times, times[1:]))

        excerpts = self.stored("out", "series.json")["excerpts"]
        self.assertEqual([excerpt["row"] for excerpt in excerpts], list(range(16)))
        self.assert_near(longest_silence_ms(excerpts[0]), 28.6, 10)
        self.assert_near(longest_silence_ms(excerpts[5]), 307.2, 60)

    def test_each_run_is_what_its_sim_command_gives(self):
        result = self.compare("--topology", "p2p,server-wait", "--players", "2..3", "--seed", 7,
                              "--vary", "delay=5ms,40ms", "--vary", "game.rate=20", "--seeds", 2)
        self.assertEqual(len(result["runs"]), 16)
        self.assertEqual(len({run["digest"] for run in result["runs"]}), 16)
        self.assertEqual([run["seed"] for run in result["runs"][:4]], [7, 8, 7, 8])
        for run in result["runs"][::5]:
            alone = self.result(*shlex.split(run["command"])[1:])
            self.assertEqual(timeless(alone), timeless(run))

    def test_runs_held_packed_come_out_whole(self):
        name = self.write('a":{[,\\.lua', LOSSY).name
        shown = self.lagbench("compare", name, "--seeds", 3, "--out", "out").stdout
        text = (self.dir / "out/result.json").read_text()
        self.assertEqual([len(line) - len(line.lstrip()) for line in text.splitlines()],
                         [len(line) - len(line.lstrip())
                          for line in json.dumps(json.loads(text), indent=2).splitlines()])
        self.assertEqual([(run["scenario"], len(run["flows"])) for run in json.loads(text)["runs"]],
                         [(name, 6)] * 3)
        self.assertIn(self.lagbench("report", "out").stdout, shown)
        self.assertEqual(self.lagbench("report", "out", "--format", "html").stdout,
                         (self.dir / "out/report.html").read_text())

    def test_jobs_do_not_change_the_result(self):
        words = ["--topology", "p2p,server-repeat", "--seeds", 5]
        self.assertEqual(timeless(self.compare(*words, "--jobs", 1)),
                         timeless(self.compare(*words, "--jobs", 7)))

    def test_the_interval_follows_from_the_runs(self):
        result = self.compare("--seeds", 5)
        delays = [run["traffic"]["delay_ms"]["mean"] for run in result["runs"]]
        figure = result["summary"][0]["metrics"]["traffic.delay_ms.mean"]
        margin = 2.776445 * statistics.stdev(delays) / 5 ** 0.5
        self.assert_near(figure["low"], statistics.mean(delays) - margin, 1e-6)
        self.assert_near(figure["high"], statistics.mean(delays) + margin, 1e-6)

    def test_one_hop_beats_two_and_repeating_is_a_trade(self):
        verdict, = self.compare("--topology", "p2p,server-wait", "--seeds", 6, "--players", 6,
                                "--set", "delay=30ms", "--set", "link.loss=0%",
                                "--set", "link.jitter=0ms")["verdicts"]
        self.assertEqual(verdict["winner"], "p2p", verdict["text"])
        verdict, = self.compare("--topology", "server-wait,server-repeat", "--seeds", 6,
                                "--set", "link.loss=20%", "--duration", "10s")["verdicts"]
        self.assertEqual(verdict["outcome"], "trade", verdict["text"])
        self.assertRegex(verdict["text"], "server-wait has .*lost.*server-repeat has .*stalls")

    def test_the_hosts_advantage_has_an_interval(self):
        mesh, server = (row["metrics"]["game.fairness.host_advantage_ms"] for row in self.compare(
            "--topology", "p2p,server-repeat", "--set", "delay=50ms", "--seeds", 12)["summary"])
        self.assertTrue(mesh["low"] < 0 < mesh["high"], mesh)
        self.assertTrue(server["low"] < 100 + 1000 / 35 / 2 < server["high"], server)

    def test_it_says_which_values_pass(self):
        result = self.compare("--vary", "delay=0.2s,5ms,50ms,1s", "--seeds", 2,
                              "--expect", "traffic.delay_ms.mean < 100", status=1)
        passing, = result["passing"]
        self.assertEqual((passing["passed"], passing["failed"]), (["5ms", "50ms"], ["0.2s", "1s"]))
        self.assertEqual(passing["text"],
                         "The largest value of delay that passes is 50ms; 0.2s fails.")
        self.assertEqual(len(result["failures"]), 2)

        passing, = self.compare("--players", "2..6", "--expect", "traffic.packets_per_tic < 15",
                                status=1)["passing"]
        self.assertEqual(passing["largest"], 4, "p2p sends N(N-1) packets a tic")

    def test_an_unmeasured_expectation_is_never_a_pass(self):
        self.refuses(["compare", "lan", "--topology", "p2p,stream-p2p", "--duration", "1s",
                      "--expect", "game.stall_ratio < 50%"], "stream-p2p", "game.stall_ratio")

    def test_what_cannot_run_is_skipped_with_the_reason(self):
        result = self.compare("--topology", "p2p,ping-pong", "--players", "2,4")
        self.assertEqual(len(result["runs"]), 3)
        skipped, = result["skipped"]
        self.assertEqual((skipped["topology"], skipped["players"]), ("ping-pong", 4))
        self.assertRegex(skipped["reason"], "two|2")
        self.refuses(["compare", "lan", "--topology", "ping-pong"], "no combination can run")

    def test_a_scenario_may_come_through_a_pipe(self):
        words = ["--topology", "ping-pong,p2p", "--seeds", 2]
        piped = self.result("compare", "/dev/stdin", *words, input=LOSSY)
        self.assertEqual([run["digest"] for run in piped["runs"]],
                         [run["digest"] for run in self.compare(*words)["runs"]])

    def test_a_setting_goes_to_the_topologies_that_take_it(self):
        result = self.compare("--topology", "p2p,relay", "--set", "game.sync=old")
        self.assertEqual(["game.sync" in run["command"] for run in result["runs"]], [False, True])
        self.refuses(["compare", "lan", "--topology", "p2p,server-wait", "--set", "game.sync=old"],
                     "game.sync", "input_delay")

    def test_a_medium_or_param_is_set_in_the_scenarios_that_have_it(self):
        words = ["wifi-ap", "--duration", "2s", "--set", "wifi.frame_error=30%"]
        result = self.result("compare", self.scenario(LOSSY), *words, "--vary", "delay=5ms,50ms")
        wire, slow_wire, *air = result["runs"]
        self.assert_near(wire["traffic"]["delay_ms"]["mean"], 5, 1)
        self.assert_near(slow_wire["traffic"]["delay_ms"]["mean"], 50, 1)
        self.assertNotIn("wifi", wire["command"])
        self.assertEqual([run["digest"] for run in air], [self.result("sim", *words)["digest"]] * 2)
        self.assertEqual([warning.split(",")[0] for warning in result["warnings"]],
                         ["wifi.frame_error is left out for test.lua",
                          "delay is left out for built-in wifi-ap"])
        self.refuses(["compare", "lan", "3g", "--set", "wifi.dtim=3"], "wifi.dtim", "link")
        self.refuses(["compare", "test.lua", "3g", "--vary", "dealy=1ms,2ms"], "--vary", "delay")
        self.refuses(["compare", "lan", "wifi-ap", "--set", "wifi.dtin=3"], "dtim")

    def test_a_lua_topology_with_its_own_setting_competes(self):
        result = self.compare("--topology", f"p2p,{ROOT}/examples/redundant.lua",
                              "--vary", "game.copies = 1, 3")
        digests = [run["digest"] for run in result["runs"]]
        self.assertEqual(digests[0], digests[1])
        self.assertNotEqual(digests[2], digests[3])

    def test_mistakes_are_refused_before_any_run(self):
        self.write("late.lua", LOSSY + 'at("2s", function() wire:set { los = "1%" } end)\n')
        for words, mention in [
            (["late.lua"], "late.lua:5"),
            (["wifi-pa"], "wifi-ap"),
            (["lan"], "listed twice"),
            (["LAN"], "listed twice"),
            (["--topology", "p2p,P2P"], "listed twice"),
            (["--topology", "server-wait,server_wait"], "listed twice"),
            (["--topology", "p2p,rellay"], "relay"),
            (["--topology", "p2p,"], "empty"),
            (["--players", "2,0"], "--players"),
            (["--players", "4..2"], "range"),
            (["--vary", "game.input_delay"], "KEY=A,B"),
            (["--vary", "game.input_dealy=0,1"], "input_delay"),
            (["--vary", "game.rate=20,fast"], "--vary game.rate"),
            (["--vary", "game.rate=20", "--vary", "game.rate=30"], "twice"),
            (["--vary", "game.rate=20,30", "--set", "game.rate=10"], "--set"),
            (["--vary", "game.rate=1..999999999999"], "limit"),
            (["--expect", "game.stall_ration < 1%"], "stall_ratio"),
            (["--seeds", 0], "--seeds"),
            (["--seeds", 10 ** 9], "limit of 100000 runs"),
            (["--seeds", 60000, "--players", "2,3"], "limit of 100000 runs"),
            (["--jobs", 0], "--jobs"),
            (["--shard", "0/2"], "I from 1"),
            (["--shard", "3/2"], "I from 1"),
            (["--shard", "2"], "I/N"),
            (["--resume", "--force"], "--force"),
        ]:
            with self.subTest(words):
                self.refuses(["compare", "lan", *words, "--out", "out"], mention)
                self.assertFalse((self.dir / "out").exists())

    def test_a_script_that_fails_in_a_run_ends_the_sweep(self):
        name = self.scenario(LOSSY + 'wire:on_packet(function() error("broken") end)\n')
        self.refuses(["compare", name, "--seeds", 3, "--out", "out"], "test.lua:5", "seed")
        self.assertFalse((self.dir / "out/result.json").exists())

    def test_ctrl_c_writes_the_results_so_far(self):
        name = self.scenario(LOSSY)
        process = self.start("compare", name, "--vary", "length=1s,100h", "--jobs", 2,
                             "--expect", "traffic.sent > 0", "--out", "out")
        self.wait_for_runs("out", 1)
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual(process.wait(60), 1, "runs that were not judged have not passed")
        result = self.stored("out")
        self.assertTrue(result["interrupted"])
        self.assertEqual([row["vary"] for row in result["summary"]], [{"length": "1s"}])
        self.assertEqual(result["verdicts"], [])

    def test_progress_shows_only_on_a_terminal(self):
        words = ["compare", self.scenario(LOSSY), "--seeds", 3]
        self.assertEqual(self.lagbench(*words).stderr, "")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.start(*words, stderr=terminal, env={**os.environ, "TERM": "xterm"}).wait(60)
        os.write(terminal, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(screen, 4096)
        self.assertIn(b"#] 3/3 runs", shown)
