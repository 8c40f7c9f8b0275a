"""The least that a frame filter can do to add 200 frames to each thread, for backtrace.py."""

import itertools

import gdb
from gdb.FrameDecorator import FrameDecorator

FILE = __file__  # which GDB deletes once it has run this


def constant(value):
    return itertools.repeat(value).__next__


class Filter:
    name, priority, enabled = "bare", 1, True

    def filter(self, decorators):
        first = next(decorators)
        added = FrameDecorator(first)
        added.address = added.elided = added.frame_args = added.frame_locals = constant(None)
        added.inferior_frame = constant(first.inferior_frame())
        added.function, added.filename, added.line = map(constant, ("descend", FILE, 7))
        return itertools.chain([added] * 200, [first], decorators)


gdb.frame_filters["bare"] = Filter()
