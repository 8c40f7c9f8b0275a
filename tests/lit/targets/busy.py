"""Computes for ever, beside a parked thread. It obeys an order after computing for a while more,
so that a sampler which resumed it has something to show."""

import os
import signal
import time

from handshake import ARGUMENTS, announce, park, poll_order, start_parked

ACTIONS = {
    "answer": lambda: announce(alive=True),
    "getppid": os.getppid,  # which nothing else calls, so it suits a breakpoint
    "signal": lambda: signal.raise_signal(signal.SIGUSR1),
    "exit": lambda: os._exit(0),
}


def hot():
    total = 0
    for number in range(200_000):
        total += number


def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        hot()


def main():
    if "block-sigint" in ARGUMENTS:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    signal.signal(signal.SIGUSR1, lambda *_: announce(signalled=True))
    if "alone" not in ARGUMENTS:
        start_parked("idler", park)
    for number in range(6 if "crowd" in ARGUMENTS else 0):
        start_parked(f"idler-{number}", park)
    announce()
    os.getppid()
    while True:
        work(0.01)
        for order in poll_order().split():
            work(0.15)
            ACTIONS[order]()


main()
