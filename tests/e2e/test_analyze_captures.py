"""`analyze` on captures: every container and link type, against tshark and known answers."""

import csv
import gzip
import struct
import subprocess

import captures as c
from harness import Case

V6 = {"source": "2001:db8::1", "target": "2001:db8::2"}


def stream(count, wrap=c.ethernet, gap=0.02, **options):
    return [(n * gap, wrap(c.udp(bytes([n % 256]) * 40, ident=n + 1, **options)))
            for n in range(count)]


class CaptureCase(Case):
    def analyze(self, content, *words):
        return self.result("analyze", self.write("file", content), *words)

    def counts(self, result):
        return result["packets"], result["udp_datagrams"], result["udp_flows"]


class Formats(CaptureCase):
    def test_the_shared_files_give_their_expected_answers(self):
        for folder in self.shared("data"), self.shared("data-doom"):
            results = {}
            with open(folder / "expected.tsv") as table:
                for row in csv.DictReader(table, delimiter="\t"):
                    if row["file"] not in results:
                        results[row["file"]] = self.result("analyze", folder / row["file"])
                    result, within = results[row["file"]], 0.001
                    if row["item"] == "tics_per_second":
                        self.assert_near(result["game"]["tics_per_second"], float(row["value"]), .2)
                        self.assertEqual(result["diagnoses"], [])
                        result, within = next(f for f in result["flows"] if f["from"] ==
                                              "10.77.0.1:2342" and "10.77.0.2:" in f["to"]), 0.005
                    with self.subTest(**row):
                        self.assert_near(result[row["item"]], float(row["value"]), within)

    def test_every_link_type_agrees_with_tshark(self):
        four, six = c.udp(), c.udp(**V6)
        dressed = [
            (c.ETHERNET, c.ethernet), (c.RAW, bytes), (c.COOKED, c.cooked),
            (c.COOKED_V2, c.cooked_v2),
            (c.ETHERNET, lambda p: c.ethernet(p, tags=(0x88a8, 0x8100, 0x8100))),
            (c.ETHERNET, lambda p: bytes(12) + struct.pack("!HBBHH", 0x8864, 0x11, 0, 1, len(p) + 2)
             + (b"\0\x57" if p[0] >> 4 == 6 else b"\0\x21") + p),
            (c.ETHERNET, lambda p: bytes(12) + b"\x88\x47\0\1\0\x40\0\2\1\x40" + p),
            (c.LOOPBACK, lambda p: struct.pack("<I", 28 if p[0] >> 4 == 6 else 2) + p),
            (c.LOOPBACK, lambda p: struct.pack(">I", 24 if p[0] >> 4 == 6 else 2) + p),
            (105, lambda p: c.wifi_data(c.llc(p), 1)),
            (192, lambda p: struct.pack("<HHI", 0, 8, 1) + c.ethernet(p)),
            (c.RADIOTAP, lambda p: c.radiotap(c.wifi_data(c.llc(p), 1), 0x10)),
            (c.RADIOTAP, lambda p: c.radiotap(c.wifi_data(c.llc(p), 1, padded=True), 0x20)),
            (c.RADIOTAP, lambda p: c.radiotap(c.wifi_data(c.llc(p), 1, flags=0x82))),
            (c.RADIOTAP, lambda p: c.radiotap(c.wifi_data(c.a_msdu([p, p, p]), 1, qos=0x80), 0x10)),
        ]
        file = c.Pcapng()
        for n, (link, dress) in enumerate(dressed):
            file.interface(link)
            for packet in four, six:
                at = -len(b"tic") - 8
                file.packet(n, n, dress(packet[:at] + struct.pack("!H", 100 + n) + packet[at + 2:]))
        result = self.analyze(file.bytes)
        self.assertEqual(self.counts(result), (30, 34, 30))
        ports = subprocess.run([self.tool("tshark"), "-nr", self.dir / "file", "-T", "fields", "-e",
                                "udp.srcport"], capture_output=True, text=True, check=True).stdout
        self.assertEqual(sorted(ports.replace(",", " ").split()), sorted(
            f["from"].split(":")[-1] for f in result["flows"] for _ in range(f["delivered"])))

    def test_containers_give_the_same_statistics(self):
        packets = stream(50)
        plain = self.analyze(c.pcap(packets))
        flow = plain["flows"][0]
        self.assertEqual((plain["kind"], flow["from"], flow["to"]),
                         ("capture", "10.0.0.1:4000", "10.0.0.2:5000"))
        self.assertEqual((flow["gap_ms"]["max"], flow["delay_ms"]["p50"]), (20, None))
        self.assertEqual((plain["game"], plain["diagnoses"], plain["warnings"]), (None, [], []))
        whole = c.pcap(packets)
        for content in (c.pcap(packets, order=">"), c.pcap(packets, nano=True),
                        c.pcap(packets, snap=60), gzip.compress(whole),
                        gzip.compress(whole[:999]) + gzip.compress(whole[999:])):
            self.assertEqual(self.analyze(content)["flows"], plain["flows"])
        with open(self.write("piped", gzip.compress(whole)), "rb") as piped:
            self.assertEqual(self.result("analyze", "-", stdin=piped)["flows"], plain["flows"])

    def test_pcapng_sections_resolutions_and_offsets_make_one_clock(self):
        frames = [frame for _, frame in stream(4)]
        file = c.Pcapng().interface(c.ETHERNET, 9, snap=96).interface(c.ETHERNET, 0x80 | 10, 100)
        file.packet(0, 100 * 10**9, frames[0]).block(4, "I", 0).packet(1, 256, frames[1])
        file.section(">").interface(c.ETHERNET, 3, -50)
        file.packet(0, 150_500, frames[2]).old_packet(0, 150_750, frames[3])
        gaps = self.analyze(file.bytes)["flows"][0]["gap_ms"]
        self.assertEqual((gaps["min"], gaps["max"]), (250, 250))

    def test_simple_packet_blocks_are_counted_but_not_timed(self):
        file = c.Pcapng().interface(c.ETHERNET)
        for _, frame in stream(20):
            file.simple_packet(frame)
        result = self.analyze(file.bytes)
        self.assertEqual(self.counts(result), (20, 20, 1))
        self.assertIsNone(result["flows"][0]["gap_ms"]["mean"])
        self.assertIn("no timestamp", result["warnings"][0])

    def test_fragments_count_once_and_quoted_headers_never(self):
        whole = c.udp_header(bytes(2000), (1, 2))
        options = bytes([44, 0, 1, 4, 0, 0, 0, 0])
        packets = [c.ip(17, whole[:1480], fragment=0x2000), c.ip(17, whole[1480:], fragment=185),
                   c.ip(0, options + struct.pack("!BBHI", 17, 0, 1, 9) + whole[:1232], **V6),
                   c.ip(0, options + struct.pack("!BBHI", 17, 0, 1232, 9) + whole[1232:], **V6),
                   c.ip(1, b"\3\3" + bytes(6) + c.udp()), c.ip(4, c.udp())]
        result = self.analyze(c.pcap(enumerate(packets), c.RAW))
        self.assertEqual(self.counts(result), (6, 2, 2))
        self.assertEqual(result["flows"][1]["from"], "[2001:db8::1]:1")

    def test_a_clock_that_is_set_back_makes_no_negative_gap_and_no_batch(self):
        packets = [(at - 3600 * (n >= 50), frame) for n, (at, frame) in enumerate(stream(100))]
        result = self.analyze(c.pcap(packets))
        self.assertEqual(result["flows"][0]["gap_ms"]["max"], 20)
        self.assertLessEqual(result["flows"][0]["batch"]["max"], 2)
        self.assertIn("clock jumps", result["warnings"][0])

    def test_only_true_copies_are_duplicates(self):
        packets = stream(10)
        flow = self.analyze(c.pcap(packets[:5] + packets[4:]))["flows"][0]
        self.assertEqual((flow["sent"], flow["duplicated"], flow["gap_ms"]["min"]), (10, 1, 20))
        keep_alives = [(n / 10, c.ethernet(c.udp(ident=1))) for n in range(10)]
        self.assertEqual(self.analyze(c.pcap(keep_alives))["flows"][0]["duplicated"], 0)

    def test_a_filter_sees_inside_vlans_and_may_name_the_link_layer(self):
        content = c.pcap(stream(3, ports=(1, 53)) + stream(5, lambda p: c.ethernet(p, (0x8100,))))
        for expression, expected in ("udp port 5000", 5), ("not port 5000", 3), ("vlan 7", 5):
            result = self.analyze(content, "--filter", expression)
            self.assertEqual(self.counts(result), (expected, expected, 1))
        self.refuses(["analyze", "file", "--filter", "udp.port == 53"], "--filter", "display")
        self.refuses(["analyze", "file", "--filter", "type mgt"], "Ethernet")

    def test_the_folder_can_be_reported_again(self):
        self.write("file", c.pcap(stream(50)))
        first = self.lagbench("analyze", "file", "--out", "out").stdout
        self.assertIn("10.0.0.1:4000", (self.dir / "out/report.html").read_text())
        self.assertIn(self.lagbench("report", "out").stdout.split("Report:")[0].strip(), first)
        self.refuses(["analyze", "file", "--out", "out"], "--force")


