"""The scenario language, through `sim`."""

import shutil

from harness import Case, flow

WIRE = 'local wire = link { delay = "10ms" }\npeers { count = 3, on = wire }\n'
STREAM = ("--topology", "stream-p2p", "--duration", "4s", "--set", "game.rate=100")


class Timeline(Case):
    def packets(self, script, *words):
        self.last = self.sim(script, *STREAM, "--out", "out", *words)
        self.assert_balanced(self.last)
        return self.rows("out/packets.csv")

    def test_a_change_applies_from_its_time(self):
        rows = self.packets(WIRE + 'at("2s", function() wire:set { delay = "50ms" } end)')
        for row in (row for row in rows if row["fate"] == "delivered"):
            self.assertEqual(float(row["delay_ms"]), 10 if float(row["sent_s"]) < 2 else 50)
        self.assertEqual(self.last["events"], [{"at_s": 2, "text": "link: delay = 50ms"}])

    def test_a_ramp_is_linear_and_ends_on_its_target(self):
        rows = self.packets(WIRE + 'wire:ramp({ delay = "210ms" }, "2s")')
        for row in (row for row in rows if row["fate"] == "delivered"):
            self.assert_near(float(row["delay_ms"]), min(210, 10 + 100 * float(row["sent_s"])), 1)

    def test_every_repeats_until_it_returns_false(self):
        script = WIRE + 'every("1s", function(t) print(t, now()) return t < 3 end)'
        done = self.lagbench("sim", self.scenario(script), "--json")
        self.assertEqual(done.stderr, "1.0\t1.0\n2.0\t2.0\n3.0\t3.0\n")

    def test_an_outage_drops_what_is_sent_during_it(self):
        result = self.sim(WIRE + 'at("1s", function() wire:outage("2s") end)', *STREAM)
        self.assertEqual(result["traffic"]["dropped"], {"outage": 6 * 200})

    def test_an_outage_of_one_peer_spares_the_others(self):
        for topology in "stream-p2p", "stream-broadcast":
            result = self.sim(WIRE + 'wire:outage("1s", { peer = 3 })', "--topology", topology)
            self.assert_balanced(result)
            for each in result["flows"]:
                cut = 3 in (each["from"], each["to"])
                self.assertEqual(each["dropped"], {"outage": 35} if cut else {})

    def test_a_partition_cuts_only_between_its_sides(self):
        result = self.sim(WIRE + 'partition({ { 1 }, { 2 } }, "1s")', *STREAM)
        self.assertEqual(flow(result, 2, 1)["dropped"], {"partition": 100})
        self.assertEqual(result["traffic"]["dropped"], {"partition": 200})

    def test_a_refused_change_leaves_nothing_behind(self):
        result = self.sim(WIRE + '''at("1s", function()
            assert(not pcall(wire.set, wire, { delay = "99ms", loss = "150%" }))
            wire:set { jitter = "0ms" }
        end)''', *STREAM)
        self.assertEqual(result["traffic"]["delay_ms"]["max"], 10)

    def test_a_rule_drops_delays_duplicates_and_rewrites(self):
        result = self.sim(WIRE + '''wire:on_packet(function(p)
            assert(p.port == 5029 and p.protocol == "udp" and p.size == #p.payload)
            if p.from == 1 and p.to == 2 then p:drop()
            elseif p.from == 1 then p:delay("30ms")
            elseif p.from == 2 and p.to == 1 then p:duplicate(2)
            elseif p.from == 2 then p.payload = ("x"):rep(1000) end
        end)''', *STREAM)
        self.assert_balanced(result)
        self.assertEqual(flow(result, 1, 2)["dropped"], {"script": 400})
        self.assertEqual(flow(result, 1, 3)["delay_ms"]["mean"], 40)
        self.assertEqual(flow(result, 1, 3)["delay_causes_ms"]["script"], 30)
        self.assertEqual(flow(result, 2, 1)["duplicated"], 800)
        self.assert_near(flow(result, 2, 3)["goodput_bps"], 800000, 4000)
        self.assertEqual(flow(result, 3, 1)["delay_ms"]["max"], 10)


