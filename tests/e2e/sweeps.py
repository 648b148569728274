"""What the tests of compare, shards and stored results share."""

import json
import os
import signal
import subprocess
import time

from harness import LAGBENCH, Case

LOSSY = """
local wire = link { delay = param("delay", "10ms"), jitter = "4ms", loss = "2%" }
peers { count = 3, on = wire }
duration(param("length", "3s"))
"""


def timeless(value):
    """A result without `wall_s`, the one figure that may differ between equal runs."""
    if isinstance(value, dict):
        return {key: timeless(item) for key, item in value.items() if key != "wall_s"}
    return [timeless(item) for item in value] if isinstance(value, list) else value


class SweepCase(Case):
    def stored(self, folder, name="result.json"):
        return json.loads((self.dir / folder / name).read_text())

    def start(self, *words, **options):
        """Starts lagbench in a process group of its own, as a shell would."""
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
        process = subprocess.Popen([LAGBENCH, *map(str, words)], cwd=self.dir,
                                   stdin=subprocess.DEVNULL, start_new_session=True, **options)
        self.addCleanup(self.stop, process)
        return process

    @staticmethod
    def stop(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.005)

    def wait_for_runs(self, folder, count):
        ledger = self.dir / folder / "sweep.jsonl"
        self.wait_until(lambda: ledger.exists() and ledger.read_bytes().count(b"\n") > count)
