"""A few parked greenlets and trio tasks, for the tests that damage or starve their readers.

Its first message has the addresses that a search of the heap must come across.
"""

import greenlet
import trio
import trio.testing
from handshake import announce, park

kept = []


class Named(greenlet.greenlet):
    pass


def nested(depth):
    return nested(depth - 1) if depth else greenlet.getcurrent().parent.switch()


async def parent(depth):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(*((parent, depth - 1) if depth else (trio.sleep_forever,)))


def stay():
    announce(heap=[id(each) for each in (greenlet, *kept)]) or park()


async def main():
    async with trio.open_nursery() as nursery:
        nursery.start_soon(parent, 1)
        await trio.testing.wait_all_tasks_blocked()
        kept.append(greenlet.getcurrent())
        greenlet.greenlet(stay).switch()  # so this task's frames are a parked greenlet's


kept += [greenlet.greenlet(nested), Named(nested), Named(nested)]
kept[1].name = "named"
kept[0].switch(0)
kept[1].switch(2)
trio.run(main)
