"""Keeps calling getppid, or keeps signalling itself and checking that each signal came once."""

import itertools
import os
import signal

from handshake import ARGUMENTS, announce, park, poll_order, start_parked

received = []
signal.signal(signal.SIGUSR1, lambda *_: received.append(None))
start_parked("idler", park)
announce()
while poll_order().strip() != "start":
    pass
for sent in itertools.count(1):
    sum(range(sent % 50 * 400))
    if "signal" in ARGUMENTS:
        signal.raise_signal(signal.SIGUSR1)
        if len(received) != sent:
            os._exit(1)
    else:
        os.getppid()
