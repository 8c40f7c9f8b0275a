"""Parks a thread beside dicts of a million keys, whose objects lie in no order."""

import random

from handshake import freeze, park, start_parked

COUNT = 1_000_000


def hold(by_name, by_pair, order):
    park()


class Order:
    def __init__(self):
        self.id, self.state = 7, "open"


names = [f"key-{number}" for number in range(COUNT)]
last = names[-1]
random.Random(1).shuffle(names)
by_name = {name: int(name[4:]) for name in [*(each for each in names if each != last), last]}
start_parked("holding", hold, by_name, {(name, 1): 1 for name in by_name}, Order())
freeze()
