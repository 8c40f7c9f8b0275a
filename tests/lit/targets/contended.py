"""One thread keeps the GIL, one wants it once the test wakes it, and one waits for a lock."""

import ctypes
import os
import sys
import threading
import time

import handshake

sys.setswitchinterval(1e3)  # so that the waiter stays in one wait
reading, writing = os.pipe()
handshake.start_parked("sleeper", handshake.park)
waiter = threading.Thread(target=os.read, args=(reading, 1), name="waiter", daemon=True)
waiter.start()
handshake.announce(waiter=waiter.native_id, wake=writing)
while not handshake.poll_order():
    time.sleep(0.005)
ctypes.PyDLL(None).pause()
