"""Naps three calls deep, and calls getppid() after each nap."""

import os
import time

from handshake import announce


def inner():
    announce()
    while True:
        time.sleep(0.05)
        os.getppid()


def middle():
    inner()


def outer():
    middle()


outer()
