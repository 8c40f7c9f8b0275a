"""Runs a program's main() until it is specialised, and once more when it is told to.

With `trace`, it tells what sys.settrace saw of that last run: each event as its kind, a number for
the frame, its caller's number, the file and the line.
"""

import dis
import gc
import itertools
import os
import runpy
import sys

from handshake import ARGUMENTS, FOLDER, announce

events = []
numbers = itertools.count(1)


class Tracer:
    """One for each frame, since to keep the frames themselves would put off finalizers."""

    def __init__(self):
        self.number = next(numbers)

    def __call__(self, frame, kind, _value):
        if kind == "return" and frame.f_lasti >= 0:
            name = dis.opname[frame.f_code.co_code[frame.f_lasti]]
            kind = "return" if name.startswith("RETURN") else "yield or raise"
        caller = frame.f_back and frame.f_back.f_trace
        place = frame.f_code.co_filename, frame.f_lineno
        events.append((kind, self.number, caller and caller.number, *place))
        return self


def trace_call(frame, kind, value):
    return (frame.f_trace or Tracer())(frame, kind, value)


def trace_caller():
    sys._getframe(1).f_trace = Tracer()
    sys.settrace(trace_call)


def run(main, orders, is_traced):
    announce()
    trace_caller() if is_traced else os.read(orders, 1)
    result = main()
    sys.settrace(None)
    return result


def start(path, warm_ups, mode="step"):
    main = runpy.run_path(path)["main"]
    gc.disable()  # which would run finalizers at other lines under a tracer
    for _ in range(int(warm_ups)):
        main()
    orders = os.open(os.path.join(FOLDER, "orders"), os.O_RDONLY)
    result = run(main, orders, mode == "trace")
    announce(result=repr(result), events=events)


start(*ARGUMENTS)
