"""`analyze` on text: ping logs as people save them, irtt's JSON and traces."""

import gzip
import json

import ping_logs
from harness import Case

ITEMS = "probes_sent", "probes_answered", "duplicate_replies", "rtt_min_ms", "rtt_max_ms"

# Code page; header; reply; timeout; footer; counts; the rest of the summary. Written for these
# tests in the shape of each language's output.
WINDOWS = [
    ("cp437", "Pinging a-1.example [{a}] with 32 bytes of data:",
     "Reply from {a}: bytes=32 time{t}ms TTL=52", "Reply from 10.0.0.9: Destination host "
     "unreachable.", "Ping statistics for {a}:",
     "Packets: Sent = 4, Received = 4, Lost = 0 (0% loss),",
     "Minimum = 0ms, Maximum = 0ms, A = 0ms"),
    ("cp850", "Envoi d'une requête 'Ping'  {a} avec 32 octets de données\xa0:",
     "Réponse de {a}\xa0: octets=32 temps{t}\xa0ms TTL=52",
     "Délai d'attente de la demande dépassé.", "Statistiques Ping pour {a}:",
     "Paquets\xa0: envoyés = 4, reçus = 2, perdus = 2 (perte 50%),",
     "Durée approximative des boucles en millisecondes :"),
    ("cp866", "Обмен пакетами с {a} по с 32 байтами данных:",
     "Ответ от {a}: число байт=32 время{t}мс TTL=52", "Превышен интервал ожидания для запроса.",
     "Статистика Ping для {a}:", "Пакетов: отправлено = 4, получено = 2, потеряно = 2",
     "(50% потерь)\n    Минимальное = 0мсек, Максимальное = 0 мсек, Среднее = 0 мсек"),
    ("cp932", "{a} に ping を送信しています 32 バイトのデータ:",
     "{a} からの応答: バイト数 =32 時間 {t}ms TTL=52", "要求がタイムアウトしました。", "{a} の ping 統計:",
     "パケット数: 送信 = 4、受信 = 2、損失 = 2 (50% の損失)、", "最小 = 0ms、最大 = 24ms、平均 = 12ms"),
    ("gbk", "正在 Ping {a} 具有 32 字节的数据:", "来自 {a} 的回复: 字节=32 时间{t}ms TTL=52", "请求超时。",
     "{a} 的 Ping 统计信息:", "数据包: 已发送 = 4，已接收 = 2，丢失 = 2 (50% 丢失)，", "估计时间(毫秒):"),
    ("cp949", "Ping {a} 32바이트 데이터 사용:", "{a}의 응답: 바이트=32 시간{t}ms TTL=52",
     "요청 시간이 만료되었습니다.", "{a}에 대한 Ping 통계:", "패킷: 보냄 = 4, 받음 = 2, 손실 = 2 (50% 손실),", ""),
    ("cp857", "32 bayt veri ile {a} 'ping' ediliyor:", "{a} cevabı: bayt=32 süre{t}m TTL=52",
     "İstek zaman aşımına uğradı.", "{a} için Ping istatistiği:",
     "Paket: Giden = 4, Gelen = 2, Kaybolan = 2 (%50 kayıp),", ""),
]


class LogCase(Case):
    def analyze(self, content, *words):
        return self.result("analyze", self.write("file", content), *words)

    def items(self, content, *words):
        result = self.analyze(content, *words)
        return tuple(result[item] for item in ITEMS)

    def saved_in_other_ways(self, text):
        crlf = text.replace("\n", "\r\n")
        return [crlf, text.replace("\n", "\r"), text.rstrip(), crlf.encode("utf-8-sig"),
                crlf.encode("utf-16"), crlf.encode("utf-16-le"), crlf.encode("utf-16-be"),
                gzip.compress(crlf.encode("utf-16"))]


