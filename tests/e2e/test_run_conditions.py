"""Real packets meet the conditions that were asked for, by a probe's figures and the report's."""

import json
import signal
import stat
import time
from statistics import median

from harness import flow
from real_programs import (RunCase, admitted_lateness_ms, ping_times, probe_pair,
                           retried_if_late, when_there)

# The probe's clock includes this machine's scheduling, so its figures may be high, but never low.
SLACK_MS = 15


def pairs_on(*links):
    """A scenario in which each two peers have a link to themselves."""
    return "\n".join(f'peers {{ count = 2, on = link {{ name = "l{number}", {settings} }} }}'
                     for number, settings in enumerate(links))


class Conditions(RunCase):
    def assert_delay(self, result, probed, least_ms):
        self.assertTrue(least_ms <= probed["min_ms"] < least_ms + SLACK_MS, probed)
        self.assertLess(probed["p50_ms"], least_ms + SLACK_MS + admitted_lateness_ms(result))

    @retried_if_late
    def test_jitter_loss_long_delay_and_rate_each_do_just_that(self):
        result = self.run_peers(
            pairs_on('delay = "50ms", jitter = "10ms"', 'delay = "50ms", loss = "10%"',
                     'delay = "1s"', 'delay = "100ms", rate = "1Mbit"'),
            *probe_pair(1, 2000, 1000), *probe_pair(3, 5000, 2000), *probe_pair(5, 15000, 5000),
            *probe_pair(7, 200, 100))
        self.assert_balanced(result)

        jittery = self.probed(1)
        self.assertEqual((jittery["received"], jittery["reordered"]), (2000, 0))
        self.assertGreater(flow(result, 2, 1)["delay_ms"]["stddev"], 1)
        self.assertGreaterEqual(jittery["min_ms"], 40)

        self.assert_near(self.probed(3)["received"], 4500, 75)
        self.assertEqual(flow(result, 4, 3)["dropped"]["loss"], 5000 - self.probed(3)["received"])
        self.assert_delay(result, self.probed(3), 50)

        self.assertEqual(flow(result, 6, 5)["delivered"], 15000)
        self.assertGreaterEqual(self.probed(5)["min_ms"], 1000)

        reported_ms = flow(result, 8, 7)["delay_ms"]["p50"]
        self.assert_near(reported_ms, 100 + 8 * (64 + 42) / 1000, 0.5)
        self.assert_delay(result, self.probed(7), reported_ms - 0.5)

    def test_bursty_loss(self):
        result = self.run_peers('link { burst_enter = "1%", burst_exit = "25%" }',
                                *probe_pair(1, 100000, 40000))
        rows = self.rows("out/packets.csv")
        fates = "".join("x" if row["fate"] == "loss" else " " for row in rows)
        self.assert_near(fates.count("x") / len(fates), 0.038, 0.006)
        self.assert_near(fates.count("x") / len(fates.split()), 4, 0.5)
        self.assert_near(len(fates) + result["emulator"]["dropped"], 100004, 4)
        self.assertGreaterEqual(self.probed(1)["missing"], fates.rstrip("x").count("x"))

    def test_every_drop_has_its_reason(self):
        result = self.run_peers('link { loss = "10%", rate = "400Kbit", queue = 10 }',
                                *probe_pair(1, 1000, 1000))
        counts = flow(result, 2, 1)
        self.assertGreater(counts["dropped"]["loss"], 20)
        self.assertGreater(counts["dropped"]["queue"], 100)
        self.assertEqual(self.probed(1)["received"], counts["delivered"])
        self.assertEqual(counts["delivered"] + sum(counts["dropped"].values()), 1000)

    def test_the_kernel_refuses_corrupted_datagrams_even_in_a_crowd(self):
        result = self.run_peers(
            'link { corrupt = "20%", hold_every = "50ms", hold_length = "45ms" }',
            *probe_pair(1, 500, 1000))
        # A flipped bit in the Ethernet source address goes unnoticed.
        self.assert_near(self.probed(1)["received"], 500 - result["traffic"]["corrupted"] + 10, 10)

    def test_broadcast_multicast_and_ipv6_reach_each_listener_once(self):
        self.write("group.py", """
import json, os, socket, sys, time
four = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
six = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
if os.environ["LAGBENCH_PEER"] == "1":
    four.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
    for group in "255.255.255.255", "10.77.0.255", "239.1.2.3":
        four.sendto(group.encode(), (group, 4000))
    six.sendto(b"ff02::1", ("ff02::1", 6000, 0, socket.if_nametoindex("eth0")))
    sys.exit()
four.bind(("", 4000))
six.bind(("", 6000))
four.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, bytes([239, 1, 2, 3, 0, 0, 0, 0]))
open("ready" + os.environ["LAGBENCH_PEER"], "w").close()
print(json.dumps([each.recv(99).decode() for each in (four, four, four, six)]))
""")
        result = self.run_peers('link { delay = "20ms" }', "--players", 3, "--duration", "20s",
                                "--peer", when_there("ready2") + when_there("ready3")
                                + "python3 group.py; ping -c 1 10.77.0.2; ping -c 1 fd77::2",
                                "--peer", "python3 group.py")
        for peer in 2, 3:
            self.assertEqual(json.loads(self.log(peer)),
                             ["255.255.255.255", "10.77.0.255", "239.1.2.3", "ff02::1"])
        self.assertEqual(flow(result, 1, 3)["delivered"], 4)
        self.assertEqual({row["delay_ms"] for row in self.rows("out/packets.csv")}, {"20"})
        self.assertEqual([ms >= 40 for ms in ping_times(self.log(1))], [True, True])

    def test_datagrams_that_leave_together_arrive_whole_and_in_order(self):
        self.write("crowd.py", """
import os, socket
link = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
sizes = 100, 100, 100, 1400, 1400, 7, 0
wanted = [bytes([number]) * sizes[number // 5 % 7] for number in range(70)]
for address in "::ffff:10.77.0.1", "fd77::1":
    if os.environ["LAGBENCH_PEER"] == "2":
        for payload in wanted:
            link.sendto(payload, (address, 9000))
    else:
        link.getsockname()[1] or link.bind(("::", 9000))
        print([link.recv(2000) for _ in wanted] == wanted, flush=True)
""")
        self.run_peers('link { hold_every = "10s", hold_length = "1s" }', "--duration", "20s",
                       "--peer", "python3 crowd.py", "--peer", "sleep 0.5; python3 crowd.py")
        self.assertEqual(self.log(1), "True\nTrue\n")

    def test_a_script_judges_each_packet_and_its_error_stops_the_run(self):
        self.write("talk.py", """
import os, socket
link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
if os.environ["LAGBENCH_PEER"] == "1":
    link.bind(("", 9000))
    print(*(link.recv(99).decode() for _ in range(3)), flush=True)
    open("heard", "w").close()
else:
    for payload in b"Xdropped", b"Ylate", b"plain", b"Rename":
        link.sendto(payload, ("peer1", 9000))
""")
        script = """local wire = link { delay = "5ms" }
            wire:on_packet(function(p)
                local mark = p.payload:sub(1, 1)
                if mark == "X" then p:drop() elseif mark == "Y" then p:delay("300ms") end
                if mark == "R" then p.payload = %s end
            end)"""
        peers = ["--server", "python3 talk.py", "--peer", "python3 talk.py; " + when_there("heard")]
        result = self.run_peers(script % '"renamed at length"', *peers, "--duration", "20s")
        self.assertEqual(self.log(1), "plain renamed at length Ylate\n")
        self.assertEqual(result["traffic"]["dropped"]["script"], 1)
        self.assertEqual(result["traffic"]["delay_ms"]["max"], 305)
        (self.dir / "heard").unlink()
        self.refuses(["run", self.scenario(script % "nothing.here"), *peers], "test.lua:5")


