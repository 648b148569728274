"""`diff`: changes beyond noise, and the gate on them."""

import re

from harness import Case

SCRIPT = """
peers { count = 4, on = link { delay = "20ms", jitter = "5ms", loss = "2%" } }
duration "20s"
"""


class Diff(Case):
    def save(self, name, command, *words, status=0):
        done = self.lagbench(command, self.scenario(SCRIPT), *words, "--json", status=status)
        return self.write(name, done.stdout).name

    def moved(self, before, after, status):
        diff = self.result("diff", before, after, "--fail-on-regression", status=status)
        return {c["metric"]: c["verdict"] for c in diff["changes"] if c["verdict"] != "same"}

    def test_another_seed_is_noise(self):
        runs = [self.save(f"{seed}.json", "sim", "--seed", seed) for seed in range(1, 7)]
        for before, after in zip(runs, runs[1:]):
            self.assertEqual(self.moved(before, after, 0), {})
        self.assertIn("Nothing changed", self.lagbench("diff", runs[0], runs[0]).stdout)

    def test_a_regression_fails_only_when_asked_and_an_improvement_never(self):
        good, bad = self.save("good", "sim"), self.save("bad", "sim", "--set", "link.loss=8%")
        self.assertEqual(self.moved(good, bad, 1)["game.stall_ratio"], "worse")
        self.assertEqual(self.moved(bad, good, 0)["drop_share"], "better")
        self.assertRegex(self.lagbench("diff", good, bad).stdout, r"game.stall_ratio .* worse")

    def test_the_headline_accounts_for_every_figure(self):
        diff = self.result("diff", self.save("small", "sim"),
                           self.save("large", "sim", "--set", "game.payload=200"))
        text = diff["headline"]["text"]
        total, *parts = map(int, re.findall(r"\d+", text.split(".")[0]))
        self.assertIn("only changed", text)
        self.assertEqual((total, sum(parts)), (len(diff["changes"]),) * 2)

    def test_losses_that_come_in_runs_vary_more(self):
        runs = [self.write(f"{seed}.json", self.lagbench(
            "sim", "bursty-loss", "--topology", "stream-p2p", "--players", 2, "--duration", "20s",
            "--seed", seed, "--json").stdout).name for seed in range(1, 7)]
        for before, after in zip(runs, runs[1:]):
            self.assertEqual(self.moved(before, after, 0), {})

    def test_games_that_never_wait_regress_in_their_own_figures(self):
        for topology, metric in [("rollback", "replayed_per_tic"), ("state-all", "staleness_ms")]:
            near = self.save("near", "sim", "--topology", topology)
            far = self.save("far", "sim", "--topology", topology, "--set", "link.delay=90ms")
            self.assertEqual(self.moved(near, far, 1)[metric], "worse")

    def test_one_long_freeze_is_not_its_own_noise(self):
        frozen = self.sim(SCRIPT + 'at("5s", function() partition({{1}, {2}}, "2s") end)',
                          "--out", "frozen")
        self.assertGreater(frozen["game"]["stall_ratio"], 0.1)
        self.assertEqual(self.moved(self.save("good", "sim"), "frozen", 1)["game.stall_ratio"],
                         "worse")

    def test_what_is_no_longer_measured_or_passing_is_a_regression(self):
        good = self.save("good", "sim")
        silent = self.save("silent", "sim", "--topology", "stream-p2p")
        self.assertEqual(self.moved(good, silent, 1)["game.stall_ratio"], "worse")
        failed = self.save("failed", "sim", "--expect", "game.tics < 1", status=1)
        self.assertEqual(self.moved(good, failed, 1), {"failed_share": "worse"})

    def test_comparisons_are_matched_by_combination(self):
        def sweep(name, topologies, *words):
            return self.save(name, "compare", "--topology", topologies, "--seeds", 4, *words)
        base = sweep("base", "p2p,server-wait")
        self.assertEqual(self.moved(base, sweep("swapped", "server-wait,p2p"), 0), {})
        slower = sweep("slower", "p2p,server-wait", "--set", "link.delay=30ms")
        self.assertEqual(self.moved(base, slower, 1)["game.input_latency_ms.mean"], "worse")
        fewer = sweep("fewer", "p2p")
        self.assertEqual(self.moved(base, fewer, 1), {"runs": "worse"})
        self.refuses(["diff", fewer, sweep("other", "server-repeat")], "in common")
        self.refuses(["diff", base, self.save("run", "sim")], "a comparison", "a run")
        self.refuses(["diff", base, "absent"], "absent")
