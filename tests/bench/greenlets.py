#!/usr/bin/env python3
"""Times py-stack --tasks on 10,000 greenlets among five million objects. Fails past 3 s."""

import statistics
import sys
import time

from common import SHELL, debugging, parse_options, started

GREENLETS, OBJECTS, MOST_SECONDS = 10_000, 5_000_000, 3


def time_dumps(session, name, runs):
    command = "py-stack --tasks" if session.kind == SHELL else "py-stack all --tasks"
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        output = session.run(command)
        seconds.append(time.perf_counter() - start)
        assert f"\n{GREENLETS} parked greenlets\n" in output, output
    median, slowest = statistics.median(seconds), max(seconds)
    print(f"{name:16} median {median:5.2f} s, slowest {slowest:5.2f} s", file=sys.stderr)
    return median


def main():
    options = parse_options(__doc__, python="greenlet-3.12")
    medians = []
    with started("many_greenlets.py", GREENLETS, OBJECTS) as target:
        for debugger in [SHELL, *options.debuggers]:
            with debugging(debugger, target) as session:
                medians.append(time_dumps(session, debugger, options.runs))
                if session.kind == "gdb":
                    core = session.write_core("core")
                    session.detach()
                    session.open_core(core, target.executable)
                    medians.append(time_dumps(session, f"{debugger}, a core", options.runs))
                else:
                    session.detach()
    return 0 if max(medians) < MOST_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