class Peers(Case):
    def delays(self, script, *words):
        result = self.sim(script, "--topology", "stream-p2p", "--duration", "1s", *words)
        return {(f["from"], f["to"]): f["delay_ms"]["mean"] for f in result["flows"]}

    def test_media_add_up_across_the_bridge(self):
        script = '''peer {}
            peer { on = link { delay = "5ms" } }
            peers { count = 2, on = link { delay = "20ms" } }'''
        for topology in "stream-p2p", "stream-broadcast":
            result = self.sim(script, "--topology", topology, "--duration", "1s")
            self.assert_balanced(result)
            for ends, delay in {(1, 2): 5, (3, 1): 20, (2, 3): 25, (3, 4): 20}.items():
                self.assertEqual(flow(result, *ends)["delay_ms"]["mean"], delay)

    def test_the_command_line_decides_the_count(self):
        script = 'peer {}\npeers { count = 3, on = link { delay = "20ms" } }'
        self.assertEqual(len(self.delays(script, "--players", "6")), 30)
        self.assertEqual(self.delays(script, "--players", "2"), {(1, 2): 20, (2, 1): 20})

    def test_on_may_make_a_medium_for_each_peer(self):
        script = 'peers { count = 3, on = function(n) return link { delay = n .. "ms" } end }'
        self.assertEqual(self.delays(script)[2, 3], 5)
        self.assertEqual(self.delays(script, "--set", "link.delay=7ms")[1, 3], 14)
        self.assertEqual(self.delays(script, "--set", "link3.delay=7ms")[1, 3], 8)

    def test_a_peer_with_two_interfaces_uses_the_medium_it_shares(self):
        delays = self.delays('''local fast, slow = link { delay = "1ms" }, link { delay = "30ms" }
            peer { on = { fast, slow } } peer { on = fast } peer { on = slow }''')
        self.assertEqual([delays[ends] for ends in [(1, 2), (1, 3), (3, 1), (2, 3)]],
                         [1, 30, 30, 31])

    def test_params_take_the_type_of_their_default(self):
        script = '''local n, slow = param("n", 2), param("slow", false)
            peers { count = n + 1, on = link { delay = slow and param("d", "9ms") or "1ms" } }'''
        self.assertEqual(set(self.delays(script).values()), {1})
        delays = self.delays(script, "--set", "n=3", "--set", "slow=yes", "--set", "d=4ms")
        self.assertEqual((len(delays), set(delays.values())), (12, {4}))

    def test_peers_past_254_are_reached(self):
        result = self.result("sim", "lan", "--topology", "stream-server", "--players", "300",
                             "--duration", "200ms")
        self.assertGreater(flow(result, 1, 300)["delivered"], 0)


class Repetition(Case):
    LUCKY = '''local wire = link { delay = math.random(5, 50) .. "ms", jitter = "3ms", loss = "5%" }
        peers { count = 3, on = wire }'''

    def test_a_seed_repeats_and_another_differs(self):
        first, again, other = (self.sim(self.LUCKY, "--seed", seed) for seed in (7, 7, 8))
        self.assertEqual({**first, "wall_s": 0}, {**again, "wall_s": 0})
        self.assertNotEqual(first["digest"], other["digest"])

    def test_another_medium_leaves_the_luck_of_the_first(self):
        alone = self.sim(self.LUCKY, *STREAM)
        joined = self.sim(self.LUCKY + ' peer { on = link { name = "b", loss = "9%" } }', *STREAM)
        self.assertEqual(flow(alone, 1, 2)["dropped"], flow(joined, 1, 2)["dropped"])

    def test_pairs_and_next_go_in_sorted_order(self):
        script = WIRE + '''local t, seen = { d = 1, b = 1, [2] = 1, a = 1, c = 1, [1] = 1 }, ""
            for key in pairs(t) do seen = seen .. key end
            for key in next, t do seen = seen .. key end
            assert(seen == "12abcd12abcd", seen)'''
        self.assertIn("valid", self.lagbench("check", self.scenario(script)).stdout)

    def test_a_moved_folder_repeats_its_run(self):
        self.write("it's.trace", "3\n5\n")
        first = self.sim(self.LUCKY, "--seed", "5", "--players", "4", "--topology", "server-wait",
                         "--duration", "3s", "--set", "link.trace=it's.trace", "--out", "out")
        (self.dir / "it's.trace").unlink()
        shutil.move(self.dir / "out", self.dir / "moved")
        again = self.result("sim", "moved/scenario.lua", "--out", "second")
        third = self.result("sim", "second/scenario.lua")
        self.assertEqual({again["digest"], third["digest"]}, {first["digest"]})

    def test_a_piped_scenario_reads_the_same(self):
        self.assertIn("3 players", self.lagbench("check", "/dev/stdin", input=self.LUCKY).stdout)

    def test_saved_another_way_it_reads_the_same(self):
        text = self.LUCKY + '\nduration "2s"\n'
        digests = {self.sim(form)["digest"] for form in (
            text, text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"),
            "#!/usr/bin/env lagbench\n" + text, text.replace('"3ms"', '"0.003 S"'))}
        self.assertEqual(len(digests), 1)
