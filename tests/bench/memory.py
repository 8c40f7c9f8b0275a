"""How far the debugger grows over a long run on a steady program."""

import itertools
import math

from common import attached, matrix, usage, use_python
from tables import Table, at_most

FLAT_MEGABYTES = 1


def _growth(debugger, ticks):
    with attached(debugger, "depths.py", 1, 5) as (session, _):
        pid = session.process.pid
        usage.reset_peak(pid)
        before = usage.megabytes(pid)
        summary = session.json(f"py-sample {ticks} --rate max --json")
        assert summary["ticks"] == ticks, summary
        return usage.megabytes(pid) - before, f"{summary['seconds']:.1f}"


def run(options):
    table = Table(
        "The rise in the debugger's peak resident size",
        "Each run has a new debugger. Must: 100 MB after 10 million ticks."
        f" Aim: flat, which is within {FLAT_MEGABYTES} MB of the shorter run.",
        "debugger | Python | ticks | MB | seconds | meets",
    )
    ticks = math.ceil(10**6 * min(options.scale, 1))
    for debugger, python in itertools.product(
        options.debuggers or ["gdb"], options.pythons or [matrix.default_python()]
    ):
        use_python(python)
        short, seconds = _growth(debugger, ticks)
        table.row(debugger, python, ticks, f"{short:.1f}", seconds)
        long, seconds = _growth(debugger, 10 * ticks)
        verdict = at_most(long, 100, min(short + FLAT_MEGABYTES, 100))
        table.row(debugger, python, 10 * ticks, f"{long:.1f}", seconds, verdict)
