#!/usr/bin/env python3
"""Times commands on one frame, among 100 threads of 200 frames. Fails on a missed goal."""

import os
import statistics
import sys
import time

from common import parse_options, started

from harness.extensions import unwinding_session

THREADS, DEPTH, STEPS = 100, 200, 150
GOAL_SECONDS = 0.005


def timed(session, command, expected):
    """Includes the round trip to the debugger."""
    start = time.perf_counter()
    output = session.run(command)
    seconds = time.perf_counter() - start
    assert expected in output, output
    return seconds


def measure(session, runs):
    session.select_thread(THREADS // 2)
    times = {"first command": [timed(session, "py-frame 1", "#1 ")], "py-frame up": []}
    times["py-show depth"] = []
    for _ in range(runs):
        session.run("py-frame 1")
        for number in range(2, STEPS):
            times["py-frame up"].append(timed(session, "py-frame up", f"#{number} "))
            times["py-show depth"].append(timed(session, "py-show depth", f"{number - 1}\n"))
    return times


def main():
    options = parse_options(__doc__)
    missed = []
    for debugger in options.debuggers:
        os.environ["PYUNWIND_TEST_DEBUGGER"] = debugger
        with started(
            "sizes.py", "threads", THREADS, DEPTH
        ) as target, unwinding_session() as session:
            session.attach(target)
            times = measure(session, options.runs)
        for name, runs in times.items():
            median = statistics.median(runs)
            print(f"{debugger:8} {name:14} {median * 1e3:6.2f} ms (at most {max(runs) * 1e3:.1f})")
            if name != "first command" and median >= GOAL_SECONDS:
                missed.append(f"{debugger} missed: {name} in 5 ms")
    return "\n".join(missed) or 0


if __name__ == "__main__":
    sys.exit(main())
