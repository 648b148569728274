"""Folders keep to their layers, and the architecture page's example compiles."""

import graphlib
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from harness import ROOT, Case

MODELS = ["bench/core", "bench/network", "bench/media", "probes/measure", "probes/topologies"]
ONE_RUN = [*MODELS, "bench/os", "bench/script", "probes/analyze", "probes/judge", "reports",
           "bench/run"]
DRIVERS = [f"bench/drivers/{name}" for name in ("simulation", "namespaces", "proxy", "preloaded")]

# What each folder may include besides itself. docs/architecture.md has the same table.
LAYERS = {
    "bench/core": [],
    "bench/os": ["bench/core"],
    "bench/network": ["bench/core"],
    "bench/media": ["bench/core", "bench/network"],
    "probes/measure": ["bench/core"],
    "probes/topologies": ["bench/core"],
    "probes/judge": ["bench/core", "probes/measure"],
    "reports": ["bench/core", "probes/measure", "probes/judge"],
    "bench/script": [*MODELS, "bench/os"],
    "probes/analyze": [*MODELS, "bench/os", "bench/script"],
    "bench/run": ONE_RUN,
    "bench/programs": ONE_RUN,
    "bench/ui": ONE_RUN,
    **{driver: [*ONE_RUN, "bench/programs"] for driver in DRIVERS},
    "bench/sweep": [*ONE_RUN, "bench/programs"],
    "bench/cli": [*ONE_RUN, "bench/programs", *DRIVERS, "bench/ui", "bench/sweep"],
}


def sources(*folders):
    return [path for folder in folders for path in sorted((ROOT / folder).rglob("*.[ch]"))]


def includes():
    """Yields (source, header) for all of the product, as paths from the root."""
    for source in sources("bench", "probes", "reports"):
        for header in re.findall(r'#include "(.+)"', source.read_text()):
            yield source.relative_to(ROOT), Path(header)


def layer_of(path):
    return next((layer for layer in LAYERS if path.is_relative_to(layer)), None)


def word_root(name):
    """What `expectation` shares with `expectations`, and `analyze` with `analysis`."""
    return re.sub(r"(sis|[sz]e|ing|e[drs]|ies|[esy])$", "", name.replace("_", ""))


class Structure(Case):
    maxDiff = None

    def test_each_folder_includes_only_what_it_may(self):
        for source, header in includes():
            layer = layer_of(source)
            self.assertIsNotNone(layer, f"{source} is in no layer")
            self.assertIn(layer_of(header), [layer, *LAYERS[layer]], f"{source}: {header}")

    def test_no_folders_include_each_other(self):
        order = graphlib.TopologicalSorter()
        for source, header in includes():
            if source.parent != header.parent:
                order.add(str(source.parent), str(header.parent))
        try:
            order.prepare()
        except graphlib.CycleError as cycle:
            self.fail(" is included by ".join(cycle.args[1]))

    def test_no_struct_in_a_header_shares_its_tag(self):
        homes = defaultdict(list)
        for source in sources("bench", "probes", "reports"):
            for tag in re.findall(r"\bstruct (\w+) \{", source.read_text()):
                homes[tag].append(str(source.relative_to(ROOT)))
        self.assertEqual([(tag, *paths) for tag, paths in homes.items()
                          if len(paths) > 1 and any(path.endswith(".h") for path in paths)], [])

    def test_no_files_in_a_folder_have_nearly_the_same_name(self):
        names = defaultdict(set)
        for source in sources("bench", "probes", "reports"):
            names[source.parent.relative_to(ROOT) / word_root(source.stem)].add(source.stem)
        self.assertEqual({str(root): alike for root, alike in names.items() if len(alike) > 1}, {})

    def test_models_read_no_clock_and_only_the_command_line_prints(self):
        outside = re.compile(r"\b(clock_gettime|gettimeofday|time|u?sleep|nanosleep|socket|rand"
                             r"|printf|puts|exit)\(|\bstd(err|out)\b")
        for folder in "bench/core", "bench/network", "bench/media", "bench/script", "probes", \
                "reports":
            for source in sources(folder):
                code = re.sub(r'/\*.*?\*/|"(\\.|[^"\\\n])*"', "", source.read_text(), flags=re.S)
                self.assertIsNone(outside.search(code), source)

    def test_the_architecture_pages_medium_compiles(self):
        code = re.search(r"^```c\n(.*?)^```", (ROOT / "docs/architecture.md").read_text(),
                         re.M | re.S)[1]
        done = subprocess.run([self.tool("cc"), "-std=c11", "-Wall", "-Werror", "-fsyntax-only",
                               f"-I{ROOT}", self.write("medium.c", code)],
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
