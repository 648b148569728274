import json
import os
import subprocess

from harness import BUILD, ROOT, Case


class Install(Case):
    def make(self, target):
        # -o all: the tests run on what is built, and must not rebuild it under each other.
        subprocess.run(["make", "-o", "all", target, f"BUILD={BUILD}", "PREFIX=/opt/lag bench",
                        f"DESTDIR={self.dir}/stage"], cwd=ROOT, check=True, capture_output=True,
                       env={**os.environ, "MAKEFLAGS": ""})

    def test_install_and_uninstall(self):
        prefix = self.dir / "stage/opt/lag bench"
        (prefix / "bin").mkdir(parents=True)
        (prefix / "bin/other").touch()
        self.make("install")
        for name in ["lib/lagbench/liblagbench-preload.so", "share/man/man1/lagbench.1",
                     "share/bash-completion/completions/lagbench",
                     "share/zsh/site-functions/_lagbench", "share/lagbench/luals/settings.lua",
                     "share/lagbench/luals/scenario.lua", "share/lagbench/examples/sweep.sbatch",
                     "share/doc/lagbench/docs/compare.md"]:
            self.assertGreater((prefix / name).stat().st_size, 0, name)
        for example in (ROOT / "examples").iterdir():
            self.assertTrue((prefix / "share/doc/lagbench/examples" / example.name).is_file())
        done = subprocess.run([prefix / "bin/lagbench", "compare", "lan", "--duration", "1s",
                               "--json"], cwd="/", check=True, capture_output=True)
        self.assertEqual(len(json.loads(done.stdout)["runs"]), 1)

        self.make("uninstall")
        left = [path for path in prefix.rglob("*") if not path.is_dir() or "lagbench" in path.name]
        self.assertEqual(left, [prefix / "bin/other"])
