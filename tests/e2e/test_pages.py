"""A reader who follows a page of the manual gets what it shows, and its links lead somewhere.

Each page is followed from the top, in a folder that holds only a copy of examples/. The README
starts in a checkout, so it has build/ too.

A block's language says what is done with it:

    shellsession  Each `$ command` is run, and must print the lines below it, as shown_output.py
                  reads them. It must succeed, unless the next command is `echo $?`.
    sh            It is run, and must succeed.
    lua           If its first line is `-- NAME.lua`, it is saved under that name.
    any other     Nothing. `console` is for commands that need the reader's own game.

To bring the output on the pages up to date, run this and then read the change:

    REFRESH_PAGES=1 python3 tests/run.py test_pages.Followed
"""

import functools
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass

import shown_output
from harness import BUILD, ROOT, Case

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
# A command goes on after a backslash, and its output lasts until the next prompt.
EXCHANGE = re.compile(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.M)


@dataclass
class Step:
    command: str
    shown: list = None  # the lines of output on the page, if it shows any
    span: tuple = None  # where those lines are in its text


def steps_of(text):
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        name = re.match(r"-- (\S+\.lua)\n", code)
        if language == "shellsession":
            for exchange in EXCHANGE.finditer(text, *block.span(2)):
                yield Step(exchange[1], exchange[2].splitlines(), exchange.span(2))
        elif language == "sh":
            yield Step(f"sh -ec {shlex.quote(code)}\n")
        elif language == "lua" and name:
            yield Step(f"printf %s {shlex.quote(code)} >{name[1]}\n")
            if re.search(r"^peers? ?[{(]", code, re.M):
                yield Step(f"lagbench check {name[1]}\n")


