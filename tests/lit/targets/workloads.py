"""Programs that are hard to sample, and whose possible stacks are known. The argument names one."""

import handshake
import rounds


def left_leaf(n):
    return n + 1


def right_leaf(n):
    return n - 1


def left(n):
    return left_leaf(n) + left_leaf(n + 1)


def right(n):
    return right_leaf(n) * 2


def tiny_calls():
    for n in range(100):
        left(n)
        right(n)


def add_up(total):
    for n in range(12):
        total += n
    return total


def count_down(total):
    for n in range(6):
        total -= n
    return total


def first_caller():
    return add_up(0)


def second_caller():
    return count_down(0)


def alternating():
    for _ in range(100):
        first_caller()
        second_caller()


def evens():
    for n in range(4):
        yield left_leaf(n)


def odds():
    for n in range(4):
        yield right_leaf(n)


def consume(items):
    total = 0
    for item in items:
        total += item
    return total


def generators():
    for _ in range(20):
        consume(evens())
        consume(odds())
        sum(evens())


class Pause:
    def __await__(self):
        yield


async def fetch():
    await Pause()
    return left_leaf(1)


async def store():
    await Pause()
    return right_leaf(1)


async def reader():
    for _ in range(20):
        await fetch()


async def writer():
    for _ in range(20):
        await store()


def coroutines():
    first, second = reader(), writer()
    for _ in range(20):
        first.send(None)
        second.send(None)
    first.close()
    second.close()


def descend_left(depth):
    return descend_left(depth - 1) if depth else left_leaf(0)


def descend_right(depth):
    return descend_right(depth - 1) if depth else right_leaf(0)


def recursion():
    descend_left(250)
    descend_right(250)


# The same sizes, so that each variant's objects take the addresses of the last one's.
SOURCES = [
    "\n" * 10 * index + f"def made_{name}():\n for n in range(200):\n  {leaf}(n)\n"
    for index, (name, leaf) in enumerate([("a", "left_leaf"), ("b", "right_leaf")])
]


def build(source):
    made = {}
    exec(source, globals(), made)
    return made.popitem()[1]


def recompiling():
    build(SOURCES[0])()
    build(SOURCES[1])()


def steady():
    total = 0
    for n in range(150):
        total += n
    return total


def phases():
    for _ in range(10):
        steady()
        for _ in range(3):
            consume(evens())
            consume(odds())


rounds.repeat(globals()[handshake.ARGUMENTS[0]], warm_up=50)
