"""Exits on any order, at once, so that the debugger is still resuming its many other threads."""

import os

from handshake import FOLDER, announce, park, start_parked

orders = os.open(os.path.join(FOLDER, "orders"), os.O_RDONLY)
for number in range(200):
    start_parked(f"idler-{number}", park)
announce()
os.read(orders, 1)
os._exit(7)
