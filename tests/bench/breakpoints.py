#!/usr/bin/env python3
"""Times a program under py-break: never hit, with a false condition, and waiting for its code."""

import os
import statistics
import sys
from pathlib import Path

from common import Session, matrix, parse_options, scratch, use_python

from harness.breakpoints import prepare

PROGRAM = """\
import os, sys, time
def unused():
    return 1
def checked(number):
    return number
def compute():
    while True:
        os.getppid()
        start = time.thread_time()
        sum([number % 7 for number in range(200_000)])
        with open("rounds", "a") as file:
            print(time.thread_time() - start, file=file)
def check():
    for number in range(500):
        checked(number)
def load():
    sys.path.append(sys.argv[2])
    import pandas
start = time.perf_counter()
globals()[sys.argv[1]]()
with open("seconds", "w") as file:
    file.write(str(time.perf_counter() - start))
"""
CHECKS = 500
PAIRS = 100
WITH_PANDAS, STRIPPED = "numpy-2", "3.13"


def time_run(session, work, place):
    prepare(session, "program.py", *work.split(maxsplit=1))
    if place:
        session.run(f"py-break {place}")
    session.run(session.dialect.start)
    session.run("py-break --delete all")
    seconds = float(Path("seconds").read_text())
    Path("seconds").unlink()
    return seconds


def compare(session, work, place, runs):
    """The median seconds without the breakpoint and with it."""
    pairs = [(time_run(session, work, None), time_run(session, work, place)) for _ in range(runs)]
    return [statistics.median(each) for each in zip(*pairs)]


def cost_when_not_called(session):
    """Short rounds of one process take turns, since whole runs differ by more than the goal."""
    prepare(session, "program.py", "compute")
    session.break_at("getppid")
    session.run(session.dialect.start)
    for _ in range(PAIRS):
        for command in ("py-break program.py:unused", "py-break --delete all"):
            session.run(command)
            session.resume()
    session.delete_breakpoints()
    session.kill()
    rounds = list(map(float, Path("rounds").read_text().split()))
    assert len(rounds) == 2 * PAIRS
    return statistics.median(a / b for a, b in zip(rounds[::2], rounds[1::2])) - 1


def measure(debugger, options):
    def say(text):
        print(f"{debugger:10} {text}", file=sys.stderr)

    use_python(options.python)
    with Session() as session:
        cost = cost_when_not_called(session)
        say(f"a function that is not called: {cost:+.1%} of CPU time")
        is_met = cost < 0.02
        plain, slowed = compare(session, "check", "checked --if number < 0", 1)
        say(f"a false condition: {(slowed - plain) / CHECKS * 1000:.2f} ms a hit")
        is_met &= session.kind != "gdb" or (slowed - plain) / CHECKS < 0.001
        if python := matrix.find_python(WITH_PANDAS):
            # Its own interpreter has debug information, with which LLDB 19 would take many minutes.
            use_python(STRIPPED)
            packages = Path(python).parents[1] / f"lib/python{STRIPPED}/site-packages"
            plain, slowed = compare(session, f"load {packages}", "absent.py:1", 1)
            say(f"import pandas: {plain:.2f} s, and {slowed:.2f} s while a breakpoint waits")
    return is_met


def main():
    options = parse_options(__doc__)
    is_met = True
    for debugger in options.debuggers:
        os.environ["PYUNWIND_TEST_DEBUGGER"] = debugger
        with scratch():
            Path("program.py").write_text(PROGRAM)
            is_met &= measure(debugger, options)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
