"""Two threads switch generators and hand the GIL to each other often, beside a dozen idle ones."""

import sys
import threading

from handshake import announce, park, start_parked


def left_items():
    yield from range(5)


def right_items():
    yield from range(5)


def consume(items):
    while True:
        sum(items())


sys.setswitchinterval(0.0005)
for number in range(12):
    start_parked(f"idler-{number}", park)
for name, items in (("left", left_items), ("right", right_items)):
    threading.Thread(target=consume, args=(items,), name=name, daemon=True).start()
announce()
park()
