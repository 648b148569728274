"""A stored sweep is read a run at a time: however it was saved, however large, and if damaged."""

import json
import subprocess

from harness import LAGBENCH, SANITIZED, Case

SWEEP = ["compare", "3g", "--topology", "p2p,server-wait", "--seeds", 3, "--duration", "1s"]


class StoredSweeps(Case):
    def setUp(self):
        super().setUp()
        self.text = self.lagbench(*SWEEP, "--json").stdout

    def report(self, name, kind, **options):
        return self.lagbench("report", name, "--format", kind, **options).stdout

    def test_it_reads_alike_however_it_was_saved(self):
        result = json.loads(self.text)
        self.write("plain.json", self.text)
        self.assertEqual(self.report("plain.json", "json"), self.text)
        saved = {
            "utf-16": self.text.replace("\n", "\r\n").encode("utf-16"),
            "marked": self.text.encode("utf-8-sig"),
            "one line": json.dumps(result, separators=(",", ":")),
            "runs first": json.dumps(dict(reversed(result.items())), indent="\t"),
        }
        for kind in "text", "csv", "junit":
            expected = self.report("plain.json", kind)
            self.assertEqual(self.report("/dev/stdin", kind, input=self.text), expected)
            for name, content in saved.items():
                with self.subTest(name, kind=kind):
                    self.write("saved.json", content)
                    self.assertEqual(self.report("saved.json", kind), expected)
        self.assertEqual(list(json.loads(self.report("saved.json", "json")).items()),
                         list(reversed(result.items())))

    def test_damage_is_refused_with_its_line_before_anything_is_written(self):
        lines = self.text.splitlines(keepends=True)
        for key in "outcome", "overloaded_seeds", "digest":
            at = [n for n, line in enumerate(lines) if f'"{key}":' in line][0]
            for name, rest in [("a stray word", ["oops\n", *lines[at:]]),
                               ("a lost quote", [lines[at].replace('"', "", 1), *lines[at + 1:]]),
                               ("a stray brace", ["{\n", *lines[at:]]),
                               ("cut off", [])]:
                with self.subTest(name, key=key):
                    self.write("bad.json", "".join(lines[:at] + rest))
                    done = self.lagbench("report", "bad.json", "--json", status=2)
                    self.assertIn(f"bad.json:{at + 1}: damaged", done.stderr)
                    self.assertEqual(done.stdout, "")
        self.write("twice.json", self.text * 2)
        self.refuses(["diff", "twice.json", "twice.json"], f"twice.json:{len(lines) + 1}: damaged")
        result = json.loads(self.text)
        del result["runs"][-1]["traffic"]
        self.write("lacking.json", json.dumps(result))
        self.refuses(["report", "lacking.json"], "'traffic' is missing")

    def peak_kib(self, *words):
        done = subprocess.run([self.tool("time"), "-f", "%M", LAGBENCH, *words], cwd=self.dir,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        return int(done.stderr.split()[-1])

    def test_each_run_costs_kilobytes(self):
        if SANITIZED:
            self.skipTest("the sanitizer holds on to freed memory")
        result, count = json.loads(self.text), 200
        result["summary"] = [{**result["summary"][0], "runs": [n], "vary": {"key": str(n)}}
                             for n in range(count)]
        result["runs"] = result["runs"][:1] * count
        self.write("small.json", self.text)
        self.write("large.json", json.dumps(result))
        for words in ["report", "{}", "--json"], ["diff", "{}", "{}", "--json"]:
            small, large = (self.peak_kib(*(word.format(name) for word in words))
                            for name in ("small.json", "large.json"))
            self.assertLess((large - small) / count, 20, words)
