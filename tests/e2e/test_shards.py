import json
import os
import shutil
import subprocess

from harness import LAGBENCH, ROOT
from sweeps import LOSSY, SweepCase, timeless

SWEEP = ["compare", "test.lua", "--topology", "p2p,server-wait,ping-pong", "--seeds", 4]


class Shards(SweepCase):
    def setUp(self):
        super().setUp()
        self.scenario(LOSSY)

    def shard(self, part, folder, *words):
        return self.result(*SWEEP, *words, "--shard", part, "--out", folder)

    def assert_same_sweep(self, one, other):
        for name in "result.json", "series.json":
            self.assertEqual(timeless(self.stored(one, name)), timeless(self.stored(other, name)))

    def test_merged_shards_equal_the_whole(self):
        self.lagbench(*SWEEP, "--out", "whole")
        for count in 3, 9:
            folders = [f"{index}-of-{count}" for index in range(1, count + 1)]
            parts = [self.shard(folder.replace("-of-", "/"), folder) for folder in folders]
            self.assertEqual(sum(len(part["runs"]) for part in parts), 8)
            self.lagbench("merge", *reversed(folders), "--out", "merged", "--force")
            self.assert_same_sweep("merged", "whole")

    def test_merge_refuses_missing_repeated_and_foreign_shards(self):
        def refuses(folders, *mentions):
            self.refuses(["merge", *folders, "--out", "merged"], *mentions)
            self.assertFalse((self.dir / "merged").exists())

        self.shard("1/2", "one")
        self.shard("2/2", "two")
        shutil.copytree(self.dir / "one", self.dir / "copy")
        refuses(["one"], "missing shard 2/2")
        refuses(["one", "copy", "two"], "1/2 is repeated")
        refuses(["one", "nowhere"], "nowhere is not a shard")
        self.refuses(["merge", "one", "two", "--out", "./two", "--force"], "one of the shards")

        for part, words, mention in [
            ("2/3", [], "number of shards"),
            ("2/2", ["--seed", 2], "--seed"),
            ("2/2", ["--duration", "1s"], "--duration"),
            ("2/2", ["--set", "delay=11ms"], "--set"),
            ("2/2", ["--players", 4], "player counts"),
        ]:
            self.shard(part, "foreign", "--force", *words)
            refuses(["one", "foreign"], "different sweeps", mention)
        self.scenario(LOSSY.replace("2%", "3%"))
        self.shard("2/2", "foreign", "--force")
        refuses(["one", "foreign"], "different sweeps", "test.lua")

        ledger = self.dir / "two/sweep.jsonl"
        whole = ledger.read_bytes()
        for damaged, mention in [(whole[:-9], "--resume"), (whole[:40], "damaged"),
                                 (whole.replace(b'"format":1', b'"format":2', 1), "newer")]:
            ledger.write_bytes(damaged)
            refuses(["one", "two"], mention)

    def test_shards_in_format_1_still_merge(self):
        merged = self.result("merge", *(ROOT / "tests/fixtures/sweep-format-1").iterdir())
        self.assertEqual([run["digest"] for run in merged["runs"]],
                         ["b6eb592b63d67501", "ed10446d24777c5e"])
        self.assertEqual(merged["summary"][0]["metrics"]["game.stall_ratio"]["count"], 2)

    def test_a_sweep_of_an_earlier_release_goes_on_with_a_warning(self):
        sweep = ["compare", "lan", "--players", 2, "--duration", "200ms", "--seeds", 2]
        shutil.copytree(ROOT / "tests/fixtures/sweep-format-1/shard-1", self.dir / "old")
        self.lagbench(*sweep, "--shard", "2/2", "--out", "new")
        merged = self.result("merge", "old", "new")
        self.assertEqual(len(merged["runs"]), 2)
        resumed = self.result(*sweep, "--shard", "1/2", "--out", "old", "--resume")
        self.assertEqual(resumed["runs"][0]["wall_s"], 0.000376195)
        for result in merged, resumed:
            self.assertRegex(result["warnings"][0], r"is from lagbench .*1\.0\.0")

        ledger = self.dir / "old/sweep.jsonl"
        ledger.write_text(ledger.read_text().replace('"1.0.0"', '"99.0.0"'))
        self.refuses(["merge", "old", "new"], "the version of lagbench")

    def test_only_a_built_in_scenario_may_differ_between_releases(self):
        def make_old_shard(sweep, version):
            self.lagbench(*sweep, "--shard", "1/2", "--out", "old", "--force")
            ledger = self.dir / "old/sweep.jsonl"
            header, runs = ledger.read_text().split("\n", 1)
            header = json.loads(header)
            header["plan"]["files"] = {sweep[1]: "247:ca667c0e"}  # lte, as 1.0.0 worded it
            header["plan"]["version"] = version or header["plan"]["version"]
            ledger.write_text(json.dumps(header) + "\n" + runs)

        for scenario, version, goes_on in (("lte", "1.0.0", True), ("lte", None, False),
                                           ("test.lua", "1.0.0", False)):
            sweep = ["compare", scenario, "--duration", "200ms", "--seeds", 2]
            make_old_shard(sweep, version)
            self.lagbench(*sweep, "--shard", "2/2", "--out", "new", "--force")
            for words in (["merge", "old", "new"],
                          [*sweep, "--shard", "1/2", "--out", "old", "--resume"]):
                if goes_on:
                    self.assertIn("1.0.0", self.result(*words)["warnings"][0])
                else:
                    self.refuses(words, "the content of " + scenario)

    def test_a_shard_with_a_byte_order_mark_and_crlf_merges(self):
        self.shard("1/2", "one")
        self.shard("2/2", "two")
        clean = self.result("merge", "one", "two")
        ledger = self.dir / "one/sweep.jsonl"
        ledger.write_bytes(b"\xef\xbb\xbf" + ledger.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(timeless(self.result("merge", "one", "two")), timeless(clean))

    def test_a_changed_trace_is_a_different_sweep(self):
        self.scenario('peers { count = 2, on = link { trace = "t.txt" } } duration "1s"')
        self.write("t.txt", "1\n2\n")
        self.shard("1/2", "one")
        self.write("t.txt", "1\n3\n")
        self.shard("2/2", "two")
        self.refuses(["merge", "one", "two"], "t.txt")

    def test_resume_runs_only_what_is_missing(self):
        self.lagbench(*SWEEP, "--out", "whole", "--jobs", 1)
        lines = (self.dir / "whole/sweep.jsonl").read_bytes().splitlines(keepends=True)
        (self.dir / "cut").mkdir()
        self.write("cut/sweep.jsonl", b"".join([*lines[:3], b"\0\0\0\n", lines[4], lines[5][:99]]))
        self.assertIn("3 of 8", self.lagbench(*SWEEP, "--out", "cut", "--resume").stderr)
        self.assert_same_sweep("cut", "whole")
        for kept in 0, 1, 3:
            self.assertEqual(self.stored("cut")["runs"][kept]["wall_s"],
                             self.stored("whole")["runs"][kept]["wall_s"])
        self.assertIn("8 of 8", self.lagbench(*SWEEP, "--out", "cut", "--resume").stderr)

        self.refuses([*SWEEP, "--out", "cut", "--resume", "--seed", 5], "different sweep")
        self.refuses([*SWEEP, "--out", "cut", "--resume", "--shard", "1/2"], "--shard")
        self.assert_same_sweep("cut", "whole")

    def test_a_killed_sweep_continues(self):
        sweep = ["compare", "test.lua", "--seeds", 60, "--duration", "20s"]
        process = self.start(*sweep, "--jobs", 1, "--out", "killed", "--resume")
        self.wait_for_runs("killed", 2)
        process.kill()
        process.wait()
        self.refuses([*sweep, "--out", "killed"], "--resume", "--force")
        self.lagbench(*sweep, "--out", "killed", "--resume")
        self.lagbench(*sweep, "--out", "whole")
        self.assert_same_sweep("killed", "whole")

    def test_a_running_sweep_cannot_be_resumed_twice(self):
        name = self.scenario(LOSSY)
        sweep = ["compare", name, "--vary", "length=1s,100h", "--out", "out", "--resume"]
        self.start(*sweep)
        self.wait_for_runs("out", 1)
        self.refuses(sweep, "still running")

    def test_the_slurm_script_shards_and_merges(self):
        def task(*words, **variables):
            subprocess.run([ROOT / "examples/sweep.sbatch", "job", *map(str, words)], check=True,
                           cwd=self.dir, stdout=subprocess.DEVNULL,
                           env={**os.environ, "LAGBENCH": str(LAGBENCH), **variables})

        for index in "12":
            task(*SWEEP, SLURM_ARRAY_TASK_ID=index, SLURM_ARRAY_TASK_COUNT="2")
        task()
        self.lagbench(*SWEEP, "--out", "whole")
        self.assert_same_sweep("job/merged", "whole")
