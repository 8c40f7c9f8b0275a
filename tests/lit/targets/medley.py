"""A little of all that pyunwind reads: values, exceptions, generators, chunks and tasks."""

import array
import asyncio
import collections
import datetime
import decimal
import fractions
import functools
import pathlib
import re
import socket
import sys
import uuid
import weakref

from handshake import freeze, park, start_parked


class Plain:
    def __init__(self):
        self.number, self.me = 7, self


class Slotted:
    __slots__ = ("x",)

    def __init__(self):
        self.x = 1.5


def values(*rest, **named):
    numbers = [-3, 10**40, 2.5, 1j, True, None]
    texts = ("ascii", "\xe9", "\N{SNOWMAN}", "\U0001f40d", b"bytes", bytearray(b"array"))
    tables = {"key": {1, 2}, 3: frozenset("a"), (4,): {}}
    subclasses = [type("Sub", (type(item),), {})(item) for item in (7, "text", [1], {1: 2})]
    objects = Plain(), Slotted(), collections.namedtuple("Point", "x y")(1, 2), KeyError(1, "a")
    definitions = Plain, values, sys, len, objects[0].__init__

    def closure():
        class Body:
            member = numbers, texts, tables, subclasses, objects, definitions
            park()

    closure()


def library_values():
    moment = datetime.datetime(2020, 1, 2, tzinfo=datetime.timezone(datetime.timedelta(hours=1)))
    dates = moment, moment.date(), moment.timetz()
    numbers = decimal.Decimal("1.5"), fractions.Fraction(1, 3), uuid.UUID(int=7), socket.AF_INET
    tables = (
        collections.OrderedDict(a=1, b=2),
        collections.defaultdict(list),
        collections.deque("ab"),
    )
    buffers = array.array("d", [1.5]), memoryview(b"view")[::2], range(3), slice(1)
    texts = pathlib.Path("/a", "b"), re.compile("a", re.IGNORECASE), OSError(2, "gone", "a")
    rows = (letter for letter in "ab")
    calls = next(rows), functools.partial(int, "7", base=8), weakref.ref(Plain)
    with socket.socket(socket.AF_UNIX) as endpoint, open(__file__) as file:
        park()
    return dates, numbers, tables, buffers, texts, calls, endpoint, file


def handling():
    def items():
        try:
            raise ValueError("in a generator")
        except ValueError:
            yield park()

    try:
        raise OSError(2, "outside")
    except OSError:
        list(items())


def wide_recursion():
    """Its frames fill several chunks."""
    scope = {"park": park}
    names = ", ".join(f"v{number}" for number in range(300))
    exec(f"def wide(n):\n if n < 0: {names} = ()\n wide(n - 1) if n else park()", scope)
    scope["wide"](14)


def through_c(depth):
    list(map(through_c, [depth - 1])) if depth else park()


async def forever():
    await asyncio.Event().wait()


async def rows():
    yield await forever()


async def reader():
    async for _ in rows():
        pass


async def join(awaitable):
    await awaitable


async def main():
    shared = asyncio.create_task(forever(), name="shared")
    waits = asyncio.gather(reader(), join(shared)), asyncio.shield(shared)
    tasks = [asyncio.create_task(join(each)) for each in (*waits, asyncio.wait([shared]))]
    for _ in tasks:
        await asyncio.sleep(0)
    freeze()


start_parked("values", values, 1, 2)
start_parked("library values", library_values)
start_parked("handling \N{SNOWMAN}", handling)
start_parked("wide", wide_recursion)
start_parked("through C", through_c, 12)
asyncio.run(main())
