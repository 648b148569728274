"""Finding rare faults: many seeds, in shards or resumed, and one seed twice."""

import json
import re
import signal

from preloaded import PreloadedCase
from real_programs import processes_in
from sweeps import timeless

LOSSY = 'link { delay = "30ms", loss = "15%" }'
# State that outlives a run is beyond any seed.
RUNS_SO_FAR = """
with open("runs.txt", "a") as file:
    runs = file.write("x") and file.tell()
for tic in range(9):
    s.send(b"tic %d" % (tic + (runs if tic == PACKET else 0)))
    s.recv(99)
    os.write(int(os.environ["LAGBENCH_TICS_FD"]), b"%d %x\\n" % (tic, runs if tic == HASH else 0))
"""


class Seeds(PreloadedCase):
    def sweep(self, *words, game="desync-game", out="out"):
        return self.run_words("--players", 2, "--peer", game if " " in game else self.program(game),
                              "--seeds", 6, *words, script=LOSSY, out=out)

    def stored(self, folder):
        return [timeless(json.loads((self.dir / folder / name).read_text()))
                for name in ("result.json", "series.json")]

    def test_each_failure_gets_a_command_that_repeats_it(self):
        done = self.lagbench(*self.sweep(game=f"exec '{self.program('desync-game')}'"), status=1)
        runs = self.stored("out")[0]["runs"]
        failed = [run for run in runs if run["game"]["desync"]]
        self.assertTrue(0 < len(failed) < len(runs) == 6)
        self.assertEqual({path.name for path in (self.dir / "out").glob("seed-*")},
                         {f"seed-{run['seed']}" for run in failed})
        commands = re.findall(r"^ +(lagbench run .*)", done.stdout, re.M)
        self.assertEqual(len(commands), len(failed))
        for command, run in zip(commands, failed):
            process = self.start("sh", "-c", command + " --json")
            again = json.loads(self.finish(process, status=1)[0])
            self.assertEqual((again["digest"], again["game"]), (run["digest"], run["game"]))
        self.lagbench(*self.sweep(game="desync-game-fixed"))

    def test_a_peers_exit_status_fails_a_seed(self):
        done = self.lagbench(*self.sweep(game="echo oops; exit 7"), status=1)
        self.assertRegex(done.stderr, r"seed 6: .* exited with status 7\n    lagbench run ")

    def test_merged_shards_equal_the_whole(self):
        self.lagbench(*self.sweep("--jobs", 1, out="whole"), status=1)
        for index in 1, 2, 3:
            self.lagbench(*self.sweep("--shard", f"{index}/3", out=f"part{index}"), status=None)
        self.lagbench("merge", "part3", "part1", "part2", "--out", "merged", status=1)
        self.assertEqual(self.stored("merged"), self.stored("whole"))

        self.refuses(["merge", "part1", "part2", "--out", "bad"], "missing shard 3/3")
        self.lagbench(*self.sweep("--shard", "3/3", game="desync-game-fixed", out="other"))
        self.refuses(["merge", "part1", "part2", "other", "--out", "bad"], "different", "--peer")

    def test_a_killed_sweep_resumes_with_what_is_missing(self):
        # The fifth process to start, in the third seed, holds the sweep up until it is killed.
        game = ("echo >>starts; if [ $(wc -l <starts) = 5 ]; then touch held; "
                f"while :; do :; done; fi; {self.program('desync-game')}")
        words = [word for word in self.sweep("--jobs", 1, game=game) if word != "--force"]
        self.write("starts", "").chmod(0o666)
        process = self.start(self.bin / "lagbench", *words)
        self.wait_for((self.dir / "held").exists)
        self.finish(process, signal.SIGKILL, -signal.SIGKILL)
        self.wait_for(lambda: not processes_in(self.dir))

        self.write("starts", "\n" * 100)
        self.lagbench(*words, "--resume", status=1)
        self.assertEqual(len((self.dir / "starts").read_text()), 100 + 2 * 4)
        self.lagbench(*self.sweep(game=game, out="whole"), status=1)
        self.assertEqual(self.stored("out"), self.stored("whole"))


class Twice(PreloadedCase):
    def twice(self, packet, tic, status):
        command = self.client(f"PACKET, HASH = {packet}, {tic}" + RUNS_SO_FAR)
        return self.play(*self.with_echo(command), "--twice", status=status)["twice"]

    def test_equal_runs_pass(self):
        twice = self.twice(None, None, 0)
        self.assertEqual((twice["identical"], twice["equal_packets"], twice["equal_tics"]),
                         (True, 18, 9))
        self.assertEqual(self.rows("out/first/packets.csv"), self.rows("out/packets.csv"))

    def test_the_first_packet_that_differs_is_named(self):
        self.assertRegex(self.twice(3, 6, 1)["difference"],
                         "^packet 7 .* from peer 2 to peer 1.* from byte 4 its payload has 35, "
                         "where the first run has 34")

    def test_the_first_hash_that_differs_is_named(self):
        self.assertRegex(self.twice(6, 3, 1)["difference"],
                         "^tic 3 of peer 2 .* hash is 0+2, where")
