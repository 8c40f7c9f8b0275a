"""Threads that differ in what the modes ask about. The main one computes."""

import sys
import time

from handshake import announce, park, start_parked


def handle():
    try:
        raise ValueError
    except ValueError:
        park()


def handling_generator():
    yield handle()


def plain_generator():
    yield park()


def handle_around_generator():
    try:
        raise ValueError
    except ValueError:
        next(plain_generator())


def suspended_handler():
    try:
        raise ValueError
    except ValueError:
        yield


def recover():
    suspended = suspended_handler()
    next(suspended)
    park()


def compute():
    end = time.monotonic() + 0.02
    while time.monotonic() < end:
        sum(range(2000))


def nap():
    time.sleep(0.02)


start_parked("idler", park)
start_parked("handler", handle)
start_parked("inside", next, handling_generator())
start_parked("around", handle_around_generator)
start_parked("recovered", recover)
announce(has_gil=getattr(sys, "_is_gil_enabled", lambda: True)())
while True:
    compute()
    nap()
