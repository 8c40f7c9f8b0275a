"""A deadlock on a native lock in gevent's pool of threads, after its patches."""

import os

import handshake
from gevent import get_hub, monkey

monkey.patch_all()
LOCK = monkey.get_original("_thread", "allocate_lock")()


def twice():
    with LOCK:
        handshake.announce()
        with LOCK:
            pass


get_hub().threadpool.spawn(twice)
os.read(os.pipe()[0], 1)