def anchors_of(page):
    """The names that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Followed(Case):
    """A test for each page that has something to run."""

    load = "idle"

    def play(self, steps):
        """Runs the steps in one shell, and yields the exit status and output of each."""
        shutil.copytree(ROOT / "examples", self.dir / "reader/examples")
        script = "".join(f"{{ {step.command}}} >../{number}.out 2>&1\n"
                         f"_status=$?; echo $_status; (exit $_status)\n"
                         for number, step in enumerate(steps))
        # The system's Python comes first, since a version manager's would treble a run's cost.
        path = f"{BUILD}:{os.defpath}:{os.environ['PATH']}"
        done = subprocess.run(["sh", "-c", script], cwd=self.dir / "reader", text=True,
                              env={**os.environ, "PATH": path}, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=240)
        self.assertEqual(len(done.stdout.split()), len(steps), done.stderr)
        for number, status in enumerate(done.stdout.split()):
            yield int(status), (self.dir / f"{number}.out").read_text("utf-8", "replace")

    def follow(self, page):
        text = page.read_text("utf-8")
        steps = list(steps_of(text))
        if page == README:
            (self.dir / "reader").mkdir()
            (self.dir / "reader/build").symlink_to(BUILD)
        stale = []
        for step, following, (status, output) in zip(steps, [*steps[1:], None], self.play(steps)):
            self.need("user namespace" not in output or status != 3, "namespaces")
            if not following or following.command != "echo $?\n":
                self.assertEqual(status, 0, f"{step.command}\n{output[-2000:]}")
            real = [line.rstrip() for line in output.splitlines()]
            if step.span and not shown_output.matches(step.shown, real):
                stale.append((step, shown_output.refreshed(step.shown, real)))

        if stale and os.environ.get("REFRESH_PAGES"):
            for step, lines in reversed(stale):
                start, end = step.span
                text = text[:start] + "".join(line + "\n" for line in lines) + text[end:]
            page.write_text(text, "utf-8")
        elif stale:
            step, lines = stale[0]
            self.maxDiff = None
            self.assertEqual("\n".join(step.shown), "\n".join(lines),
                             f"{page.name} shows other output than this prints:\n{step.command}"
                             "If the program is right, run this test with REFRESH_PAGES=1.")
            self.fail(f"{page.name} shows lines that this does not print:\n{step.command}")


for each in PAGES:
    if any(steps_of(each.read_text("utf-8"))):
        setattr(Followed, "test_" + each.stem.lower().replace("-", "_"),
                lambda self, page=each: self.follow(page))


class Links(Case):
    maxDiff = None

    def test_each_leads_to_a_file_and_to_a_heading_in_it(self):
        broken = []
        for page in PAGES:
            prose = BLOCK.sub("", page.read_text("utf-8"))
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
                target = page.parent / path if path else page
                if not target.exists() or (anchor and anchor not in anchors_of(target)):
                    broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
        self.assertEqual(broken, [])

    def test_each_leads_to_something_that_is_installed(self):
        installed = {"README.md", "LICENSE", "docs", "examples"}
        for page in PAGES:
            prose = BLOCK.sub("", page.read_text("utf-8"))
            for path in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
                target = (page.parent / path).resolve().relative_to(ROOT.resolve())
                self.assertIn(target.parts[0], installed, f"{page.name}: {path}")

    def test_the_readme_leads_to_every_page(self):
        text = README.read_text("utf-8")
        self.assertEqual([page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in text],
                         [])


class NotRun(Case):
    """What can be checked of the commands and answers that no test runs."""

    def test_the_readme_quotes_what_the_guides_show(self):
        quotes = re.findall(r'\((docs/guides/.+?)\) \| "(.+)" \|', README.read_text("utf-8"))
        self.assertEqual(len(quotes), len(list((ROOT / "docs/guides").glob("*.md"))))
        for guide, quote in quotes:
            steps = steps_of((ROOT / guide).read_text("utf-8"))
            self.assertIn(quote, " ".join(line for step in steps for line in step.shown or []))

    def test_each_flag_is_one_that_its_command_takes(self):
        help_of = functools.cache(lambda command: self.lagbench(command, "--help").stdout)
        for page in PAGES:
            for language, code in BLOCK.findall(page.read_text("utf-8")):
                if language != "console":
                    continue
                unquoted = re.sub(r"'[^']*'|\\\n", "", code)
                for command, words in re.findall(r"^(?:\$ |build/)?lagbench (\w+)([^|;\n]*)",
                                                 unquoted, re.M):
                    for flag in re.findall(r" (--[\w-]+)", words):
                        self.assertRegex(help_of(command), rf" {flag}\s", f"{page.name}: {command}")


class ShownOutput(Case):
    REAL = ["Title", "", "It stalled 4% of the time.", "", "a  1", "b  2", "Report: runs/17/x"]

    def test_only_a_true_excerpt_matches(self):
        for shown in self.REAL, ["..."], ["Title", "...", "b  2", "Report: runs/.../x", "..."]:
            self.assertTrue(shown_output.matches(shown, self.REAL), shown)
        for shown in ([], ["Title"], ["...", "b  2"], ["...", "b  2", "...", "a  1", "..."],
                      ["...", "It stalled 5% of the time.", "..."], ["...", "a  .", "..."]):
            self.assertFalse(shown_output.matches(shown, self.REAL), shown)

    def test_refreshing_keeps_what_was_left_out(self):
        shown = ["...", "It stalled 5% of the time.", "...", "b  3", "Report: runs/.../x"]
        self.assertEqual(shown_output.refreshed(shown, self.REAL),
                         ["...", self.REAL[2], "...", "b  2", "Report: runs/.../x"])
        self.assertEqual(shown_output.refreshed([], self.REAL), self.REAL)

    def test_refreshing_keeps_a_last_line_that_has_grown(self):
        real = ["", "It stalled 4% of the", "time. Peer 1 waited longest, for 900 ms.", "More"]
        self.assertEqual(shown_output.refreshed(["...", real[1], "time.", "..."], real),
                         ["...", *real[1:3], "..."])
