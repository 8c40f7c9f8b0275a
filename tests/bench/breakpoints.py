#!/usr/bin/env python3
"""Times a program under py-break: never hit, with a false condition, and waiting for its code."""

import os
import statistics
import sys
from pathlib import Path

from common import Session, matrix, parse_options, scratch, use_python

from harness.breakpoints import prepare

PROGRAM = """\
import sys, time
def unused():
    return 1
def checked(number):
    return number
def compute():
    sum(number % 7 for number in range(5_000_000))
def check():
    for number in range(500):
        checked(number)
def load():
    import pandas
start = time.perf_counter()
globals()[sys.argv[1]]()
with open("seconds", "w") as file:
    file.write(str(time.perf_counter() - start))
"""
CHECKS = 500
WITH_PANDAS = "numpy-2"


def time_run(session, work, place):
    prepare(session, "program.py", work)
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


def measure(debugger, options):
    def say(text):
        print(f"{debugger:10} {text}", file=sys.stderr)

    use_python(options.python)
    with Session() as session:
        plain, slowed = compare(session, "compute", "program.py:unused", options.runs)
        say(f"a function that is not called: {slowed / plain - 1:+.1%}")
        is_met = slowed / plain < 1.02
        plain, slowed = compare(session, "check", "checked --if number < 0", 1)
        say(f"a false condition: {(slowed - plain) / CHECKS * 1000:.2f} ms a hit")
        is_met &= session.kind != "gdb" or (slowed - plain) / CHECKS < 0.001
        if matrix.find_python(WITH_PANDAS):
            use_python(WITH_PANDAS)
            plain, slowed = compare(session, "load", "absent.py:1", 1)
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
