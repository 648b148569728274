"""`analyze --expect`."""

import xml.etree.ElementTree as XML

import captures as c
import ping_logs
from harness import Case


def figures(value, path=""):
    """Each number outside a list, as (dotted path, number)."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from figures(inner, f"{path}.{key}".lstrip("."))
    elif type(value) in (int, float):
        yield path, value


class Gates(Case):
    def setUp(self):
        super().setUp()
        trips = [20] * 10 + [None] + [200] * 9
        self.write("ping", ping_logs.linux(trips))
        self.write("irtt", ping_logs.irtt(trips))
        self.write("trace", "1\n2\n")
        self.write("game", c.pcap(c.doom_game(300, lose=lambda tic: 200 < tic < 235)))
        echoes = [c.ip(1, b"\x08" + bytes(7)),
                  c.ip(1, bytes(8), source="10.0.0.2", target="10.0.0.1")]
        frames = [c.beacon(), *(c.wifi_data(c.llc(packet), n)
                                for n, packet in enumerate([c.udp(), *echoes]))]
        self.write("radio", c.pcap([(n / 100, c.radiotap(frame)) for n, frame in enumerate(frames)],
                                   link=c.RADIOTAP))

    def test_every_figure_of_every_kind_of_file_is_a_metric(self):
        for file in "ping", "irtt", "trace", "game", "radio":
            result = self.result("analyze", file)
            flow = result["flows"][0]
            ends = f"flows.{flow.pop('from_endpoint')}.{flow.pop('to_endpoint')}"
            limits = [f"--expect={path} == {value}"
                      for path, value in [*figures(result), *figures(flow, ends)]]
            for first in range(0, len(limits), 50):
                some = limits[first:first + 50]
                judged = self.result("analyze", file, *some)["expectations"]
                self.assertEqual([one["passed"] for one in judged], [True] * len(some))

    def test_units_windows_and_what_cannot_be_judged(self):
        for file, limit, status, mention in [
                ("ping", "loss_share < 1%", 1, "but it was 5%"),
                ("ping", "rtt_max_ms <= 0.2s", 0, ""),
                ("ping", "traffic.delay_ms.max < 21ms before 10s", 0, ""),
                ("ping", "traffic.delay_ms.max < 21ms after 10s", 1, "200 ms"),
                ("trace", "mean_kbit_s == 12Mbit", 0, ""),
                ("game", "flows.*.gap_ms.max < 50ms from 1s to 5s", 0, ""),
                ("game", "flows.*.gap_ms.max < 0.5s", 1, "1000 ms from 10.0.0.1:2342 to"),
                ("game", "game.stall_ratio < 1% before 5s", 0, ""),
                ("game", "game.stall_ratio < 1% after 5s", 1, "but it was"),
                ("game", "traffic.dropped < 1%", 2, "not measured"),
                ("game", "traffic.dropped.loss == 0 after 1s", 2, "not measured"),
                ("game", "rtt_max_ms < 1s", 2, "cannot show it"),
                ("ping", "rtt_max_ms < 1s after 1s", 2, "leave out the window"),
                ("ping", "traffic.delay_ms.max < 1s after 1h", 2, "before the window began"),
                ("absent", "rtt_meen_ms < 1s", 2, "rtt_mean_ms")]:
            with self.subTest(limit):
                self.refuses(["analyze", file, "--expect", limit], mention, status=status)

    def test_a_miss_is_kept_in_the_folder(self):
        self.lagbench("analyze", "ping", "--expect", "loss_share < 1%", "--out", "out", status=1)
        suite = XML.fromstring(self.lagbench("report", "out", "--format", "junit").stdout)[0]
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("2", "1"))
