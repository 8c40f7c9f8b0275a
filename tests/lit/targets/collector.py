"""Spends nearly all its time in garbage collections. With `finalizer`, it stays in one."""

import gc

from handshake import ARGUMENTS, announce, park, start_parked


class Cycle:
    def __del__(self):
        announce()
        while True:
            pass


def collect():
    gc.collect()


start_parked("idler", park)
kept = [[] for _ in range(100_000)]
if "finalizer" in ARGUMENTS:
    cycle = Cycle()
    cycle.itself = cycle
    del cycle
else:
    announce()
while True:
    collect()
