"""Three stretches of work, with a call that suits a breakpoint between each two."""

import os
import time

from handshake import announce, poll_order


def work():
    end = time.process_time() + 0.2
    while time.process_time() < end:
        sum(range(2000))


def before():
    while not poll_order():
        pass
    os.getppid()


def between():
    work()
    os.getpgrp()


def after():
    work()


announce()
while True:
    before()
    between()
    after()
