"""Output as a page of the manual shows it, against what the command really prints.

A line that is just `...` stands for any number of lines, and `...` within a line for any text.
"""

import difflib
import itertools
import re

GAP = "..."


def line_pattern(shown):
    return ".*".join(map(re.escape, shown.split(GAP)))


def matches(shown, real):
    """Whether the lines `shown` are a true excerpt of the lines `real`."""
    pattern = "".join(r"(?:.*\n)*?" if line == GAP else line_pattern(line) + "\n" for line in shown)
    return re.fullmatch(pattern, "".join(line + "\n" for line in real)) is not None


def nearest_passage(passage, real, starts, to_the_end):
    """The start and end of the stretch of `real` that is most like `passage`."""
    def likeness(stretch):
        words = " ".join(real[slice(*stretch)]).split()
        matcher = difflib.SequenceMatcher(None, " ".join(passage).split(), words, autojunk=False)
        shared = sum(block.size for block in matcher.get_matching_blocks())
        return shared - 2 * abs(stretch[1] - stretch[0] - len(passage)), -len(words)

    lengths = range(max(len(passage) - 2, 1), len(passage) + 3)
    return max(((start, len(real) if to_the_end else min(start + length, len(real)))
                for start in starts for length in lengths), key=likeness)


def refreshed(shown, real):
    """An excerpt of `real` that leaves out what `shown` did."""
    parts = [list(part) for _, part in itertools.groupby(shown, lambda line: line == GAP)]
    lines, at = [], 0
    for index, part in enumerate(parts or [[]]):
        if GAP in part:
            lines.append(GAP)
            continue
        starts = range(at, len(real) + 1) if index else [0]
        start, at = nearest_passage(part, real, starts, index >= len(parts) - 1)
        lines += [next((old for old in part if matches([old], [line])), line)
                  for line in real[start:at]]
    return lines
