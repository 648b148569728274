"""--packet-log, and what a run does as its disk fills."""

import gzip
import json
import os
import re
import signal

from harness import Case
from real_programs import RunCase

SIM = ["sim", "lan", "--players", 8, "--duration", "20s"]  # about 3 MB of packets
TALK = ["--peer", "udp_probe receive 9000 200", "--peer",
        "sleep 0.1; exec udp_probe send 10.77.0.1 9000 {count} {rate} 1000"]


def talk(count, rate):
    return [word.format(count=count, rate=rate) for word in TALK]


def timeless(result):
    return {key: value for key, value in result.items()
            if key not in ("wall_s", "warnings", "logs_cut")}


class Forms(Case):
    def logs(self, folder="out"):
        return sorted(path.name for path in (self.dir / folder).glob("*.csv*"))

    def test_each_form_gives_the_same_result_and_replaces_the_last(self):
        plain = self.result(*SIM, "--out", "out")
        lines = (self.dir / "out/packets.csv").read_bytes()
        packed = self.result(*SIM, "--out", "out", "--force", "--packet-log", "gzip")
        self.assertEqual(self.logs(), ["packets.csv.gz", "tics.csv"])
        stored = (self.dir / "out/packets.csv.gz").read_bytes()
        self.assertEqual(gzip.decompress(stored), lines)
        self.assertLess(len(stored), len(lines) / 3)
        self.refuses(["analyze", "out/packets.csv"], "name packets.csv.gz")
        self.assertIn("one-way delays", self.lagbench("analyze", "out/packets.csv.gz").stderr)

        (self.dir / "out/.lagbench-files").unlink()  # as in an archive without hidden files
        none = self.result(*SIM, "--out", "out", "--force", "--packet-log", "None")
        self.assertEqual(self.logs(), ["tics.csv"])
        self.refuses(["fit", "out/packets.csv"], "kept no packet log", "--packet-log")
        self.lagbench("report", "out")
        self.assertEqual(timeless(packed), timeless(plain))
        self.assertEqual(timeless(none), timeless(plain))

    def test_a_log_that_the_user_compressed_is_theirs(self):
        short = ["sim", "lan", "--duration", "1s", "--out", "out", "--force"]
        self.lagbench(*short)
        own = self.write("out/packets.csv.gz",
                         gzip.compress((self.dir / "out/packets.csv").read_bytes()))
        (self.dir / "out/.lagbench-files").unlink()
        self.refuses([*short, "--packet-log", "gzip"], "packets.csv.gz was not written by lagbench")
        self.assertTrue((self.dir / "out/result.json").exists())
        self.lagbench(*short)
        self.assertTrue(own.exists())

    def test_the_flag_is_never_ignored(self):
        self.refuses(["sim", "lan", "--out", "out", "--packet-log", "zip"], "did you mean 'gzip'")
        self.refuses(["sim", "lan", "--packet-log", "gzip"], "needs --out")
        self.refuses(["compare", "lan", "--out", "out", "--packet-log", "gzip"], "real programs")

    def test_a_hunt_keeps_its_failure_in_that_form(self):
        self.lagbench("hunt", "lan", "--players", 2, "--duration", "1s", "--expect",
                      "traffic.sent < 1", "--out", "out", "--packet-log", "gzip", status=1)
        self.assertEqual(self.logs("out/failure"), ["packets.csv.gz", "tics.csv"])


class Programs(RunCase):
    def lines(self, name):
        return gzip.decompress((self.dir / name).read_bytes()).splitlines()

    def test_ctrl_c_leaves_a_whole_compressed_log(self):
        process = self.start("sh", "-c", 'exec setsid lagbench "$@"', "sh", "run", "lan", "--out",
                             "out", "--json", "--packet-log", "gzip", "--peer", "sleep 60",
                             "--peer", "udp_probe send 10.77.0.1 9 9 900; touch sent; sleep 60")
        self.wait_for((self.dir / "sent").exists)
        os.killpg(process.pid, signal.SIGINT)
        result = json.loads(self.finish(process)[0])
        self.assertEqual(len(self.lines("out/packets.csv.gz")), 1 + result["traffic"]["sent"])

    def test_twice_keeps_both_logs(self):
        self.lagbench("run", "lan", "--virtual-time", "--twice", "--out", "out", "--packet-log",
                      "gzip", *talk(20, 100))
        self.assertEqual(len(self.lines("out/packets.csv.gz")), 21)
        self.assertEqual(self.lines("out/first/packets.csv.gz"), self.lines("out/packets.csv.gz"))

    def test_a_sweep_resumes_in_another_form(self):
        sweep = ["run", "lan", "--virtual-time", "--seeds", 2, "--out", "out", "--resume",
                 "--expect", "traffic.sent < 1", *talk(5, 100)]
        self.lagbench(*sweep, status=1)
        ledger = self.dir / "out/sweep.jsonl"
        ledger.write_text(ledger.read_text().splitlines(keepends=True)[0])
        self.lagbench(*sweep, "--packet-log", "gzip", status=1)
        self.assertEqual(len(self.lines("out/seed-2/packets.csv.gz")), 6)


