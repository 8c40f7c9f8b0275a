"""100,000 frames, each with a long value of its own."""

import sys

from handshake import freeze


def descend(depth):
    text = f"{depth:0200}"
    descend(depth - 1) if depth else freeze()
    return text


sys.setrecursionlimit(200_000)
descend(100_000)
