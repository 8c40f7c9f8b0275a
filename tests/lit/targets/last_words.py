"""Calls getppid() from a finalizer, while the interpreter shuts down."""

import os
import time


class Last:
    def __del__(self, getppid=os.getppid):
        getppid()


def spin():
    end = time.process_time() + 0.2
    while time.process_time() < end:
        pass


last = Last()
spin()
