"""Usage: sizes.py FOLDER (threads COUNT DEPTH | large | past-limits)"""

import ctypes
import sys
import threading

from handshake import ARGUMENTS, announce, park, start_parked


def descend(depth):
    return descend(depth - 1) if depth else park()


def renamed(name):
    def function():
        park()

    names = [field for field in ("co_name", "co_qualname") if hasattr(function.__code__, field)]
    function.__code__ = function.__code__.replace(**dict.fromkeys(names, name))
    return function


def large_function():
    """It has 5,000 locals, and parks on line 50,002."""
    body = "".join(f"    v{line % 5000} = park\n" for line in range(50_000))
    scope = {"park": park}
    exec(compile(f"def large():\n{body}    park()", "<large>", "exec"), scope)
    return scope["large"]


def start_threads(count, depth):
    # Before 3.11, each Python call takes C stack too.
    threading.stack_size((256 << 10) + (0 if sys.version_info >= (3, 11) else 1024 * depth))
    for number in range(count):
        start_parked(f"deep-{number}", descend, depth - 5)  # with park and threading's three


sys.setrecursionlimit(10**7)
ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)  # PR_SET_PTRACER: let peers in
if ARGUMENTS[0] == "threads":
    start_threads(int(ARGUMENTS[1]), int(ARGUMENTS[2]))
elif ARGUMENTS[0] == "large":
    start_parked("large", large_function())
    start_parked("n" * 10**6, renamed("f" * 10**6))
    start_threads(1, 100_000)
else:
    start_parked("long", renamed("f" * (2**24 + 1)))
    start_threads(1, 1_000_001)
announce()
park()