class Control(RunCase):
    def start_probes(self, script, *flags):
        process = self.start("lagbench", "run", self.scenario(script), "--out", "out", "--json",
                             *flags)
        self.wait_for((self.dir / "ready1").exists)
        return process

    def test_a_change_of_rate_never_lifts_the_limit_or_discards(self):
        sender = (when_there("ready1") + "udp_probe send peer1 9000 1500 1000 1208 & sleep 1; "
                  "lagbench ctl out set link.rate=5Mbit; wait")
        result = self.run_peers('link { rate = "6Mbit", queue = 5000 }', *probe_pair(1, 0, 0)[:2],
                                "--peer", sender)
        self.assertEqual(self.probed(1)["received"], 1500)
        self.assertEqual(len(result["events"]), 1)
        self.assertIn("5Mbit", result["events"][0]["text"])
        # Frames of 10,000 bits, so 60 in 100 ms and then 50.
        arrivals = [float(row["at_s"]) for row in self.rows("out/packets.csv")]
        self.assertGreater(min(b - a for a, b in zip(arrivals, arrivals[63:])), 0.1)
        self.assert_near(arrivals[-1] - arrivals[-51], 0.1, 0.001)

    def test_an_outage_is_labelled_and_the_same_sockets_work_afterwards(self):
        process = self.start_probes(
            "link {}", *probe_pair(1, 0, 0, quiet_ms=2700)[:2], "--peer", when_there("go")
            + "udp_probe send peer1 9000 350 100 & sleep 0.3; "
            "lagbench ctl out outage 2s link.peer2; wait")
        self.assertEqual(stat.S_IMODE((self.dir / "out/control.sock").stat().st_mode), 0o600)
        self.refuses(["ctl", "out", "set", "link.dely=1ms"], "did you mean 'delay'")
        self.refuses(["ctl", "out", "set", "link.delay"], "KEY=VALUE")
        self.refuses(["ctl", "out", "outage", "2"], "unit")
        self.refuses(["ctl", "out", "outage", "2s", "wifi"], "wifi")
        self.refuses(["ctl", "out", "outtage", "2s"], "did you mean 'outage'")
        self.write("go", "")
        result = json.loads(self.finish(process)[0])
        lost = result["traffic"]["dropped"]["outage"]
        self.assert_near(lost, 200, 20)
        self.assertEqual((self.probed(1)["received"], self.probed(1)["gaps"]), (350 - lost, 1))
        self.assertEqual(len(result["events"]), 1)
        self.assertFalse((self.dir / "out/control.sock").exists())

    def test_the_emulators_own_overload_is_not_blamed_on_the_link(self):
        process = self.start_probes('link { delay = "5ms" }', *probe_pair(1, 50000, 40000, 1500))
        time.sleep(0.2)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        process.send_signal(signal.SIGCONT)
        output, errors = self.finish(process)
        result = json.loads(output)
        self.assertGreater(result["emulator"]["lateness_us"]["max"], 400000)
        self.assertGreater(result["emulator"]["dropped"], 0)
        # The kernel's count of lost frames may include a few of the peers' MLD reports.
        self.assert_near(result["emulator"]["dropped"] + result["traffic"]["delivered"], 50004, 4)
        self.assertEqual(sum(result["traffic"]["dropped"].values()), 0)
        self.assertEqual(result["traffic"]["delay_ms"]["max"], 5)
        # The backlog leaves through the helper process.
        self.assertEqual(self.probed(1)["reordered"], 0)
        self.assertGreaterEqual(self.probed(1)["min_ms"], 5)
        self.assertIn("could not keep up", errors)
        self.assertIn("lagbench's own loss", "".join(result["warnings"]))


class Exactness(RunCase):
    load = "alone"

    @retried_if_late
    def test_zero_means_zero_and_only_the_chosen_peer_is_delayed(self):
        result = self.run_peers("""peers { count = 2 }
            peer { on = link { name = "near", delay = "1ms" } }
            peer { on = link { name = "far", delay = "100ms" } }""", "--players", 4,
                                "--peer", "for p in 2 3 4; do ping -c 30 -i 0.01 peer$p > ping$p; "
                                "done", "--peer", "true")
        for peer, least_ms in (2, 0), (3, 2), (4, 200):
            times = ping_times((self.dir / f"ping{peer}").read_text())
            most_ms = least_ms + (1 if peer < 4 else 4)
            self.assertTrue(least_ms <= min(times) < most_ms, times)
            self.assertLess(median(times), most_ms + 2 * admitted_lateness_ms(result))
