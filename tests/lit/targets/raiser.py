"""Raises in many ways, and tells where each exception began, as its traceback has it."""

import struct
import threading
import time

import refuser
from handshake import announce, poll_order

raised = []


class Wanted(ValueError):
    pass


def deep(count):
    try:
        if count:
            deep(count - 1)
        raise Wanted("deep")
    finally:
        count = None


def again():
    try:
        raise Wanted("again")
    except Wanted:
        raise


def note(function):
    try:
        function()
    except Exception as error:
        place = error.__traceback__
        while place.tb_next:
            place = place.tb_next
        is_main = threading.current_thread() is threading.main_thread()
        raised.append((type(error).__name__, str(error), place.tb_lineno, is_main))


def cases():
    note(lambda: deep(3))
    for _ in range(3):
        note(lambda: int("x"))
    note(lambda: {}["other"])
    note(again)
    thread = threading.Thread(target=note, args=(again,))
    thread.start()
    thread.join()
    note(lambda: struct.pack("b", ""))
    note(lambda: refuser.refuse())


announce()
while not poll_order():
    time.sleep(0.01)
cases()
announce(raised=raised)
