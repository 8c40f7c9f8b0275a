"""Usage: native_calls.py FOLDER LIBRARY. Waits under native_calls.c, and crashes on an order."""

import ctypes
import time

import handshake

library = ctypes.CDLL(handshake.ARGUMENTS[0])


@ctypes.CFUNCTYPE(None)
def called_back():
    handshake.announce()
    while not (order := handshake.poll_order()):
        time.sleep(0.01)
    library.crash(order.encode())


library.enter(called_back)
