"""Peers run ahead in virtual time: exactly, or with --time-step at a bounded cost."""

import json
import resource

from journals import unpacked
from preloaded import PreloadedCase

# A rule may do anything at any packet, and a timed call at any moment, so nobody runs ahead.
IN_STEP = 'link {}:on_packet(function() end)\nevery("250us", function() end)\n'
ACCESS_POINT = 'peers { count = 4, on = wifi { standard = "g" } }\ngame { rate = 50 }\n'
HOMES = """
local function home(delay)
    local line = link { delay = delay, jitter = "2ms", up_rate = "1Mbit" }
    local router = nat { uplink = line }
    return wifi { standard = "ac", uplink = router }, line, router
end
local first, line, router = home("8ms")
local second = home("15ms")
local phone = cellular { technology = "lte", uplink = nat { kind = "symmetric" } }
peer {}
peer { on = first }
peer { on = first }
peer { on = second, joins = "100.5ms" }
"""
APART = HOMES.replace("peer { on = first }", "peer { on = phone }", 1)
CHANGES = HOMES + """
at("200ms", function() line:set { delay = "0.2ms", jitter = 0 } end)
at("250ms", function() line:set { delay = "30ms" } end)
at("300ms", function() move(3, phone, { gap = "47ms" }) end)
at("410ms", function() suspend(2, "33ms") end)
at("500ms", function() restart(4) end)
at("600ms", function() router:rebind(); line:reset_connections() end)
at("700ms", function() kill(3) end)
"""
# From 1 to 3 it is quicker by way of 2.
SHORTCUT = """
local wire = link { delay = "30ms" }
peers { count = 4, on = wire }
wire:set { from = 1, to = 2, delay = "2ms" }
wire:set { from = 2, to = 3, delay = "3ms" }
wire:set { peer = 4, up_delay = "5ms", down_delay = "7ms" }
"""
MIXED = """
peer {}
peer { on = link { netem = "delay 20ms 5ms reorder 25% duplicate 5%" } }
peer { on = satellite {} }
peer { on = wifi { uplink = link { up_delay = "9ms", down_delay = "4ms", loss = "10%" } } }
"""


class RunAheadCase(PreloadedCase):
    def game(self, mode="", tics=45):
        name = self.program("restless_game")
        return ["--server", f"{name} 0 {mode}", "--peer", f"{name} {tics} {mode}", "--players", "4"]

    def switches(self, *words, script):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw
        self.play(*self.game(tics=100), *words, script=script)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw - before


class Exact(RunAheadCase):
    def outcome(self, mode, script):
        result = self.play(*self.game(mode), "--journal", script=script)
        self.assertGreater(result["traffic"]["delivered"], 50)
        self.assertIsNone(result["emulator"]["lateness_us"]["max"])
        journals = sorted(self.dir.glob("out/peer*/journal*"))
        return {**{key: result[key] for key in ("digest", "duration_s", "game", "flows")},
                **{path: unpacked(path.read_bytes()) for path in journals}}

    def assert_exact(self, script, *modes):
        for mode in modes:
            with self.subTest(mode=mode):
                ahead, in_step = self.outcome(mode, script), self.outcome(mode, script + IN_STEP)
                self.assertEqual([key for key in in_step if ahead[key] != in_step[key]], [])

    def test_through_changes_moves_and_restarts(self):
        self.assert_exact(CHANGES, "connected", "tcp")

    def test_where_an_answer_is_quicker_than_the_direct_way(self):
        self.assert_exact(SHORTCUT, "relay")

    def test_across_unlike_media(self):
        self.assert_exact(MIXED, "broadcast")

    def test_one_wifi_hop_does_not_cost_a_switch_for_each_waking(self):
        self.assertLess(self.switches(script=APART), self.switches(script=APART + IN_STEP) / 2)


