"""Short of memory or descriptors, a command exits 3 and says so, or else gives its whole result.

Allocations fail one at a time. To stay quick, these tests take a sample of the places that
allocate. FAIL_ALLOCATIONS=places takes every place, and FAIL_ALLOCATIONS=all every allocation.
"""

import gzip
import itertools
import json
import os
import random
import resource
import shutil

import captures
from harness import PROGRAMS, SANITIZED
from preloaded import PreloadedCase
from real_programs import namespaces_allowed
from sweeps import timeless

SAMPLE = 40
SCRIPT = """
pcall(string.rep, "x", 1000)
local wire = link { delay = "10ms", loss = "2%" }
peers { count = 2, on = wire }
duration "200ms"
"""
SIM = ["sim", "test.lua", "--expect", "traffic.sent > 0", "--out", "out"]
COMPARE = ["compare", "test.lua", "--seeds", 2, "--jobs", 1, "--out", "out"]
ANALYZE = ["analyze", "game.pcap.gz", "--filter", "udp", "--out", "out"]
RUN = ["run", "test.lua", "--virtual-time", "--pcap", "--journal", "--out", "out", "--server",
       "enet_game host 2 3", "--peer", "enet_game join peer1"]
SAYS_SO = r"(?i)memory|open files|descriptors"


class Shortage(PreloadedCase):
    def setUp(self):
        super().setUp()
        self.scenario(SCRIPT)
        self.write("game.pcap.gz", gzip.compress(captures.pcap(captures.doom_game(10))))

    def attempt(self, words, **options):
        shutil.rmtree(self.dir / "out", ignore_errors=True)
        return self.lagbench(*words, "--json", status=None, timeout=30, **options)

    def assert_whole_or_refused(self, done, whole, what):
        stored = self.dir / "out/result.json"
        if stored.exists():
            self.assertEqual(timeless(json.loads(stored.read_text())), whole, what)
        if done.returncode == 0:
            self.assertEqual(timeless(json.loads(done.stdout)), whole, what)
        else:
            self.assertEqual(done.returncode, 3, f"{what}: {done.stderr}")
            self.assertRegex(done.stderr, SAYS_SO, what)

    def fail_allocations(self, words, repeats=True, first=0):
        if SANITIZED:
            self.skipTest("the sanitizer has its own allocator")
        allocator = shutil.copy(PROGRAMS / "failing_allocator.so", self.bin)
        environment = {**self.environment, "LD_PRELOAD": allocator}
        sites = self.dir / f"{words[0]}.sites"
        whole = self.attempt(words, env={**environment, "FAIL_SITES_FILE": str(sites)})
        self.assertEqual(whole.returncode, 0, whole.stderr)
        numbers = sorted(map(int, sites.read_text().split()))
        extent = os.environ.get("FAIL_ALLOCATIONS")
        if extent == "all":
            numbers = range(1, numbers[-1] + 1)
        elif not extent:
            numbers = [*range(1, first + 1), *random.Random(1).sample(numbers, SAMPLE)]
        refused = 0
        for number in numbers:
            done = self.attempt(words, env={**environment, "FAIL_ALLOCATION": str(number)})
            with self.subTest(words[0], allocation=number):
                if repeats or done.returncode != 0:
                    self.assert_whole_or_refused(done, timeless(json.loads(whole.stdout)), number)
            refused += done.returncode == 3
        self.assertGreater(refused, len(numbers) // 2)

    def limit_descriptors(self, words):
        whole = timeless(json.loads(self.attempt(words).stdout))
        for most in itertools.count(4):
            done = self.attempt(words, preexec_fn=limit(resource.RLIMIT_NOFILE, most))
            self.assert_whole_or_refused(done, whole, f"{words[0]} with {most} descriptors")
            if done.returncode == 0:
                return

    def test_allocations_of_a_simulation(self):
        self.fail_allocations(SIM)

    def test_allocations_of_a_sweep_and_its_workers(self):
        self.fail_allocations(COMPARE)

    def test_allocations_of_an_analysis(self):
        # The first ones load libpcap and compile the filter.
        self.fail_allocations(ANALYZE, first=150)

    def test_allocations_of_a_run_and_its_helpers(self):
        self.fail_allocations(RUN)

    def test_allocations_while_making_namespaces(self):
        self.need(namespaces_allowed(), "user namespaces")
        self.fail_allocations(["run", "ideal", "--peer", "true", "--peer", "ping -c 1 peer1"],
                              repeats=False)

    def test_allocations_while_reading_stored_results(self):
        self.lagbench(*COMPARE[:-1], "stored")
        self.fail_allocations(["merge", "stored"])
        self.fail_allocations(["diff", "stored", "stored"])

    def test_each_limit_of_descriptors(self):
        if SANITIZED:
            self.skipTest("the sanitizer needs descriptors of its own")
        for words in SIM, COMPARE, ANALYZE, RUN:
            self.limit_descriptors(words)

    def test_more_workers_than_descriptors(self):
        done = self.lagbench("compare", "test.lua", "--seeds", 20, "--jobs", 20, status=3,
                             timeout=30, preexec_fn=limit(resource.RLIMIT_NOFILE, 16))
        self.assertIn("--jobs", done.stderr)

    def test_a_large_game_in_little_memory(self):
        if SANITIZED:
            self.skipTest("the sanitizer reserves terabytes")
        for kib in 30000, 80000:
            done = self.attempt(["sim", "lan", "--players", 300, "--topology", "p2p-broadcast",
                                 "--duration", "100ms", "--out", "out"],
                                preexec_fn=limit(resource.RLIMIT_AS, kib * 1024))
            self.assertEqual(done.returncode, 3)
            self.assertIn("out of memory", done.stderr)
            self.assertFalse((self.dir / "out/result.json").exists())


def limit(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))
