"""For 3.11 on: threads whose chains are sound but unusual, and threads whose chains are cut."""

import _thread
import asyncio
import ctypes
import os
import sys

import handshake
import runner
from handshake import announce, park

PARKED = {}


def start(name, function, *arguments):
    """The function is the thread's outermost."""
    before = set(os.listdir("/proc/self/task"))
    ident = _thread.start_new_thread(function, arguments)
    handshake._arrivals.get()
    [tid] = set(os.listdir("/proc/self/task")) - before
    PARKED[name] = int(tid), ident


async def time_out():
    try:
        await asyncio.wait_for(asyncio.Event().wait(), 0.001)
    except asyncio.TimeoutError:
        park()


async def await_through(depth):
    await (await_through(depth - 1) if depth else time_out())


def catch():
    try:
        yield
    finally:
        park()


class Iterator:
    def __iter__(self):
        return self

    def __next__(self):
        return None

    throw = park


def delegate(depth, innermost):
    yield from delegate(depth - 1, innermost) if depth else innermost


def suspended(innermost):
    generator = delegate(3, innermost)
    next(generator)
    return generator


def throw_in_a_loop():
    """The caller of throw() is not at a call."""
    for _ in map(suspended(catch()).throw, [KeyError]):
        pass


def close():
    suspended(catch()).close()


class Finalized:
    __del__ = park


def leave(make):
    _kept = make()


def numbers():
    yield 1


def hooked(install):
    def hook(frame, event, _):
        if event == "return" and frame.f_code is numbers.__code__:
            park()
        return hook

    install(hook)
    for _ in numbers():
        pass


def monitored():
    def once():
        yield

    monitoring = sys.monitoring
    monitoring.use_tool_id(3, "test")
    monitoring.register_callback(3, monitoring.events.PY_YIELD, park)
    monitoring.set_local_events(3, once.__code__, monitoring.events.PY_YIELD)
    next(once())


def calls_park():
    park()


def parks_itself():
    handshake._arrivals.put(None) or handshake._never.acquire()


def run_deep(depth, run, function):
    run_deep(depth - 1, run, function) if depth else run(function)


def cut(_=None):
    """Ends the chain at this frame's entry from C."""
    word = ctypes.sizeof(ctypes.c_void_p)
    pointer = id(sys._getframe()) + object.__basicsize__ + word
    frame = ctypes.c_void_p.from_address(pointer).value
    if sys.version_info >= (3, 12):
        link = ctypes.c_void_p.from_address(frame + word).value + word
    else:
        link = frame + 6 * word
    ctypes.c_void_p.from_address(link).value = None
    park()


def call_from_c(function):
    max([0], key=function)


def catch_and_cut():
    try:
        yield
    finally:
        call_from_c(cut)


def stack(frame):
    while frame:
        yield frame.f_code.co_qualname, frame.f_lineno
        frame = frame.f_back


start("timeout", asyncio.run, await_through(4))
start("throw in a loop", throw_in_a_loop)
start("outermost throw", suspended(catch()).throw, KeyError)
start("throw into an iterator", lambda: suspended(Iterator()).throw(KeyError))
start("close", close)
start("last finalizer", leave, Finalized)
start("last generator", leave, lambda: suspended(catch()))
for kind in ("in_frame_object", "in_allocated_frame"):
    if run := getattr(runner, kind, None):
        start(f"{kind} on top", run_deep, 0, run, parks_itself)
        start(f"{kind} as a caller", run_deep, 400, run, calls_park)
        start(f"{kind} outermost", run, calls_park)
start("profiled yield", hooked, sys.setprofile)
start("traced yield", hooked, sys.settrace)
if hasattr(sys, "monitoring"):
    start("monitored yield", monitored)
start("cut", call_from_c, cut)
start("cut in a throw", lambda: suspended(catch_and_cut()).throw(KeyError))

frames = sys._current_frames()
announce(**{name: [tid, [*stack(frames[ident])]] for name, (tid, ident) in PARKED.items()})
handshake._never.acquire()
