#!/usr/bin/env python3
"""Times py-next on a simple line, and over a call that computes. Fails on a missed goal."""

import os
import statistics
import sys
import time

from common import Session, parse_options, scratch

from harness.steps import stepping, take_registers
from harness.target import TARGETS

SIMPLE_LINES = 20


def timed(session, command):
    start = time.perf_counter()
    session.run(command)
    return time.perf_counter() - start


def measure(registers, runs):
    """Seconds for py-next and py-step on a simple line, and the share added to a call."""
    with scratch(), Session() as session, stepping(session, TARGETS / "timed_steps.py"):
        take_registers(session, 4 - registers)
        session.run("py-step")
        over, into = (
            statistics.median(timed(session, command) for _ in range(SIMPLE_LINES // 2))
            for command in ("py-next", "py-step")
        )
        added = []
        for _ in range(runs):
            while "compute()" not in session.run("py-next"):
                pass
            whole = timed(session, "py-next")
            added.append(whole / float(session.run("py-show seconds")) - 1)
        session.kill()
    return over, into, statistics.median(added)


def main():
    options = parse_options(__doc__)
    is_met = True
    for debugger in options.debuggers:
        os.environ["PYUNWIND_TEST_DEBUGGER"] = debugger
        for registers in (4, 1):
            over, into, added = measure(registers, options.runs)
            print(
                f"{debugger:8} {registers} free: py-next {over * 1000:5.1f} ms, "
                f"py-step {into * 1000:6.1f} ms, over a call {added:+.1%}",
                file=sys.stderr,
            )
            is_met &= over < 0.05 and added < 0.1
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