class SmallDisk(RunCase):
    def on_disk(self, size, *words, status):
        """Writes to a tmpfs of that size, and copies what it holds to "out". Returns the output."""
        script = (f'mkdir disk; mount -t tmpfs -o size={size} none disk; lagbench "$@" '
                  "--out disk/out --json; status=$?; cp -r disk/out out; exit $status")
        output, errors = self.finish(self.start("unshare", "--map-root-user", "--mount", "sh", "-c",
                                                script, "sh", *words), status=status)
        return json.loads(output or "null"), errors

    def assert_result_kept(self, result, *names):
        self.assertEqual(json.loads((self.dir / "out/result.json").read_text()), result)
        self.assertTrue(result["logs_cut"])
        for name in names:
            self.assertIn(name, result["warnings"][-1])
            self.assertFalse((self.dir / "out" / name).exists())
        self.lagbench("report", "out")

    def test_a_run_is_warned_early_and_keeps_its_result(self):
        words = ["sim", "lan", "--players", 2, "--set", "game.rate=500", "--duration", "100s"]
        result, errors = self.on_disk("12m", *words, status=3)
        self.assertRegex(errors, r"(?s)will be full.*--packet-log gzip.*logs in disk/out stop at")
        foreseen = re.search(r"after about (\d+) s more", errors)[1]
        self.assert_near(float(re.search(r"stop at ([\d.]+) s", errors)[1]), int(foreseen), 12)
        self.assert_result_kept(result, "packets.csv", "tics.csv")
        self.assertEqual(timeless(result), timeless(self.result(*words)))
        self.assertIsNotNone(self.rows("out/packets.csv.part")[-1]["corrupted"], "a whole line")

    def test_the_cure_needs_no_warning(self):
        result, errors = self.on_disk("3m", *SIM, "--packet-log", "none", status=0)
        self.assertNotIn("disk", errors.replace("disk/out/report", ""))
        self.assertNotIn("logs_cut", result)

    def test_the_logs_give_way_to_the_result(self):
        result, _ = self.on_disk("2m", *SIM, status=3)
        self.assert_result_kept(result, "packets.csv")

    def test_a_result_that_cannot_be_stored_is_printed(self):
        result, errors = self.on_disk("64k", *SIM, "--packet-log", "gzip", status=3)
        self.assertEqual(result["duration_s"], 20)
        self.assertIn("No space left", errors)
        self.assertFalse((self.dir / "out/result.json").exists())

    def test_captures_of_a_run_with_no_duration(self):
        result, errors = self.on_disk("4m", "run", "lan", "--virtual-time", "--pcap",
                                      *talk(2500, 250), status=3)
        self.assertRegex(errors, r"will be full.*mostly the captures.*leave out --pcap")
        self.assert_result_kept(result, "peer1/capture.pcap")
        self.assertEqual(result["traffic"]["delivered"], 2500)
        self.assertEqual(self.result("analyze", "out/peer1/capture.pcap.part")["warnings"], [])

    def test_a_peer_that_prints_until_the_disk_is_full(self):
        result, _ = self.on_disk("4m", "run", "lan", "--virtual-time", "--quiet", "--peer",
                                 "for i in $(seq 50); do head -c 100000 /dev/zero; sleep 0.1; done",
                                 "--peer", "udp_probe send 10.77.0.1 9 1 1", status=3)
        self.assert_result_kept(result)
        self.assertIn("all that peer 1 printed", result["warnings"][-1])

    def test_a_sweep_that_keeps_its_failures_is_warned(self):
        _, errors = self.on_disk("1m", "run", "lan", "--virtual-time", "--seeds", 50, "--jobs", 1,
                                 "--expect", "traffic.sent < 1", *talk(1500, 1000), status=3)
        self.assertRegex(errors, r"(?s)full after about \d of the 50 runs.*--packet-log gzip")
        self.assertIn("--resume", errors.splitlines()[-1])
