"""For a program whose speed is measured. Its first argument is a number of idle threads to start.

After each round of work, the time is appended to the file `rounds`, as a double.
"""

import os
import struct
import time

import handshake

_log = os.open(os.path.join(handshake.FOLDER, "rounds"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def note_round():
    os.write(_log, struct.pack("d", time.monotonic()))


def prepare(work, **facts):
    for index in range(int(handshake.ARGUMENTS[0])):
        handshake.start_parked(f"idle-{index}", handshake.park)
    for _ in range(30):  # so that the interpreter specialises it
        work()
    handshake.announce(**facts)


def repeat(work):
    prepare(work)
    while True:
        work()
        note_round()
