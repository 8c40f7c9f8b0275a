#!/usr/bin/env python3
"""Times the backtrace of all threads, with Python frames and without. Fails above twice.
`bare` is the debugger's own share: as many frames, from a plugin that reads nothing."""

import os
import statistics
import sys
import time
from pathlib import Path

from common import CHECKOUT, matrix, parse_options, started

from harness.extensions import unwinding_session
from stack import OUTPUT, drain

THREADS, DEPTH = 100, 200
MOST_RATIO = 2
SETTINGS = ("plain", "bare", "Python")


def cpu_seconds(pid):
    files = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def time_backtrace(target, setting):
    """The first one after attaching, since both debuggers keep what they have unwound."""
    with unwinding_session() as session:
        session.run(f"py-set backtrace {'on' if setting == 'Python' else 'off'}")
        session.attach(target)
        if setting == "bare":
            load = "source" if session.kind == "gdb" else "command script import"
            session.run(f"{load} {CHECKOUT}/tests/bench/bare_frames_{session.kind}.py")
        start, cpu = time.perf_counter(), cpu_seconds(session.process.pid)
        size = drain(session, "thread apply all bt" if session.kind == "gdb" else "bt all")
        seconds, cpu = time.perf_counter() - start, cpu_seconds(session.process.pid) - cpu
        session.detach()
    shown = OUTPUT.count(b"descend", 0, size)
    assert shown == {"plain": 0, "Python": THREADS * (DEPTH - 4)}.get(setting, shown), shown
    assert setting != "bare" or shown >= THREADS * DEPTH, shown
    return seconds, cpu, OUTPUT.count(b"\n", 0, size)


def main():
    options = parse_options(__doc__)
    missed = []
    for debugger in options.debuggers:
        if matrix.debugger_kind(debugger) == "lldb":
            debugger = "lldb-22"
        os.environ["PYUNWIND_TEST_DEBUGGER"] = debugger
        with started("sizes.py", "threads", THREADS, DEPTH) as target:
            runs = [[time_backtrace(target, s) for s in SETTINGS] for _ in range(options.runs)]
        medians = []
        for name, results in zip(SETTINGS, zip(*runs)):
            seconds, cpu, lines = map(statistics.median, zip(*results))
            medians.append(seconds)
            print(
                f"{debugger:8} {name:6} {seconds:7.3f} s, {cpu:.3f} s of CPU, {lines:7,.0f} lines"
            )
        plain, bare, ours = medians
        ratio = ours / plain
        print(f"{debugger:8} {ratio:.2f} times the plain one; bare is {bare / ours:.0%} of that")
        if ratio > MOST_RATIO:
            missed.append(f"{debugger} missed: at most {MOST_RATIO} times the plain one")
    return "\n".join(missed) or 0


if __name__ == "__main__":
    sys.exit(main())