class TimeStep(RunAheadCase):
    def test_packets_are_late_by_less_than_the_step_and_the_network_is_not_blamed(self):
        result = self.play(*self.game(), "--time-step", "4ms", "--twice", script=ACCESS_POINT)
        lateness = result["emulator"]["lateness_us"]
        self.assertTrue(result["twice"]["identical"])
        self.assertEqual(result["emulator"]["time_step_ms"], 4)
        self.write("result.json", json.dumps(result))
        self.assertIn("time step 4 ms", self.lagbench("report", "result.json").stdout)
        self.assertGreater(lateness["mean"], 500)
        self.assertLess(lateness["max"], 4000)
        self.assertLess(result["traffic"]["delay_ms"]["mean"], 0.5)

    def test_a_program_sees_no_packet_early_or_later_than_the_step(self):
        command = self.client("""
s.setblocking(False)
for _ in range(40):
    start, answer = time.monotonic(), None
    s.send(b"x")
    while not answer:
        time.sleep(0.0001)
        try: answer = s.recv(9)
        except BlockingIOError: pass
    print(time.monotonic() - start)
""")
        trips = self.printed(command, "--time-step", "4ms", script='link { delay = "1ms" }')
        self.assertGreater(min(map(float, trips)), 0.002 - 1e-6)
        self.assertGreater(max(map(float, trips)), 0.003)
        self.assertLess(max(map(float, trips)), 0.002 + 2 * 0.004)

    def test_stalls_are_blamed_on_the_step_only_if_it_made_them(self):
        command = self.client("""
s.setblocking(False)
def answered(tic):
    try:
        while int(s.recv(9)) != tic: pass
        return True
    except BlockingIOError: pass
for tic in range(40):
    for look in range(10000):
        if look % 60 == 0: s.send(b"%d" % tic)
        time.sleep(0.001)
        if look >= 19 and answered(tic): break
    print("@lagbench", tic, flush=True)
""")

        def causes(step, script):
            result = self.play(*self.with_echo(command), "--time-step", step,
                               "--set", "game.rate=50", script=script)
            return result["game"]["stall_causes"]

        self.assertGreater(causes("100ms", 'link { delay = "1ms" }')["time_step"], 0.9)
        self.assertGreater(causes("4ms", 'link { delay = "1ms", loss = "20%" }')["loss"], 0.9)

    def test_a_step_within_the_least_delay_changes_nothing(self):
        exact = self.play(*self.game(), script=APART)
        stepped = self.play(*self.game(), "--time-step", "4ms", script=APART)
        self.assertEqual(stepped["digest"], exact["digest"])
        self.assertEqual(stepped["emulator"]["lateness_us"]["max"], 0)

    def test_it_saves_switches_on_one_access_point(self):
        self.assertLess(self.switches("--time-step", "4ms", script=ACCESS_POINT),
                        self.switches(script=ACCESS_POINT) / 2)

    def test_journals_replay_and_change_nothing(self):
        for mode in "connected", "tcp":
            words = [*self.game(mode), "--time-step", "7ms"]
            plain = self.play(*words, script=ACCESS_POINT)
            self.assertEqual(self.play(*words, "--journal", script=ACCESS_POINT)["digest"],
                             plain["digest"])
            self.assert_replays(1)
            self.assert_replays(3)

    def test_a_rule_may_kill_a_peer_that_is_ahead(self):
        script = """
local air = wifi {}
peers { count = 4, on = air }
local done
air:on_packet(function() if now() > 0.3 and not done then done = true; kill(3) end end)
"""
        result = self.play(*self.game(), "--time-step", "15ms", "--journal", script=script)
        self.assertLess(result["emulator"]["lateness_us"]["max"], 15000)
        self.assert_replays(3)

    def test_whatever_repeats_a_run_keeps_the_step(self):
        words = [*self.game(tics=10), "--time-step", "4ms", "--expect", "traffic.sent < 5"]
        sweep = self.play(*words, "--seeds", "1", script=ACCESS_POINT, status=1)
        kept = json.loads((self.dir / "out/seed-1/result.json").read_text())
        self.assertIn("--time-step 4ms", kept["command"])
        self.assertEqual(self.play(*words, script=ACCESS_POINT, out="single", status=1)["digest"],
                         sweep["runs"][0]["digest"])
        self.refuses(["run", self.scenario(ACCESS_POINT), "--virtual-time", *self.game(tics=10),
                      *words[-2:], "--seeds", "1", "--out", "out", "--resume"], "--time-step")
        hunt = self.lagbench("hunt", "single", "--out", "found", status=1)
        self.assertIn("--time-step 4ms", hunt.stdout)

    def test_it_is_refused_where_it_means_nothing(self):
        for command in "run", "compare":
            self.refuses([command, "lan", "--peer", "true", "--time-step", "4ms"],
                         "--time-step needs --virtual-time")
        self.refuses(["hunt", "lan", "--out", "found", "--time-step", "4ms"], "add a --peer")
        self.refuses(["compare", "lan", "--time-step", "4ms"], "--time-step is for real programs")
        for value in "-1ms", "4", "soon", "2s":
            self.refuses(["run", "lan", "--virtual-time", "--peer", "true",
                          f"--time-step={value}"], "--time-step")
