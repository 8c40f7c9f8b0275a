#!/usr/bin/env python3
"""Times the backtrace of all threads, with Python frames and without. Fails above twice."""

import os
import statistics
import sys
import time

from common import matrix, parse_options, started

from harness.extensions import unwinding_session
from stack import OUTPUT, drain

THREADS, DEPTH = 100, 200
MOST_RATIO = 2


def time_backtrace(target, setting):
    """The first one after attaching, since both debuggers keep what they have unwound."""
    with unwinding_session() as session:
        session.run(f"py-set backtrace {setting}")
        session.attach(target)
        start = time.perf_counter()
        size = drain(session, "thread apply all bt" if session.kind == "gdb" else "bt all")
        seconds = time.perf_counter() - start
        session.detach()
    shown = OUTPUT.count(b"descend", 0, size)
    assert shown == (THREADS * (DEPTH - 4) if setting == "on" else 0), shown
    return seconds, OUTPUT.count(b"\n", 0, size)


def main():
    options = parse_options(__doc__)
    missed = []
    for debugger in options.debuggers:
        if matrix.debugger_kind(debugger) == "lldb":
            debugger = "lldb-22"
        os.environ["PYUNWIND_TEST_DEBUGGER"] = debugger
        with started("sizes.py", "threads", THREADS, DEPTH) as target:
            runs = [[time_backtrace(target, s) for s in ("off", "on")] for _ in range(options.runs)]
        medians = []
        for name, results in zip(("plain", "Python"), zip(*runs)):
            medians.append(statistics.median(seconds for seconds, _ in results))
            print(f"{debugger:8} {name:6} {medians[-1]:7.3f} s {results[0][1]:7,} lines")
        ratio = medians[1] / medians[0]
        print(f"{debugger:8} {ratio:.2f} times the plain one", flush=True)
        if ratio > MOST_RATIO:
            missed.append(f"{debugger} missed: at most {MOST_RATIO} times the plain one")
    return "\n".join(missed) or 0


if __name__ == "__main__":
    sys.exit(main())
