"""On each order the oldest thread calls pthread_exit, beginning with the main one."""

import ctypes
import os
import threading

from handshake import announce, poll_order


def leave_on_order():
    while not poll_order():
        sum(range(1000))
    turn.release()
    ctypes.CDLL(None).pthread_exit(None)


def second():
    turn.acquire()
    leave_on_order()


def worker():
    while True:
        sum(range(1000))


turn = threading.Semaphore(0)
threading.Thread(target=second, name="second").start()
threading.Thread(target=worker, name="worker").start()
announce(pid=os.getpid())
leave_on_order()
