"""The stacks that targets/tour.py can have, by the interpreter's own account."""

import subprocess
from collections import Counter

from harness import matrix
from harness.target import Target


class Tour:
    def __init__(self):
        with Target("tour.py", "trace") as traced:
            self.paths = set(traced.facts["paths"])
            self.lines = traced.facts["lines"]
        self.seen = set()

    def check(self, frames):
        """`frames` are (function, line), outermost first."""
        names = [function for function, _ in frames]
        assert names[:2] == ["<module>", "main"], frames
        if len(frames) > 2 and names[2] != "announce":
            *callers, (function, line) = frames[2:]
            path = ";".join([*(f"{name}:{at}" for name, at in callers), function])
            assert path in self.paths, f"The program has no such stack: {frames}"
            assert line in self.lines[function], f"The function has no such line: {frames}"
            self.seen.add(path)


def run_program(name, *arguments):
    """Runs one of core/tests/programs, and counts its lines as (label, frames)."""
    command = [matrix.prefix() / "core/tests" / name, *map(str, arguments)]
    counts = Counter()
    for line, count in Counter(subprocess.check_output(command, text=True).splitlines()).items():
        label, *frames = line.split(";")
        pairs = (frame.rsplit(":", 1) for frame in frames)
        counts[label, tuple((name, None if at[0] == "-" else int(at)) for name, at in pairs)] = (
            count
        )
    return counts
