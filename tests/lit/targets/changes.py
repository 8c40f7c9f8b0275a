"""Changes itself in one way after another, and calls getppid() after each.

Its arguments are a library to load, and the interpreter to become, if any.
"""

import _ctypes
import ctypes
import os
import platform
import sys
import threading

from handshake import ARGUMENTS, FOLDER, announce, park, start_parked


def start():
    word = bytearray(b"old")
    name = threading.current_thread().name = "".join(["na", "me"])
    announce(
        version=platform.python_version(),
        pid=os.getpid(),
        word=ctypes.addressof(ctypes.c_char.from_buffer(word)),
        name=id(name) + sys.getsizeof("") - 1,
    )
    os.getppid()


def with_thread():
    start_parked("newcomer", park)
    os.getppid()


def with_library():
    handle = _ctypes.dlopen(ARGUMENTS[0])
    os.getppid()
    return handle


def without_library(handle):
    _ctypes.dlclose(handle)
    os.getppid()


start()
if ARGUMENTS:
    with_thread()
    without_library(with_library())
    os.execv(ARGUMENTS[1], [ARGUMENTS[1], __file__, FOLDER])
