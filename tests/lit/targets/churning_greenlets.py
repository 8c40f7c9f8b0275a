"""Replaces its greenlets without end, so that at least the number in its argument are parked."""

import collections
import gc
import time

from greenlet import getcurrent, greenlet
from handshake import ARGUMENTS, announce

parked, ended = collections.deque(), []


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
    ended.append(parked.popleft())  # kept, so that each new one has a new address
    ended[-1].switch()
    if "collects" in ARGUMENTS:
        gc.collect(1)
    time.sleep(0.0002)  # or the young objects are soon too many to go through
