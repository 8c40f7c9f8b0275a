"""Calls the library of callback_deadlock.c, whose path is the argument, and keeps the GIL."""

import ctypes
import sys

import handshake

library = ctypes.PyDLL(handshake.ARGUMENTS[0])
sys.setswitchinterval(1e3)  # so that the waiter sleeps for good
handshake.announce()
library.look_up()
