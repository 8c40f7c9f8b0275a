"""A collection that has let go of the GIL in the way that the argument names, and announces it.

Unless the way is `alone` or `shutdown`, the thread "collector" runs it, and the main thread spins.
"""

import gc
import os
import threading
import time
import weakref

import handshake

[WAY] = handshake.ARGUMENTS


def stay(*_, write=os.write, sleep=time.sleep, messages=handshake._messages):
    # At shutdown, the modules' globals may be gone.
    write(messages, b"{}\n")
    sleep(1000)


class Plain:
    pass


class Finalized:
    def __del__(self, stay=stay):
        stay()


class Dropped:
    def __del__(self):
        handshake.park()


def make_cycle(kind):
    cycle = kind()
    cycle.itself = cycle
    return weakref.ref(cycle, stay if kind is Plain else None)


def collect(kind):
    reference = make_cycle(kind)
    gc.collect()
    return reference


gc.disable()
if WAY == "alone":
    collect(Plain)
elif WAY == "shutdown":
    kept = Finalized()
    kept.itself = kept
else:
    # This finalizer runs because the last reference went, and is no part of a collection.
    handshake.start_parked("dropper", lambda: Dropped() and None)
    kind = {"finalizer": Finalized, "callback": Plain}[WAY]
    threading.Thread(target=collect, args=[kind], name="collector").start()
    while True:
        pass
