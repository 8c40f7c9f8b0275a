"""Threads without names, in a process whose stored ids may not be the debugger's. Each thread's
function is named in the facts, beside its id as the kernel shows it to the process."""

import _thread
import os
import sys
import time

from handshake import ARGUMENTS, announce, poll_order

ids = {}


def stay(function):
    ids[function] = _thread.get_native_id()
    time.sleep(1e6)


def early():
    stay("early")


def await_order():
    while not poll_order():
        time.sleep(0.001)


def passing():
    announce()
    await_order()
    ids["passing"] = None


def main():
    _thread.start_new_thread(early, ())
    while "early" not in ids:
        time.sleep(0.001)
    announce(main=_thread.get_native_id(), **ids)
    await_order()
    _thread.start_new_thread(passing, ())
    while "passing" not in ids:
        time.sleep(0.001)
    await_order()
    os.getppid()
    os._exit(0)


sys.modules.pop("threading")  # which would name the main thread
if "fork" in ARGUMENTS and os.fork():
    os.wait()
else:
    main()
