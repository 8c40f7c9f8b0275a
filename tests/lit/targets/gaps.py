"""Loads pandas and spins. At each order, it reports its longest gap since the last one: in all,
and without the time that it waited for a processor."""

import ctypes
import os
import time

import handshake
import pandas  # noqa: F401

_SCHEDSTAT = os.open("/proc/thread-self/schedstat", os.O_RDONLY)


def now():
    """The time, and how much of it this thread has been ready to run."""
    while True:
        before = os.pread(_SCHEDSTAT, 100, 0).split()[1]
        moment = time.perf_counter()
        if os.pread(_SCHEDSTAT, 100, 0).split()[1] == before:
            return moment, int(before) / 1e9


def spin():
    longest = stopped = 0
    last, is_asked = now(), False
    while not is_asked:
        is_asked = handshake.poll_order()
        this = now()
        longest = max(longest, this[0] - last[0])
        stopped = max(stopped, this[0] - last[0] - (this[1] - last[1]))
        last = this
    return {"longest": longest, "stopped": stopped}


ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)  # PR_SET_PTRACER: let peers in
handshake.announce()
while True:
    handshake.announce(**spin())