class Ping(LogCase):
    def test_a_log_saved_in_other_ways_gives_the_same_result(self):
        text = ping_logs.linux([None, *[20 + n % 7 / 4 for n in range(600)], None, 30], 0.2, True)
        clean = self.analyze(text)
        self.assertEqual([clean[item] for item in ITEMS], [603, 601, 0, 20, 30])
        self.assertEqual((clean["kind"], clean["traffic"]["dropped"]), ("ping", {"loss": 2}))
        head, _, rest = text.partition("icmp_seq=99 ")
        for content in self.saved_in_other_ways(text) + [
                "me@home:~$ ping -D -i 0.2 10.0.0.1\n" + text + "me@home:~$ \n",
                text.split("---")[0] + "^C\n", text.replace("\n", "\n\n"),
                "> " + text.replace("\n", "\n> "), text.replace("time=", "\33[1;32mtime=\33[0m"),
                text.replace("time=20.", "Zeit=20,").replace("64 bytes from", "64 Bytes von"),
                text.replace("time=", "时间=").replace(" ms\n[", " 毫秒\n["),
                head.encode() + ("icmp_seq=99 " + rest).encode("utf-16-le")]:
            result = self.analyze(content)
            self.assertEqual((result["flows"], result["warnings"]), (clean["flows"], []))

    def test_any_date_may_stand_before_or_after_each_line(self):
        text = ping_logs.linux([10, None, 30, None], 0.2)
        for dress in ("Fri Dec 25 08:39:33 UTC 2026: {}", "Fri 25 Dec 2026 08:39:33 PM CET {}",
                      "2026-12-25T08:39:33+01:00 {}", "2026-12-25T08:39:33Z {}", "1798187973 {}",
                      "[08:39:33] {}", "25.12.2026 08:39:33 - {}",
                      "{} Fri Dec 25 08:39:33 +03 2026"):
            with self.subTest(dress):
                result = self.analyze("\n".join(map(dress.format, text.splitlines())))
                self.assertEqual([result[item] for item in (*ITEMS, "interval_ms", "warnings")],
                                 [4, 2, 0, 10, 30, 200, []])

    def test_numbers_in_a_label_are_not_the_summarys(self):
        lines = list(filter(None, ping_logs.linux([10, None, 30, None], 0.2).splitlines()))
        for label in "ping_1  | ", "Dec 25 08:39:33 pc2 ping[123]: ", "    12\t":
            result = self.analyze("".join(f"{label}{line}\n" for line in lines))
            self.assertEqual([result[item] for item in (*ITEMS, "interval_ms", "warnings")],
                             [4, 2, 0, 10, 30, 200, []])

    def test_windows_in_any_language_and_code_page(self):
        for page, header, reply, timeout, *summary in WINDOWS:
            lines = ["", header, timeout, reply.replace("{t}", "=24"), reply.replace("{t}", "<1"),
                     timeout, "", *summary, ""]
            text = "\r\n".join(lines).format(a="192.0.2.1")
            for encoding in page, "utf-8", "utf-16-le":
                with self.subTest(page=page, encoding=encoding):
                    result = self.analyze((text * 2).encode(encoding))
                    self.assertEqual([result[item] for item in ITEMS], [8, 4, 0, 0, 24])
                    self.assertEqual((len(result["flows"]), result["warnings"]), (1, []))

    def test_other_programs(self):
        for expected, text in [
            ((3, 2, 0, 0, 7), "Pinging fe80::1%12 with 32 bytes of data:\nReply from fe80::1%12: "
             "time<1ms \nGeneral failure. \nReply from fe80::1%12: time=7ms \nControl-C\n^C\n"),
            ((2, 1, 0, 9, 9), "25/12/2026 9:05:01 PM - Reply from 10.0.0.1: bytes=32 time=9ms "
             "TTL=5\n25/12/2026 9:05:06 PM - Request timed out.\n"),
            ((4, 2, 1, 1.5, 2500), "PING6(56=40+8+8 bytes) ::1 --> ::2\nRequest timeout for "
             "icmp_seq 0\n16 bytes from ::2, icmp_seq=2 hlim=64 time=1.5 ms\n16 bytes from ::2, "
             "icmp_seq=0 hlim=64 time=2500.0 ms\n16 bytes from ::3, icmp_seq=2 hlim=64 time=9 ms\n"
             "--- ::2 ping6 statistics ---\n4 packets transmitted, 2 packets received, 50.0% loss"),
            ((3, 1, 0, .25, .25), "PING a (10.0.0.1): 56 data bytes\nFrom 10.0.0.9 icmp_seq=1 Frag "
             "needed and DF set (mtu = 1400)\n64 bytes from 10.0.0.1: seq=2 ttl=6 time=250 usec\n"),
            ((4, 3, 1, 1, 3), "a  : [0], 64 bytes, 1.00 ms (1.00 avg, 0% loss)\nbb : [0], 64 bytes,"
             " 3.00 ms (3.00 avg, 0% loss)\na  : duplicate for [0], 64 bytes, 8.00 ms\nbb : [1], "
             "timed out (3.00 avg, 50% loss)\na  : [1], 64 bytes, 2.00 ms (1.50 avg, 0% loss)\n\n"
             "a  : 1.00 2.00\nbb : 3.00 -\n"),
            ((3, 2, 1, 1.5, 4), "a : duplicate for [2], 64 bytes, 9.00 ms\na : 1.50 - 4.00\n"),
            ((3, 1, 0, 2, 2), "a : [0], 84 bytes, 2.00 ms (2.00 avg, 0% loss)\n\na : xmt/rcv/%loss "
             "= 3/1/66%, min/avg/max = 2/2/2\n\n  1 targets\n  1 alive\n"),
            ((2, 2, 0, 0, 7), "Reply from 10.0.0.1: bytes=32 time&lt;1ms TTL=5\n"
             "????? ?? 10.0.0.1: ????=32 ?????=7?? TTL=5\n"),
            ((3, 3, 0, 1, 30), "\u279c ~ ping a\n64 bytes from a: icmp_seq=1 ttl=5\ntime=1 ms\n"
             "64 bytes from a: icmp_seq=2 ttl=5 time=3\n0 ms\n"
             "64 bytes from a: icmp_seq=3 ttl=5 time=2 ms\n"),
            ((3, 3, 0, 1, 1), "64 bytes from 10.0.0.1: icmp_seq=1 ttl=64 time=1 ms\n" * 3),
        ]:
            with self.subTest(text):
                result = self.analyze(text)
                self.assertEqual(tuple(result[item] for item in ITEMS), expected)
                self.assertEqual(result["warnings"], [])

    def test_numbers_wrap_in_a_log_longer_than_a_block(self):
        trips = [None if n % 1000 == 535 else 900 if n % 4096 == 0 else 10 for n in range(70000)]
        self.assertEqual(self.items(ping_logs.linux(trips, 0.01)), (70000, 69930, 0, 10, 900))

    def test_runs_are_told_apart_with_or_without_their_headers(self):
        text = ping_logs.linux([10, 11, None, 13, None]) * 3
        self.assertEqual(self.items(text), (15, 9, 0, 10, 13))
        replies = "".join(line for line in text.splitlines(True) if "bytes from" in line)
        self.assertEqual(self.items(replies), (12, 9, 0, 10, 13))

    def test_two_pings_may_share_a_file(self):
        logs = [ping_logs.linux([n] * 5, summary=False, host=f"10.0.0.{n}") for n in (1, 2)]
        result = self.analyze("".join(a + b for a, b in zip(*(x.splitlines(True) for x in logs))))
        self.assertEqual([(f["from"], f["delivered"], f["delay_ms"]["max"])
                          for f in result["flows"]],
                         [("10.0.0.1", 5, 1), ("10.0.0.2", 5, 2)])

    def test_the_interval_comes_from_the_best_source(self):
        held = [20 + ping_logs.wait_for_hold(n * 0.05, 2, 0.3) for n in range(400)]
        bare = ping_logs.linux([20] * 9, 0.05, summary=False)
        for source, expected, text, words in [
                ("timestamps", 50, ping_logs.linux([20] * 9, 0.05, stamps=True), []),
                ("flag", 30, bare, ["--interval", "30ms"]),
                ("summary", 50, ping_logs.linux([20] * 9, 0.05), []),
                ("command", 200, "$ sudo ping -Di .2 host\n" + bare, []),
                ("delays", 50, ping_logs.linux(held, 0.05, summary=False), []),
                ("assumed", 1000, bare + "9 packets transmitted, 9 packets received, 0.0% packet "
                 "loss, 2 packets out of wait time\n", []),
                ("assumed", 1000, bare, [])]:
            result = self.analyze(text, *words)
            self.assertEqual(result["interval_source"], source)
            self.assert_near(result["interval_ms"], expected, 0.01)

    def test_lines_that_are_not_understood_are_counted(self):
        lines = ping_logs.linux([10, 20, 30], summary=False).splitlines()
        result = self.analyze("\n".join([*lines[:2], "it lagged here", lines[2], lines[3][:-7]]))
        self.assertEqual((result["lines_not_understood"], result["rtt_max_ms"]), (2, 20))
        self.assertIn("line 3", result["warnings"][0])

    def test_a_players_words_are_no_timeouts_and_a_size_is_no_time(self):
        reply = "Reply from 10.0.0.1: bytes=32 time=9ms TTL=5\n"
        result = self.analyze(reply * 2 + reply.replace("time=9ms ", "") + "\nIt lags.\nThanks.\n")
        self.assertEqual([result[item] for item in (*ITEMS, "lines_not_understood")],
                         [2, 2, 0, 9, 9, 3])

    def test_a_log_without_times_is_refused_with_the_cure(self):
        lines = ping_logs.linux([10, 20]).splitlines(True)
        self.refuses(["analyze", self.write("a", lines[0] + "".join(lines[3:]))], "-q")
        self.refuses(["analyze", self.write("a", "".join(lines[:2]).split(" time")[0])], "size")
        self.refuses(["analyze", self.write("a", "".join(lines)), "--filter", "udp"], "captures")


