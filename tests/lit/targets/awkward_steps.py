"""Calls during which a step is cut short, or needs another thread, for stepped.py."""

import os
import signal
import threading
import time


def constant():
    return "fixed"


def computed(a, b):
    keep = lambda: a  # noqa: E731 (a cell moves the value stack)
    return [keep(), b]


def fail():
    raise KeyError("lost")


def numbers():
    yield 1
    yield "moved"


def main():
    constant()
    computed(1, 2)
    try:  # noqa: SIM105
        fail()
    except KeyError:
        pass
    helper = threading.Thread(target=computed, args=(3, 4))
    helper.start() or helper.join()
    os.getppid()
    signal.signal(signal.SIGUSR1, lambda *_: None) or os.kill(os.getpid(), signal.SIGUSR1)
    while not os.path.exists("go"):
        wait()
    dropped = numbers()
    next(dropped)
    dropped.close()
    moving = numbers()
    next(moving)
    threading.Thread(target=list, args=(moving,)).start() or time.sleep(1000)


def wait():
    open("waiting", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.01)
