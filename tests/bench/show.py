#!/usr/bin/env python3
"""Times py-show on a dict of a million keys, and a condition. Fails on a missed goal."""

import sys
import time

from common import attached, parse_options

PLACE = "--thread holding --frame hold"
LOOKUPS = {"by_name['key-999999']": "999999", "by_pair['key-999999', 1]": "1"}
CONDITION = "order.id > 100 or order.state == 'closed'"
# As at each hit of a breakpoint: nothing that was read of the target is kept, but static types.
TIME_CONDITION = f"""
import statistics, time
from pyunwind.binding.inspector import Inspector
from pyunwind.expressions.evaluator import Expression
from pyunwind.expressions.scope import Scope
from pyunwind.session.frame_selection import find_frame
from pyunwind.session.inferior import open_session
from pyunwind_gdb_plugin.adapter import GdbDebugger
debugger, condition, runs = GdbDebugger(False), Expression({CONDITION!r}), []
with debugger.target() as target, open_session(target, debugger) as session:
    frame = find_frame(session, target, debugger, "holding", "hold").address
    for _ in range(200):
        inspector = Inspector(session.runtime)
        start = time.perf_counter()
        assert not condition.holds(Scope(inspector, frame))
        runs.append(time.perf_counter() - start)
        inspector.close()
_answer(statistics.median(runs))
"""


def time_lookups(session, name):
    slowest = 0
    session.run(f"py-show {PLACE} order")
    for expression, expected in LOOKUPS.items():
        start = time.perf_counter()
        output = session.run(f"py-show {PLACE} {expression}")
        seconds = time.perf_counter() - start
        assert output == f"{expected}\n", output
        print(f"{name:10} {expression:26} {seconds * 1000:7.1f} ms", file=sys.stderr)
        slowest = max(slowest, seconds)
    return slowest


def main():
    options = parse_options(__doc__)
    is_met = True
    for debugger in options.debuggers:
        with attached(debugger, "big_dicts.py") as (session, _):
            is_met &= time_lookups(session, debugger) < 1
            if session.kind == "gdb":
                seconds = session.probe(TIME_CONDITION)
                print(f"{debugger:10} {CONDITION} {seconds * 1000:.2f} ms", file=sys.stderr)
                is_met &= seconds < 0.001
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
