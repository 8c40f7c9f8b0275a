"""Two phases of work with a sleep between, and then a call that suits a breakpoint."""

import os
import time

from handshake import announce


def work():
    end = time.process_time() + 0.15
    while time.process_time() < end:
        sum(range(2000))


def first():
    work()


def second():
    work()


announce()
while True:
    first()
    time.sleep(0.2)
    second()
    os.getppid()
