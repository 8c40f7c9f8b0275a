"""Threads that handle exceptions. The main one pauses in a collection, or raises on an order."""

import ctypes
import gc
import os

import handshake


class ShelfError(Exception):
    pass


def handle(exception, then=handshake.park):
    try:
        raise exception
    except Exception:
        then()


def handle_in_generator():
    def items():
        try:
            raise ValueError("in a generator \N{SNOWMAN}\x1b[2J")
        except ValueError:
            yield handshake.park()

    list(items())


def run_generator():
    any(handshake.park() for _ in "x")


def done_handling():
    handle(KeyError("gone"), lambda: None)
    handshake.park()


class Cycle:
    def __del__(self):
        libc = ctypes.PyDLL(None)  # whose calls keep the GIL
        libc.pause(libc.write(handshake._messages, b"{}\n", 3))


handshake.start_parked("lone", handle, KeyError("shelf"))
handshake.start_parked("several", handle, ShelfError(2, "b"))
handshake.start_parked("bare", handle, ShelfError())
handshake.start_parked("nested", handle, KeyError("outer"), lambda: handle(OSError("inner")))
handshake.start_parked("generator", handle_in_generator)
handshake.start_parked("around", handle, KeyError("around"), run_generator)
handshake.start_parked("done", done_handling)
if handshake.ARGUMENTS == ["raise"]:
    handshake.announce()
    while not handshake.poll_order():
        os.sched_yield()
    int("seven")
cycle = Cycle()
cycle.itself = cycle
del cycle
gc.collect()
