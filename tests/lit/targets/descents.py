"""Two threads recurse to changing depths. All frames of one descent share a new label."""

import itertools
import threading

from handshake import announce


def descend(depth, label):
    if depth:
        descend(depth - 1, label)


def work():
    for number in itertools.count():
        descend(20 + number % 37, f"descent {number}")


threading.Thread(target=work, name="second", daemon=True).start()
announce()
work()
