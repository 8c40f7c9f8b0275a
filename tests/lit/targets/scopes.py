"""Parks in frames with each kind of variable, and records them in scopes.json."""

import json
import sys

from handshake import freeze, park, start_parked


def outer(argument, größe=2.5):
    shared, gone = [1, "two"], None

    def inner(own):
        frames = sys._getframe(), sys._getframe(1)
        found = [{n: (id(v), repr(v)) for n, v in f.f_locals.items() if n in NAMES} for f in frames]
        with open("scopes.json", "w") as file:
            json.dump(found, file)
        park(argument, shared)

    del gone
    inner({"key": b"value"})


NAMES = ("argument", "größe", "shared", "gone", "own")
start_parked("scopes", outer, "text")
start_parked("bystander", park)
freeze()
