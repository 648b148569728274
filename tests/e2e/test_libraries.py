"""Libraries that few commands need are loaded only by those, and are named when they are broken."""

import os
import re

import captures
from harness import LAGBENCH, Case
from real_programs import namespaces_allowed

PEERS = ["--players", 2, "--peer", "true"]


class LateLibraries(Case):
    def setUp(self):
        super().setUp()
        self.names = re.findall(rb"lib(?:pcap|microhttpd|nl-route-3|slirp)\.so[.\d]+",
                                LAGBENCH.read_bytes())
        self.broken = {**os.environ, "LD_LIBRARY_PATH": str(self.dir)}

    def spoil(self, library):
        name = next(name.decode() for name in self.names if name.startswith(library.encode()))
        self.write(name, "not a library")
        return name

    def assert_needs(self, library, *words, status=3):
        name = self.spoil(library)
        self.assertIn(name, self.lagbench(*words, status=status, env=self.broken).stderr)
        (self.dir / name).unlink()

    def test_a_simulation_loads_none(self):
        for library in "libpcap", "libmicrohttpd", "libnl-route", "libslirp":
            self.spoil(library)
        result = self.result("sim", "wifi-ap", "--duration", "1s", env=self.broken)
        self.assertGreater(result["traffic"]["delivered"], 0)

    def test_a_filter_names_its_library(self):
        self.write("game.pcap", captures.pcap(captures.doom_game(10)))
        self.assert_needs("libpcap", "analyze", "game.pcap", "--filter", "udp")
        script = self.scenario('peers { count = 2, on = link { filter = "udp" } }')
        self.assert_needs("libpcap", "sim", script, status=2)

    def test_a_run_names_its_libraries(self):
        self.need(namespaces_allowed(), "namespaces")
        self.assert_needs("libnl-route", "run", "lan", *PEERS)
        self.assert_needs("libslirp", "run", "lan", "--outside", *PEERS)
        self.assert_needs("libmicrohttpd", "run", "lan", "--ui", "--out", "out", *PEERS)
