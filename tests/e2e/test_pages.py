"""Opens each kind of page in headless Chromium."""

import json

import captures
from browser import Browser, find_browser
from harness import Case
from test_report import HOSTILE, PING
from test_stored_folders import COMPARISON, RUN

STORY = """
local air = wifi {}
peer {}
peers { count = 3, on = air }
duration "8s"
at("4s", function() air:outage("500ms") end)
"""
CHARTS = "document.querySelectorAll('figure > svg')"
OVERLAPS = """[...document.querySelectorAll("figure > svg")].flatMap((chart) => {
  const labels = [...chart.querySelectorAll(":scope > text")]
    .filter((label) => /[a-z0-9]/i.test(label.textContent));
  const boxes = labels.map((label) => label.getBoundingClientRect());
  const cross = (a, b) => a.left < b.right && b.left < a.right && Math.abs(a.top - b.top) < 8;
  return labels.filter((_, i) => boxes.slice(0, i).some((box) => cross(box, boxes[i])))
    .map((label) => label.textContent);
})"""
TIP = "document.getElementById('tip')"


def chart(title):
    return f"document.querySelector('svg[aria-label^=\"{title}\"]')"


class Pages(Case):
    def open(self, browser, page, least_charts, **options):
        browser.open(page, **options)
        self.assertEqual([url for url in browser.requests if not url.startswith("data:")],
                         [page.resolve().as_uri()])
        self.assertGreaterEqual(browser.evaluate(f"{CHARTS}.length"), least_charts)
        self.assertNotRegex(browser.evaluate("document.querySelector('main').innerHTML"),
                            "NaN|undefined|Infinity")
        self.assertTrue(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"))
        self.assertEqual(browser.evaluate(OVERLAPS), [])
        self.assertEqual(browser.problems, [])

    def hover(self, browser, selector, across=0.5):
        left, top, width, height = browser.bounds(selector)
        browser.mouse("mouseMoved", left + width * across, top + height - 48)
        return browser.evaluate(f"{TIP}.hidden ? '' : {TIP}.textContent")

    def assert_zooms(self, browser, selector):
        def time_span():
            ticks = browser.evaluate(f"[...{selector}.querySelectorAll('path.grid + text')]"
                                     ".map((label) => +label.textContent)")
            return ticks[-1] - ticks[0]
        left, top, width, height = browser.bounds(selector)
        whole, y = time_span(), top + height / 2
        browser.mouse("mousePressed", left + width * 0.5, y, "left", 1)
        browser.mouse("mouseMoved", left + width * 0.6, y, "left")
        browser.mouse("mouseReleased", left + width * 0.6, y, "left", 1)
        self.assertLess(time_span(), whole / 4)
        browser.mouse("mousePressed", left + width * 0.5, y, "left", 2)
        browser.mouse("mouseReleased", left + width * 0.5, y, "left", 2)
        self.assertEqual(time_span(), whole)

    def test_each_kind_of_page(self):
        self.need(find_browser(), "chromium")
        self.write(HOSTILE, STORY)
        self.write("ping.txt", PING)
        self.lagbench("sim", HOSTILE, "--out", "run")
        self.lagbench("compare", HOSTILE, "3g", "--topology", "p2p,server-repeat", "--players",
                      "2,4", "--duration", "8s", "--seeds", 2, "--out", "sweep")
        self.lagbench("analyze", "ping.txt", "--out", "ping")
        game = captures.pcap(captures.doom_game(300, lose=lambda tic: 150 < tic < 200))
        self.lagbench("analyze", self.write("game.pcap", game), "--out", "capture")
        self.lagbench("sim", "lan", "--set", "link.loss=100%", "--out", "silent", status=1)
        self.lagbench("sim", "lan", "--topology", "state-grid", "--players", 40, "--duration", "1s",
                      "--out", "crowd")
        with Browser() as browser:
            for folder, charts, timeline, shown in [
                ("run", 14, "Stalls", r"peer 4\nA stall of 5\d\d ms"),
                ("sweep", 8, "Arrivals", r"server-repeat · 3g, 4 players\n.*\nOne packet at"),
                ("ping", 5, "Round trip", r"most: [\d.]+ ms"),
            ]:
                with self.subTest(folder):
                    page = self.dir / folder / "report.html"
                    self.open(browser, page, charts, width=360, dark=True)
                    self.open(browser, page, charts)
                    self.assertRegex(self.hover(browser, chart(timeline), 0.55), shown)
                    for index in range(browser.evaluate(f"{CHARTS}.length")):
                        self.assertRegex(self.hover(browser, f"{CHARTS}[{index}]"), r"\d")
                    self.assert_zooms(browser, chart(timeline))
                    self.assertEqual(browser.problems, [])
            for width in 360, 420:
                self.open(browser, self.dir / "capture/report.html", 5, width=width)
            text = browser.evaluate("document.querySelector('main').innerText")
            self.assertRegex(text, r"Peer\t.*\n10\.0\.0\.\d:\d+\t")
            self.assertRegex(text, r"….*2342→….*40000")
            self.assertNotIn("dropped", text.lower())
            self.open(browser, self.dir / "silent/report.html", 1)
            self.open(browser, self.dir / "crowd/report.html", 8)
            for stored, charts in [(RUN, 13), (COMPARISON, 4)]:
                page = self.lagbench("report", stored, "--format", "html").stdout
                self.open(browser, self.write(f"{stored.name}.html", page), charts)

    def test_a_long_crowded_run_is_small_and_keeps_its_spike(self):
        # A slow game fills an hour of bins, and every flow and excerpt, at a thirtieth of the work.
        self.sim("""
            local net = link { delay = "200ms", jitter = "150ms", loss = "2%" }
            peers { count = 16, on = net }
            game { rate = 1 }
            at("2000s", function() net:set { delay = "9s", from = 5, to = 9 } end)
            at("2001s", function() net:set { delay = "200ms", from = 5, to = 9 } end)
            """, "--duration", "1h", "--out", "long")
        self.assertLess((self.dir / "long/report.html").stat().st_size, 2_000_000)
        series = json.loads((self.dir / "long/series.json").read_text())
        delay = series["delay_ms"]
        spike = max(filter(None, delay["max"]))
        self.assert_near(spike, 9000, 150)
        self.assert_near(delay["max"].index(spike) * delay["bin_s"], 2000, 5)
        gaps = {(flow["from"], flow["to"]): max(filter(None, flow["gap_ms"]["max"]))
                for flow in series["flows"]}
        self.assertEqual((len(gaps), max(gaps, key=gaps.get)), (240, (5, 9)))
        self.assert_near(series["arrivals"][1]["worst"]["to_s"], 2009.5, 1)
