"""On an order, starts a thread that runs no Python and crashes at once."""

import ctypes
import os

from handshake import FOLDER, announce, park

announce()
with open(os.path.join(FOLDER, "orders")) as orders:
    orders.readline()
libc = ctypes.CDLL(None)
libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.strlen, None)
park()
