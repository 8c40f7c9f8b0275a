"""For 3.8 to 3.10: threads whose chains are damaged, and threads whose chains only look so."""

import _thread
import ctypes
import sys

import handshake
from handshake import freeze, park, start_parked


def link_to(caller):
    back = id(sys._getframe()) + object.__basicsize__ + ctypes.sizeof(ctypes.c_ssize_t)
    ctypes.c_void_p.from_address(back).value = caller and id(caller)
    park()


def idle():
    yield


def traced(event, hook=park):
    sys.settrace(lambda _frame, seen, _value: hook() if seen == event else sys.gettrace())
    next(idle())


def park_as_pdb_debug_does():
    sys.settrace(lambda *_: None)
    sys.call_tracing(park, ())


class Finalized:
    __del__ = park


def unwinding():
    return [Finalized(), 1 / 0]


def outermost_generator():
    yield park()


def finished_frame():
    return sys._getframe()


suspended = idle()
next(suspended)
start_parked("cut", link_to, None)
start_parked("suspended", link_to, suspended.gi_frame)
start_parked("returned", link_to, finished_frame())
start_parked("traced call", traced, "call")
start_parked("traced yield", traced, "return")
start_parked("nested tracer", traced, "call", park_as_pdb_debug_does)
start_parked("unwinding", unwinding)
_thread.start_new_thread(next, (outermost_generator(),))
handshake._arrivals.get()
freeze()
