"""What end-to-end tests share: running the binary in a scratch folder, and skipping."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("LAGBENCH_BUILD", "build")
LAGBENCH = BUILD / "lagbench"
PROGRAMS = BUILD / "programs"
SHARED = ROOT.parent / "shared"
SANITIZED = BUILD.name == "sanitize"


class Case(unittest.TestCase):
    """Each test has its own scratch folder, `self.dir`, in which commands run."""

    # How tests/run.py schedules a class: "cpu" tests compute, one to a core; "idle" tests mostly
    # wait on the real clock, several at once; "alone" tests get the machine to themselves.
    load = "cpu"

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(prefix="lagbench-test-"))
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)

    def write(self, name, content):
        path = self.dir / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def scenario(self, text):
        """Writes a scenario and returns its name."""
        return self.write("test.lua", text).name

    def lagbench(self, *words, status=0, timeout=120, **options):
        """Runs the binary and checks its exit status, unless that is None."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("cwd", self.dir)
        done = subprocess.run([str(LAGBENCH), *map(str, words)], capture_output=True, text=True,
                              errors="replace", timeout=timeout, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{words}\n{done.stdout[-2000:]}"
                             f"\n{done.stderr[-4000:]}")
        return done

    def result(self, *words, **options):
        return json.loads(self.lagbench(*words, "--json", **options).stdout)

    def sim(self, script, *words, **options):
        """The result of simulating a scenario given as Lua text."""
        return self.result("sim", self.scenario(script), *words, **options)

    def refuses(self, words, *mentions, status=2):
        """Checks that a command fails, and that its message holds each of `mentions`."""
        message = self.lagbench(*words, status=status).stderr
        for mention in mentions:
            self.assertIn(mention, message)

    def rows(self, name):
        with open(self.dir / name, newline="") as file:
            return list(csv.DictReader(file))

    def assert_near(self, value, expected, within):
        self.assertIsNotNone(value)
        self.assertAlmostEqual(value, expected, delta=within)

    def assert_balanced(self, result):
        for counts in [result["traffic"], *result["flows"]]:
            self.assertEqual(counts["sent"] + counts["duplicated"], counts["delivered"]
                             + counts["in_flight"] + sum(counts["dropped"].values()))

    def shared(self, name):
        """A path under ../shared, which is not part of the project; skips without it."""
        if not SHARED.is_dir():
            self.skipTest("../shared is absent")
        return SHARED / name

    def need(self, available, what):
        """Skips when the machine lacks or forbids something; in CI that is a failure."""
        if not available:
            if os.environ.get("CI"):
                self.fail(f"CI needs {what}")
            self.skipTest(f"needs {what}")

    def tool(self, name):
        path = shutil.which(name, path=os.environ["PATH"] + ":/usr/games:/usr/sbin")
        self.need(path, name)
        return path


def flow(result, sender, receiver):
    return next(f for f in result["flows"] if (f["from"], f["to"]) == (sender, receiver))
