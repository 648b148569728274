"""The manual's examples work, its links lead somewhere, and folders keep to their layers."""

import os
import re
import subprocess

from harness import BUILD, ROOT, Case

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

LAYERS = {
    "bench/core": [],
    "bench/media": ["bench/core"],
    "probes": ["bench/core"],
    "bench/script": ["bench/core", "bench/media", "probes"],
    "bench/drivers": ["bench/core", "bench/media", "probes", "bench/script"],
    "reports": ["bench/core", "probes"],
}


def sources(folder):
    return sorted((ROOT / folder).rglob("*.[ch]"))


class Structure(Case):
    def test_each_folder_includes_only_what_it_may(self):
        for folder, allowed in LAYERS.items():
            for source in sources(folder):
                for header in re.findall(r'#include "(.+)"', source.read_text()):
                    self.assertTrue(header.startswith((folder, *allowed)), f"{source}: {header}")

    def test_models_read_no_clock_and_only_the_command_line_prints(self):
        outside = re.compile(r"\b(clock_gettime|gettimeofday|time|u?sleep|nanosleep|socket|rand"
                             r"|printf|puts|exit)\(|\bstd(err|out)\b")
        for folder in "bench/core", "bench/media", "probes", "bench/script", "reports":
            for source in sources(folder):
                code = re.sub(r'/\*.*?\*/|"(\\.|[^"\\\n])*"', "", source.read_text(), flags=re.S)
                self.assertIsNone(outside.search(code), source)

    def test_links_in_the_manual_lead_somewhere(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

    def test_the_architecture_pages_medium_compiles(self):
        code = re.search(r"^```c\n(.*?)^```", (ROOT / "docs/architecture.md").read_text(),
                         re.M | re.S)[1]
        done = subprocess.run([self.tool("cc"), "-std=c11", "-Wall", "-Werror", "-fsyntax-only",
                               f"-I{ROOT}", self.write("medium.c", code)],
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)


class Examples(Case):
    """A test per page: `sh` blocks run in order, and named `lua` blocks are saved."""

    load = "idle"

    def follow(self, page):
        (self.dir / "examples").symlink_to(ROOT / "examples")
        environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
        for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
            name = re.match(r"-- (\S+\.lua)\n", code)
            if language == "lua" and name:
                self.write(name[1], code)
                if re.search(r"^peers? ?[{(]", code, re.M):
                    self.lagbench("check", name[1])
            elif language == "sh":
                done = subprocess.run(["sh", "-ec", code], cwd=self.dir, env=environment, text=True,
                                      stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
                self.need("user namespace" not in done.stderr or done.returncode != 3, "namespaces")
                self.assertEqual(done.returncode, 0, f"{code}\n{done.stderr[-2000:]}")


for each in PAGES:
    if re.search(r"^```(sh\n|lua\n-- \S+\.lua\n)", each.read_text(), re.M):
        setattr(Examples, "test_" + each.stem.replace("-", "_"),
                lambda self, page=each: self.follow(page))
