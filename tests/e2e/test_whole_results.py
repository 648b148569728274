"""A full disk, a closed pipe or a kill never leaves a result that looks whole and is not."""

import os
import resource
import subprocess

from sweeps import LOSSY, SweepCase, timeless

SIM = ["sim", "test.lua", "--duration", "1s"]
COMPARE = ["compare", "test.lua", "--duration", "1s", "--seeds", 3]


class WholeResults(SweepCase):
    def setUp(self):
        super().setUp()
        self.scenario(LOSSY)

    def assert_not_whole(self, folder):
        self.assertFalse((self.dir / folder / "result.json").exists())
        self.lagbench("report", folder, status=2)

    def run_out_of_room(self, words, size):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        done = self.lagbench(*words, "--out", "out", "--force", status=None, preexec_fn=limit)
        self.assertGreater(done.returncode, 0, "an error, not a signal")
        self.assertIn("File too large", done.stderr)
        self.assert_not_whole("out")

    def test_no_room_for_the_last_byte_of_any_file(self):
        for words in SIM, COMPARE:
            self.lagbench(*words, "--out", "out", "--force")
            sizes = [path.stat().st_size for path in (self.dir / "out").iterdir()]
            # A little short of each, because wall_s varies in length.
            for size in sorted({max(0, size - 64) for size in sizes}):
                with self.subTest(command=words[0], size=size):
                    self.run_out_of_room(words, size)

    def test_a_sweep_continues_once_there_is_room(self):
        self.lagbench(*COMPARE, "--out", "whole")
        self.run_out_of_room(COMPARE, (self.dir / "whole/sweep.jsonl").stat().st_size * 2 // 3)
        self.lagbench(*COMPARE, "--out", "out", "--resume")
        self.assertEqual(timeless(self.stored("out")), timeless(self.stored("whole")))

    def test_output_that_cannot_be_written_is_a_failure(self):
        reader, closed_pipe = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, closed_pipe)
        with open("/dev/full", "wb") as full:
            for words in SIM, COMPARE:
                whole = timeless(self.result(*words))
                for stdout in closed_pipe, full:
                    process = self.start(*words, "--json", "--out", "out", "--force", stdout=stdout)
                    self.assertNotEqual(process.wait(60), 0)
                    self.assertEqual(timeless(self.stored("out")), whole)

    def test_a_kill_leaves_no_result_and_no_worker(self):
        for command in "sim", "compare":
            self.lagbench(command, "test.lua", "--out", command)
            process = self.start(command, "test.lua", "--duration", "100h", "--out", command,
                                 "--force", stdout=subprocess.PIPE)
            folder = self.dir / command
            self.wait_until(lambda: not (folder / "report.html").exists() and any(folder.iterdir()))
            process.kill()
            # Workers hold the pipe too, so it ends only when they have.
            self.assertEqual(process.communicate(timeout=60)[0], b"")
            self.assert_not_whole(command)
