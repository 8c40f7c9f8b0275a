"""The main thread spins in a greenlet. Another has been in one, and is back in its own stack."""

from greenlet import getcurrent, greenlet
from handshake import announce, park, start_parked


def spin(_):
    announce()
    while True:
        pass


def task():
    list(map(spin, [0]))


def returned():
    suspended = greenlet(getcurrent().switch)
    suspended.switch()
    list(map(park, [suspended]))


start_parked("returned", returned)
greenlet(task).switch()
