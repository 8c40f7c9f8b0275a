"""Usage: depths.py FOLDER THREADS DEPTH. Every stack has that depth; only the main thread runs."""

from handshake import ARGUMENTS, announce, park, start_parked


def spin():
    announce()
    while True:
        total = 0
        for number in range(1000):
            total += number


def descend(depth, leaf):
    return descend(depth - 1, leaf) if depth > 1 else leaf()


THREADS, DEPTH = map(int, ARGUMENTS)
for index in range(1, THREADS):
    start_parked(f"idle-{index}", descend, DEPTH - 4, park)  # with park and threading's three
descend(DEPTH - 2, spin)