class Radio(CaptureCase):
    def test_retries_count_as_air_frames_even_without_their_first_attempt(self):
        packets = [(0, c.radiotap(c.beacon(200, 2)))]
        for n, (at, packet) in enumerate(stream(30, bytes)):
            attempts = [0x0a] if n == 5 else [2, 0x0a, 0x0a] if n % 10 == 9 else [2]
            packets += [(at + i / 1000, c.radiotap(c.wifi_data(c.llc(packet), 4090 + n, flags)))
                        for i, flags in enumerate(attempts)]
        packets.append((1, c.radiotap(c.wifi_data(c.llc(c.udp(ports=(9, 9))), 0), 0x50)))
        result = self.analyze(c.pcap(packets, c.RADIOTAP), "--filter", "udp")
        (flow,), radio = result["flows"], result["radio"]
        self.assertEqual((flow["delivered"], flow["air_frames"], flow["gap_ms"]["max"]),
                         (30, 36, 20))
        self.assertEqual((radio["retries"], radio["bad_fcs_frames"]), (7, 1))
        self.assertEqual((radio["beacon_interval_ms"], radio["dtim_period"]), (204.8, 2))

    def test_a_relayed_datagram_arrives_once_by_its_second_hop(self):
        packets = []
        for n in range(200):
            body, at = c.llc(c.udp(struct.pack("!I", n), **V6)), n / 35
            released = (at // 0.3072 + 1) * 0.3072 + n % 11 * 1e-5
            packets += [(at, c.radiotap(c.wifi_data(body, n, flags=1))),
                        (released, c.radiotap(c.wifi_data(body, n, flags=2)))]
        result = self.analyze(c.pcap(sorted(packets), c.RADIOTAP))
        self.assertEqual((result["flows"][0]["delivered"], result["flows"][0]["air_frames"]),
                         (200, 400))
        self.assertEqual(result["radio"]["relayed_datagrams"], 200)
        self.assert_near(result["radio"]["relay_delay_ms"]["mean"], 153.6, 10)
        self.assertEqual(result["diagnoses"][0]["evidence"]["period_ms"], 307.2)

    def test_encryption_is_named(self):
        frame = c.radiotap(c.wifi_data(c.llc(c.udp()), 1, flags=0x42))
        result = self.analyze(c.pcap([(0, frame)], c.RADIOTAP))
        self.assertEqual(result["udp_datagrams"], 0)
        self.assertIn("encrypted", result["warnings"][0])


class BadInput(CaptureCase):
    def test_a_cut_off_capture_gives_the_results_so_far(self):
        file = c.Pcapng().interface(c.ETHERNET)
        for n, (_, frame) in enumerate(stream(10)):
            file.packet(0, n, frame)
        for content in (c.pcap(stream(10))[:-5], c.pcap(stream(10))[:-90], file.bytes[:-5],
                        gzip.compress(c.pcap(stream(10)), 0)[:-20]):
            done = self.lagbench("analyze", self.write("file", content))
            self.assertIn("cut off", done.stderr)
            self.assertEqual(self.result("analyze", "file")["packets"], 9)

    def test_a_snap_length_that_cuts_the_headers_is_named(self):
        for snap, datagrams in (10, 0), (30, 0), (41, 0), (42, 10):
            result = self.analyze(c.pcap(stream(10), snap=snap))
            self.assertEqual(self.counts(result)[:2], (10, datagrams))
            self.assertEqual(["snap length cuts 10 " in text for text in result["warnings"]],
                             [] if datagrams else [True])

    def test_fates_that_a_file_cannot_see_are_null(self):
        for content in c.pcap(stream(10)), b"5\n10\n":
            result = self.analyze(content)
            for counts in result["traffic"], *result["flows"]:
                for key in "dropped", "drop_ratio", "in_flight", "corrupted":
                    self.assertIsNone(counts[key])

    def test_what_cannot_be_read_exits_2_with_the_cause(self):
        good = c.pcap(stream(10))
        packed = gzip.compress(good)
        section = c.Pcapng().bytes
        for content, cause in [
                (b"", "empty"), (gzip.compress(b""), "empty"), (bytes(range(256)) * 9, "unknown"),
                (b"Dear developer,\nit lags.\n", "unknown"), (b"PK\3\4" + bytes(99), "zip"),
                (good[:10], "header"), (good[:32] + b"\xff" * 4 + good[36:], "damaged"),
                (packed[:-8] + bytes(8), "gzip data is damaged"), (section[:20], "cut off"),
                (section + b"\6\0\0\0\3\0\0\0" + bytes(40), "damaged at byte 28"),
                (c.Pcapng().packet(3, 0, b"x").bytes, "interface 3"),
                (c.pcap(stream(1), link=220), "link type 220")]:
            with self.subTest(cause):
                self.refuses(["analyze", self.write("file", content).name], "file:", cause)
        self.refuses(["analyze", "absent"], "absent", "No such file")
        self.refuses(["analyze", "."], "folder")

    def test_past_the_cap_flows_are_counted_and_a_late_game_still_gets_a_place(self):
        noise = [(0, c.ethernet(c.udp(ports=(n, 53)))) for n in range(1, 3001)]
        result = self.analyze(c.pcap(noise + stream(100)))
        self.assertEqual(result["udp_flows"], 3001)
        self.assertLessEqual(len(result["flows"]), 1000)
        self.assertEqual(result["flows"][0]["to"], "10.0.0.2:5000")
        self.assertIn("1000", result["warnings"][0])
