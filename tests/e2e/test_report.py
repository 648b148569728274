"""The terminal summary, the exports, and the folders that `report` refuses."""

import csv
import html.parser
import io
import json
import os
import pty
import re
import shutil
import subprocess
import xml.etree.ElementTree as XML

from harness import LAGBENCH, Case

HOSTILE = "=1+1,\"'<img src=x onerror=alert(1)>]]><!--<script>|*`\x1b[31m&amp;.lua"
LOSSY = """
peers { count = 3, on = link { delay = "20ms", loss = "10%" } }
duration "3s"
expect "game.stall_ratio < 0.1%"
expect "traffic.delay_ms.max < 1s"
"""
PING = "PING host (10.0.0.1) 56(84) bytes of data.\n" + "".join(
    f"64 bytes from 10.0.0.1: icmp_seq={n} ttl=64 time={300 if n % 10 == 0 else 20 + n % 3} ms\n"
    for n in range(1, 120) if n != 33)


class Tags(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names.append(tag)

    def handle_data(self, data):
        self.text += data * (self.lasttag not in ("script", "style"))


class Reports(Case):
    def report(self, folder, kind):
        return self.lagbench("report", folder, "--format", kind).stdout

    def sim_text(self, *words):
        return self.lagbench("sim", *words, "--duration", "20s").stdout

    def make_each_kind(self, name="lossy.lua"):
        self.write(name, LOSSY)
        self.write(name + ".txt", PING)
        return {
            "run": self.lagbench("sim", name, "--out", "run", status=1),
            "sweep": self.lagbench("compare", name, "lan", "--topology", "p2p,ping-pong",
                                   "--players", "2,3", "--duration", "3s", "--seeds", 2,
                                   "--out", "sweep", status=1),
            "ping": self.lagbench("analyze", name + ".txt", "--out", "ping"),
        }

    def test_a_moved_folder_gives_the_same_reports(self):
        for folder, done in self.make_each_kind().items():
            moved = shutil.move(self.dir / folder, self.dir / f"moved {folder}")
            self.assertTrue(done.stdout.startswith(self.report(moved, "text")))
            self.assertEqual(self.report(moved, "json"), (moved / "result.json").read_text())
            self.assertEqual(Tags(self.report(moved, "html")).text,
                             Tags((moved / "report.html").read_text()).text)

    def test_the_summary(self):
        text = self.make_each_kind()["run"].stdout
        for mention in ["seed 1", "one-way", "FAIL", "PASS", "packet loss", "█"]:
            self.assertIn(mention, text)

    def test_batches_show_in_the_terminal(self):
        text = self.sim_text("ideal", "--topology", "stream-p2p", "--set", "game.rate=10",
                             "--set", "link.hold_every=1s", "--set", "link.hold_length=500ms")
        self.assertRegex(text, r"\n.*1·{4,5}[56]1{4,5}·{4,5}[56]")
        self.assertNotIn("█" * 10, text)

    def test_a_smooth_game_still_shows_what_it_costs(self):
        self.assertRegex(self.sim_text("bridged-lan", "--topology", "p2p-broadcast"),
                         r"other traffic took [\d.]+ times as long\.\nBystanders on")
        self.assertNotIn("other traffic", self.sim_text("bridged-lan"))
        self.assertRegex(self.sim_text("3g", "--topology", "state-all"), r"each other \d+ ms late")
        self.assertRegex(" ".join(self.sim_text("3g", "--topology", "server-repeat").split()),
                         r"the host lags 3\d\d ms less than the others")

    def test_a_trade_between_values_stars_the_smoothest_only_if_there_is_one(self):
        text = self.lagbench("compare", "bursty-loss", "lan", "--vary", "game.buffer=0,8",
                             "--seeds", 4, "--duration", "20s").stdout
        self.assertRegex(text, r"bursty-loss: A trade. 8 stalls least, but adds \d+ ms of lag.")
        self.assertNotRegex(text, "lan: .*stalls least")
        self.assertRegex(text, r"\nbursty-loss\n.*\n0  .*\n8 \*")

    def test_colour_is_for_terminals_that_want_it(self):
        def on_terminal(**variables):
            ours, theirs = pty.openpty()
            subprocess.run([LAGBENCH, "sim", "lan", "--duration", "1s"], stdout=theirs, check=True,
                           env={"TERM": "xterm", **variables})
            output = os.read(ours, 65536)
            os.close(ours)
            os.close(theirs)
            return output
        self.assertIn(b"\x1b[", on_terminal())
        self.assertNotIn(b"\x1b", on_terminal(NO_COLOR="1"))

    def test_the_verdict_and_tables_need_no_script(self):
        self.make_each_kind()
        self.assertIn("The main cause was packet loss", Tags(self.report("run", "html")).text)
        self.assertRegex(Tags(self.report("sweep", "html")).text, r"ping-pong [\d.]+% stalled")

    def test_csv(self):
        self.make_each_kind()
        result = json.loads(self.report("run", "json"))
        figures = dict(csv.reader(io.StringIO(self.report("run", "csv"))))
        self.assertEqual(float(figures["peers.2.stall_ratio"]), result["peers"][1]["stall_ratio"])
        self.assertEqual(figures["flows.3.1.delay_ms.p50"], "20")
        self.assertEqual(figures["peers.1.exit_status"], "")
        summary = json.loads(self.report("sweep", "json"))["summary"]
        rows = list(csv.DictReader(io.StringIO(self.report("sweep", "csv"))))
        self.assertEqual([float(row["game.stall_ratio.high"]) for row in rows],
                         [row["metrics"]["game.stall_ratio"]["high"] for row in summary])

    def test_junit(self):
        self.make_each_kind()
        [suite] = XML.fromstring(self.report("run", "junit"))
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("3", "1"))
        self.assertEqual([case.get("name") for case in suite if len(case)],
                         ["game.stall_ratio < 0.1%"])
        suites = XML.fromstring(self.report("sweep", "junit"))
        self.assertEqual(len(suites.findall(".//skipped")), 2)
        self.assertEqual(len(suites.findall(".//failure")), 6)

    def test_hostile_names_stay_text(self):
        for folder in self.make_each_kind(HOSTILE + "x" * 90):
            text = self.report(folder, "text")
            self.assertNotIn("\x1b", text)
            self.assertLessEqual(max(map(len, text.splitlines())), 80)
            page = Tags(self.report(folder, "html"))
            self.assertEqual((page.names.count("script"), page.names.count("img")), (2, 0))
            self.assertIn(HOSTILE.split("\x1b")[0], page.text)
            rows = list(csv.reader(io.StringIO(self.report(folder, "csv"))))
            self.assertEqual(len({len(row) for row in rows}), 1)
            self.assertFalse([cell for row in rows for cell in row if cell.startswith("=")])
            names = [suite.get("name") for suite in XML.fromstring(self.report(folder, "junit"))]
            self.assertIn(HOSTILE.split("\x1b")[0], "".join(names))
            prose = re.sub(r"(?s)```sh.*```", "", self.report(folder, "markdown"))
            self.assertNotRegex(prose, r"<[a-z!]|[^\\]`")

    def test_a_comparison_of_one_case_has_no_empty_row(self):
        greet = "bash -c 'echo hello > /dev/udp/peer1/4000; sleep 0.1'"
        self.lagbench("compare", "lan", "ideal", "--virtual-time", "--players", 2, "--peer", greet,
                      "--out", "one")
        figures = self.report("one", "markdown").split("## All figures")[1]
        self.assertIn("ideal", figures)
        self.assertNotRegex(figures, r"(?m)^[| ]+$")

    def test_bad_folders_are_refused_with_the_reason(self):
        self.lagbench("sim", "lan", "--duration", "1s", "--out", "good")
        whole = (self.dir / "good/result.json").read_text()
        changed = json.loads(whole)
        for name, text, mention in [
            ("result.json", None, "incomplete"),
            ("result.json", "", "empty"),
            ("result.json", whole[:len(whole) // 2], "damaged"),
            ("result.json", "[]", "not written by lagbench"),
            ("result.json", json.dumps({**changed, "format": 2}), "newer"),
            ("result.json", json.dumps({**changed, "traffic": 5}), "'traffic'"),
            ("series.json", None, "series.json"),
            ("series.json", "{", "series.json"),
        ]:
            with self.subTest(name=name, mention=mention):
                shutil.copytree(self.dir / "good", self.dir / "bad", dirs_exist_ok=True)
                (self.dir / "bad" / name).unlink()
                if text is not None:
                    self.write(f"bad/{name}", text)
                self.refuses(["report", "bad"], mention)
        self.refuses(["report", "good/report.html"], "name the folder")
        self.refuses(["report", "absent"], "no such folder or file")
        self.refuses(["report", "good", "--format", "markdwn"], "did you mean 'markdown'")

    def test_a_result_saved_by_another_shell_is_read(self):
        done = self.lagbench("sim", "lan", "--duration", "1s", "--json")
        self.write("saved.json", done.stdout.replace("\n", "\r\n").encode("utf-16"))
        self.assertEqual(self.report("saved.json", "json"), done.stdout)

    def test_values_of_the_wrong_type_crash_nothing(self):
        def spoil(value, depth, junk):
            if depth == 0:
                return junk
            if isinstance(value, list):
                return [spoil(item, depth - 1, junk) for item in value]
            if isinstance(value, dict):
                return {key: spoil(item, depth - 1, junk) for key, item in value.items()}
            return value
        for folder in self.make_each_kind():
            result = json.loads((self.dir / folder / "result.json").read_text())
            for depth, junk in [(2, None), (2, "x"), (3, -1e300), (3, []), (4, 2 ** 40), (5, {})]:
                spoilt = spoil(result, depth, junk)
                spoilt.update({key: result[key] for key in ["runs"] if key in result})
                self.write("spoilt.json", json.dumps(spoilt))
                for kind in ["text", "csv", "junit", "html"]:
                    self.report("spoilt.json", kind)
