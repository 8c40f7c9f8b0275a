"""Ticks a second at the default rate, on one busy thread."""

import itertools
import math
import statistics

from common import attached, matrix, use_python
from tables import Table, at_least, spread

FLOORS = {"": 950, "--blocking": 200}


def measure(session, command):
    summary = session.json(f"{command} --json")
    assert summary["ended_by"] == "count", summary
    assert summary["samples"] > summary["ticks"] / 2, summary
    return (summary["ticks"] - 1) / summary["seconds"]


def run(options):
    table = Table(
        "Ticks a second when 1,000 are asked for",
        "One thread is busy, and must run on after the detach.",
        "debugger | Python | policy | ticks a second | must | meets",
    )
    ticks = 1 + math.ceil(1000 * options.scale)
    for debugger, python in itertools.product(
        options.debuggers or ["gdb", "lldb-19"], options.pythons or [matrix.default_python()]
    ):
        use_python(python)
        with attached(debugger, "busy.py", "alone") as (session, target):
            for flag, floor in FLOORS.items():
                runs = [measure(session, f"py-sample {ticks} {flag}") for _ in range(options.runs)]
                verdict = at_least(statistics.median(runs), floor)
                table.row(debugger, python, flag or "default", spread(runs), floor, verdict)
            session.detach()
            target.send("answer")
            assert target.receive()["alive"]
