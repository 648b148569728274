"""The Debian package is sound, and works with no checkout beside it."""

import json
import os
import subprocess

from harness import BUILD, ROOT, Case


class Package(Case):
    def call(self, *words, status=0, **options):
        done = subprocess.run(words, capture_output=True, text=True, **{"cwd": self.dir, **options})
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def test_it_passes_lintian_compares_and_hunts(self):
        # -o all: the tests run on what is built, and must not rebuild it under each other.
        self.call("make", "-o", "all", "package", f"BUILD={BUILD}", f"PACKAGE_FOLDER={self.dir}",
                  cwd=ROOT, env={**os.environ, "MAKEFLAGS": ""})
        package, = self.dir.glob("lagbench_*.deb")
        self.call(self.tool("lintian"), "--fail-on", "error", package)
        depends = self.call("dpkg-deb", "--field", package, "Depends")
        for library in "libpcap", "libnl-route", "libslirp", "libmicrohttpd", "liblua":
            self.assertIn(library, depends)

        self.call("dpkg-deb", "--extract", package, "root")
        lagbench = self.dir / "root/usr/bin/lagbench"
        examples = self.dir / "root/usr/share/lagbench/examples"
        verdict = self.call(lagbench, "compare", "bursty-loss", "--virtual-time", "--seeds", "5",
                            "--set", "game.rate=30", "--vary", "BUILD=resend,repeat",
                            "--players", "2", "--peer", f"{examples}/duel.py {{BUILD}}")
        self.assertIn("Ship BUILD=repeat", verdict)
        self.call("cc", "-o", "game", examples / "desync-game.c")
        hunt = self.call(lagbench, "hunt", "ideal", "--set", "link.delay=30ms", "--players", "2",
                         "--peer", "./game", "--out", "found", "--json", status=1)
        self.assertTrue(json.loads(hunt)["found"])
