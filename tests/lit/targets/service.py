"""A few parked threads with short stacks, for tests that read the text."""

from handshake import freeze, park, start_parked


class Pool:
    def take(self):
        park("for a connection")


def handle():
    Pool().take()


def walk(depth):
    if depth == 0:
        park("at the leaf")
    walk(depth - 1)


start_parked("request handler", handle)
start_parked("walker-0", walk, 100)
start_parked("walker-1", walk, 100)
start_parked("2", walk, 0)
start_parked("all", walk, 1)
freeze()