class Irtt(LogCase):
    TRIPS = [40, "true_up", 48, "true_down", "true_up", 44] * 30

    def test_a_file_saved_in_other_ways_gives_the_same_result(self):
        text = ping_logs.irtt(self.TRIPS)
        clean = self.analyze(text)
        self.assertEqual([clean[item] for item in ITEMS], [180, 90, 2, 40, 48])
        self.assertEqual((clean["kind"], clean["lost_upstream"], clean["lost_downstream"],
                          clean["upstream_delay_ms"]["mean"]), ("irtt", 60, 30, 11))
        parsed = json.loads(text)
        for content in self.saved_in_other_ways(text) + [
                "$ irtt client -o - host\n" + text + "\n$ ", json.dumps(parsed, sort_keys=True),
                json.dumps(dict(reversed(parsed.items())), separators=(",", ":"))]:
            self.assertEqual(self.analyze(content), clean)

    def test_clocks_that_differ_give_no_one_way_delays(self):
        result = self.analyze(ping_logs.irtt(self.TRIPS, offset_ms=500))
        self.assertEqual((result["rtt_mean_ms"], result["upstream_delay_ms"]["mean"]), (44, None))

    def test_cut_off_and_foreign_json(self):
        text = ping_logs.irtt(self.TRIPS)
        result = self.analyze(text[:text.index('"seqno": 100,')])
        self.assertEqual(result["probes_sent"], 100)
        self.assertIn("cut off", result["warnings"][0])
        self.refuses(["analyze", self.write("a", text[:99])], "cut off")
        self.refuses(["analyze", self.write("a", text.replace('"seqno": 7,', "7"))], "damaged")
        self.refuses(["analyze", self.write("a", '{"format": 1}')], "not irtt's")


class Trace(LogCase):
    def test_items_and_outages(self):
        text = "".join(f"{ms}\n" for ms in [*range(0, 9000, 2), 9000, 9000, 12000])
        clean = self.analyze(text)
        self.assertEqual([clean[item] for item in ("kind", "opportunities", "last_ms",
                                                   "mean_kbit_s", "longest_gap_ms")],
                         ["trace", 4503, 12000, 4503, 3000])
        self.assertEqual([d["name"] for d in clean["diagnoses"]], ["outages"])
        for content in self.saved_in_other_ways(text):
            self.assertEqual(self.analyze(content), clean)
        self.assertEqual(self.analyze("1")["mean_kbit_s"], 12000)

    def test_a_bad_line_is_named(self):
        self.refuses(["analyze", self.write("a", "1\n5\n3\n")], "line 3", "decrease")
        self.refuses(["analyze", self.write("a", "1\n2.5\n3\n")], "line 2", "2.5")
