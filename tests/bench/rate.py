#!/usr/bin/env python3
"""Ticks a second of `py-sample 1000` on one busy thread. Fails if a median misses its floor."""

import statistics
import sys

from common import attached, parse_options

FLOORS = {"py-sample 1000": 950, "py-sample 1000 --blocking": 200}


def measure(session, command):
    summary = session.json(f"{command} --json")
    assert summary["ended_by"] == "count", summary
    assert summary["samples"] > summary["ticks"] / 2, summary
    return (summary["ticks"] - 1) / summary["seconds"]


def main():
    options = parse_options(__doc__)
    missed = False
    for debugger in options.debuggers:
        with attached(debugger, "busy.py", "alone") as (session, target):
            rates = {c: [measure(session, c) for _ in range(options.runs)] for c in FLOORS}
            session.detach()
            target.send("answer")
            assert target.receive()["alive"]
        for command, runs in rates.items():
            median = statistics.median(runs)
            missed |= median < FLOORS[command]
            print(
                f"{debugger:8} {command:26} {median:5.0f} ticks/s "
                f"({min(runs):.0f} to {max(runs):.0f}; floor {FLOORS[command]})"
            )
        print(f"{debugger:8} the target ran on after the detach")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
