"""The stacks that a program on targets/rounds.py can have, by the interpreter's own account."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from harness import matrix
from harness.target import Target

_FOLDED_FRAME = re.compile(r"(.*) \(.*?(?::(\d+))?\)")


class PossibleStacks:
    def __init__(self, program, *arguments):
        with Target(program, *arguments, "trace") as traced:
            self.paths = set(traced.facts["paths"])
            self.lines = traced.facts["lines"]
        self.seen = set()

    def allows(self, frames):
        """`frames` are (function, line), outermost first."""
        names = [function for function, _ in frames]
        if names[:2] != ["<module>", "repeat"]:
            return False
        if len(frames) == 2 or names[2] == "announce":
            return True
        *callers, (function, line) = frames[2:]
        path = ";".join([*(f"{name}:{at}" for name, at in callers), function])
        if path not in self.paths or line not in self.lines[function]:
            return False
        self.seen.add(path)
        return True

    def check(self, frames):
        assert self.allows(frames), f"The program has no such stack: {frames}"


def read_folded(path):
    """Counts the stacks of a folded file as (function, line), without threads and collections."""
    counts = Counter()
    for row in Path(path).read_text().splitlines():
        stack, count = row.rsplit(" ", 1)
        frames = (_FOLDED_FRAME.fullmatch(frame) for frame in stack.split(";")[1:])
        counts[tuple((f[1], f[2] and int(f[2])) for f in frames if f)] += int(count)
    return counts


def run_program(name, *arguments):
    """Runs one of core/tests/programs, and counts its lines as (label, frames)."""
    command = [matrix.prefix() / "core/tests" / name, *map(str, arguments)]
    counts = Counter()
    for line, count in Counter(subprocess.check_output(command, text=True).splitlines()).items():
        label, *frames = line.split("\t")
        pairs = (frame.rsplit(":", 1) for frame in frames)
        counts[label, tuple((name, None if at[0] == "-" else int(at)) for name, at in pairs)] = (
            count
        )
    return counts
