"""Parks as many greenlets as its first argument says, among as many objects as its second."""

from greenlet import getcurrent, greenlet
from handshake import ARGUMENTS, announce, park


class Record:
    def __init__(self, number):
        self.number = number


def handle(number):
    wait(number)


def wait(number):
    getcurrent().parent.switch(number)


count, objects = map(int, ARGUMENTS)
records, parked = [], []
for number in range(count):
    records += map(Record, range(objects // count))
    parked.append(greenlet(handle))
    parked[-1].switch(number)
announce() or park()
