"""A program for the launcher to start. It echoes its input, or names the signals that it gets."""

import os
import signal
import sys
import time


def spin():
    end = time.process_time() + 0.15
    while time.process_time() < end:
        pass


def first():
    spin()


def last():
    spin()


def name_signal(number, _frame):
    os.write(1, f"{signal.Signals(number).name}\n".encode())


first()
if sys.argv[1] == "signals":
    signal.signal(signal.SIGINT, name_signal)
    signal.signal(signal.SIGUSR1, name_signal)
    print(os.getpid(), flush=True)
text = sys.stdin.read()
last()
if sys.argv[1] == "echo":
    print(sys.argv[2:], text.strip())
    sys.exit(7)
