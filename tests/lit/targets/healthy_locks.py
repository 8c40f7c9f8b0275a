"""Threads that contend hard for locks and never deadlock. They take them in both orders, but each
order under a lock that keeps the other out. So waits of different moments do make cycles."""

import ctypes
import sys
import threading

import handshake

libc = ctypes.CDLL(None)
A, B, R = threading.Lock(), threading.Lock(), threading.RLock()
M, N = ctypes.create_string_buffer(64), ctypes.create_string_buffer(64)
turn = threading.Condition(threading.Lock())
order, users = 0, 0


def in_order(wanted, work):
    global order, users
    with turn:
        turn.wait_for(lambda: not users or order == wanted)
        order, users = wanted, users + 1
    work(wanted)
    with turn:
        users -= 1
        turn.notify_all()


def nest_locks(wanted):
    first, second, third = (A, B, R) if wanted else (R, B, A)
    with first:
        libc.usleep(1)
        with second, third:
            libc.usleep(1)


def nest_mutexes(wanted):
    first, second = (M, N) if wanted else (N, M)
    libc.pthread_mutex_lock(first)
    libc.usleep(1)
    libc.pthread_mutex_lock(second)
    libc.usleep(1)
    libc.pthread_mutex_unlock(second)
    libc.pthread_mutex_unlock(first)


def touch(lock):
    with lock:
        pass


def alternate(work):
    while True:
        in_order(0, work)
        in_order(1, work)


def meddle():
    """It takes one lock at a time, so it is safe in either order."""
    while True:
        for lock in (A, B, R):
            touch(lock)
        child = threading.Thread(target=touch, args=(B,))
        child.start()
        child.join()


sys.setswitchinterval(1e-5)
for function in (nest_locks, nest_locks, nest_locks, nest_mutexes, nest_mutexes):
    threading.Thread(target=alternate, args=(function,), daemon=True).start()
handshake.announce()
meddle()
