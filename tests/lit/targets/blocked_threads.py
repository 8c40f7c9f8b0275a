"""As many threads as the argument says, blocked on locks, a queue and events of their own."""

import os
import queue
import threading

import handshake

LOCK, RLOCK, JOBS = threading.Lock(), threading.RLock(), queue.Queue()


def update():
    with LOCK:
        pass


def log():
    with RLOCK:
        pass


def work():
    JOBS.get()


def request():
    reply = threading.Event()
    reply.wait()


with LOCK, RLOCK:
    for number in range(int(handshake.ARGUMENTS[0])):
        threading.Thread(target=(update, log, work, request)[number % 4], daemon=True).start()
    handshake.announce()
    os.read(os.pipe()[0], 1)
