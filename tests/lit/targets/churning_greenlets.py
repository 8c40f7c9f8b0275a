"""Replaces its greenlets without end, so that at least the number in its argument are parked."""

import collections
import gc

from greenlet import getcurrent, greenlet
from handshake import ARGUMENTS, announce

parked = collections.deque()
ballast = [[] for _ in range(300_000)]  # the longer the search, the more is made during it


def wait():
    getcurrent().parent.switch()


def add():
    parked.append(greenlet(wait))
    parked[-1].switch()


for _ in range(int(ARGUMENTS[0])):
    add()
if "collects" not in ARGUMENTS:
    gc.collect()
    gc.disable()
announce()
while True:
    add()
    parked.popleft().switch()
    ballast.append(bytes(100))  # takes the freed place, so that the next greenlet has a new one
    if "collects" in ARGUMENTS:
        gc.collect(1)
    if len(ballast) > 1_000_000:
        del ballast[300_000:]
