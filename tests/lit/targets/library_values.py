"""Parks threads that hold the standard library's types, and records the right text for each."""

import array
import collections
import ctypes
import datetime
import decimal
import enum
import fractions
import functools
import gc
import io
import json
import os
import pathlib
import random
import re
import socket
import sys
import types
import uuid
import warnings
import weakref

from handshake import ARGUMENTS, FOLDER, freeze, park, start_parked

COUNT = int(ARGUMENTS[0]) if ARGUMENTS else 150
HEAP_TYPE = 1 << 9
rng = random.Random(7)
expected = {}
warnings.simplefilter("ignore")


def hold(name, cases):
    """Parks a frame with one argument for each case: an object, or a list of it and its text."""
    cases = [case if type(case) is list else [case, repr(case)] for case in cases]
    expected[name] = {f"v{index}": text for index, (_, text) in enumerate(cases)}
    scope = {"park": park}
    exec(f"def holder({', '.join(expected[name])}): park()", scope)
    start_parked(name, scope["holder"], *(item for item, _ in cases))


def plain(item):
    return [item, f"<{type(item).__qualname__} object at {id(item):#x}>"]


def tagged(item):
    item.tag = "x"
    return item


def sub(base, *arguments):
    return tagged(type("Sub", (base,), {})(*arguments))


def below(limit):
    return rng.choice([0, limit - 1, rng.randrange(limit)])


def dates():
    hour = datetime.timedelta(hours=1)
    zones = [
        None,
        datetime.timezone.utc,
        datetime.timezone(-hour),
        datetime.timezone(0 * hour, "Z"),
    ]
    if sys.version_info >= (3, 9):
        import zoneinfo

        data = b"TZif" + bytes(32) + b"\0\0\0\1\0\0\0\4" + bytes(6) + b"UTC\0"
        zones.append(zoneinfo.ZoneInfo.from_file(io.BytesIO(data), key="Etc/Test"))
    for _ in range(COUNT):
        day = datetime.date.fromordinal(1 + below(datetime.date.max.toordinal()))
        time = datetime.time(*map(below, (24, 60, 60, 10**6)), rng.choice(zones), fold=below(2))
        span = datetime.timedelta(rng.choice([1, -1]) * below(10**9), below(86400), below(10**6))
        yield from (day, time, span, datetime.datetime.combine(day, time))


def numbers():
    specials = "NaN -sNaN NaN123 Inf -Inf -0 0E+3 0.000001 0.0000001 0E-7 1E+999999999999999999"
    yield from map(decimal.Decimal, specials.split())
    yield decimal.Decimal(0) + decimal.Decimal("Inf")
    yield decimal.Decimal("7" * 4313)
    yield [decimal.Decimal("7" * 5000), "<Decimal of 5000 digits>"]
    for _ in range(COUNT):
        digits = below(10 ** rng.choice([1, 4, 19, 20, 38, 100]))
        yield decimal.Decimal(f"{rng.choice('+-')}{digits}E{rng.randrange(-30, 5)}")
        yield fractions.Fraction(-digits, 1 + below(1000))
        yield uuid.UUID(int=below(1 << rng.choice([1, 64, 128])))


def paths():
    pieces = ["/", "/", "//", ".", "..", "a", "bc", "'", "\xe9", "\U0001f40d", "\udc80", "\n"]
    for _ in range(2 * COUNT):
        parts = ["".join(rng.choices(pieces, k=rng.randrange(5))) for _ in range(rng.randrange(4))]
        kind = rng.choice([pathlib.Path, pathlib.PurePath])
        # repr caches the text in the path, so ask a twin.
        yield [kind(*parts), repr(kind(*parts))]
        yield (kind(*parts) / "name.txt").with_suffix(".py").parent
    yield [pathlib.Path("a" * 300), f"PosixPath('{'a' * 200}'...<300 characters>)"]
    yield plain(pathlib.Path("a" * 5000))


def ordered(items):
    """Before 3.12, repr gives a list of pairs."""
    return [items, f"OrderedDict({dict(items.items())!r})"]


def containers():
    yield from (collections.deque(), collections.deque("ab", 2), collections.deque(maxlen=0))
    yield from (collections.OrderedDict(), collections.defaultdict())
    yield collections.defaultdict(list, a=[1])
    for _ in range(COUNT // 5):
        queue = collections.deque(below(10) for _ in range(rng.randrange(140)))
        queue.rotate(rng.randrange(-200, 200))
        keys = [rng.choice([n << 32, -n, str(n), (n,)]) for n in range(rng.randrange(2, 20))]
        table = collections.OrderedDict(zip(keys, range(20)))
        for key in rng.choices(keys, k=5):
            table.move_to_end(key, last=below(2))
        del table[rng.choice(keys)]
        yield from (queue, ordered(table))
    for size in (200, 70_000)[: 2 if COUNT > 100 else 0]:  # tables with wider indices
        cache = collections.OrderedDict.fromkeys(range(size), "x" * 200)
        cache.move_to_end(size - 1, last=False)
        first = ", ".join(f"{key}: {cache[key]!r}" for key in (size - 1, 0, 1))
        yield [cache, f"OrderedDict({{{first}, ...<{size} items>}})"]
    yield [collections.deque([0] * 999), f"deque([{'0, ' * 165}...<999 items>])"]
    queue, table = collections.deque(), collections.OrderedDict()
    queue.append(queue)
    table[1] = table
    yield from ([queue, "deque([deque([...])])"], [table, "OrderedDict({1: OrderedDict({...})})"])
    bypassed = collections.OrderedDict(a=1)
    dict.__setitem__(bypassed, "b", 2)
    yield [bypassed, re.compile(r"<(collections\.)?OrderedDict object at 0x\w+>")]


def view(item, text):
    return [item, f"<memory at {id(item):#x} shape={item.shape} {text}>"]


def buffers():
    for code in array.typecodes:
        yield array.array(code)
        if code in "uw":
            yield array.array(code, "a'\xe9\U0001f40d")
        else:
            yield array.array(code, bytes(below(256) for _ in range(64)))
    data = bytes(range(250, 256)) * 4
    yield view(memoryview(data)[2:5], data[2:5])
    yield view(memoryview(data).cast("B", (4, 6)), "...")
    for item in [memoryview(data)[::-5], *(memoryview(data).cast(code) for code in "b?hIqd")]:
        yield view(item, item.tolist())
    with memoryview(data) as released:
        pass
    yield released


class Color(enum.Enum):
    RED = 1
    PAIR = (1, "a")


class Mode(enum.Flag):
    READ = 1
    WRITE = 2


class Word(str, enum.Enum):
    YES = "yes"


def others():
    yield from (Color.RED, Color.PAIR, Mode.READ, Word.YES, socket.AF_INET)
    for flags in Mode(0), Mode(3):
        yield flags if sys.version_info >= (3, 11) else [flags, f"<Mode: {flags.value}>"]
    yield from (re.compile(r"a\d'"), re.compile(b"(?P<n>.)", re.L), re.compile("(?s)", re.A | re.I))
    yield from (functools.partial(int), functools.partial(hold, 1, [2], key="v"))
    yield types.MethodType(hold, Color.RED)
    alive, gone = Holder(), Holder()
    for name, make in ("weakref", weakref.ref), ("weakproxy", weakref.proxy):
        for item in alive, hold:
            weak, kind = make(item), type(item).__name__
            yield [weak, f"<{name} at {id(weak):#x}; to '{kind}' at {id(item):#x}>"]
    dead = weakref.ref(gone)
    del gone
    yield from (dead, plain(alive))
    yield [OSError(2, "gone", "a.txt"), "FileNotFoundError(2, 'gone', filename='a.txt')"]
    yield [OSError(18, "no", "a", None, b"b"), "OSError(18, 'no', filename='a', filename2=b'b')"]
    yield from (OSError(), OSError("text"), BlockingIOError(11, "again", 5))


class Holder:
    pass


def files():
    with socket.socket(socket.AF_UNIX) as closed:
        pass
    for item in socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM), closed:
        state = "closed" if item is closed else f"fd={item.fileno()}"
        kind = f"family={item.family:d} type={item.type:d} proto=0"
        yield [item, f"<socket {state} {kind} _closed={item is closed} _io_refs=0>"]
    for mode, buffering in ("rb", -1), ("wb", -1), ("r+b", -1), ("rb", 0):
        file = open(os.devnull, mode, buffering)  # noqa: SIM115
        yield [file, f"<{type(file).__name__} fd={file.fileno()} name='/dev/null'>"]
    with open(os.devnull, encoding="ascii") as closed:
        pass
    for file in closed, open(os.devnull, encoding="ascii"):  # noqa: SIM115
        state = "closed" if file.closed else f"fd={file.fileno()}"
        yield [file, f"<TextIOWrapper {state} name='/dev/null' encoding='ascii' mode='r'>"]
    detached = io.BufferedReader(io.BytesIO())
    detached.detach()
    yield [detached, "<BufferedReader detached>"]
    stream = io.TextIOWrapper(tagged(type("Sub", (io.BytesIO,), {})()), "ascii")
    yield [stream, "<TextIOWrapper buffer=<Sub tag='x'> encoding='ascii'>"]


def rows():
    yield 1
    yield from (
        2,
        3,
    )


@types.coroutine
def pause():
    yield


async def job():
    await pause()


async def feed():
    await pause()
    yield


def state(item, text=None):
    if not text:
        frame = getattr(item, {"g": "gi", "c": "cr", "a": "ag"}[type(item).__name__[0]] + "_frame")
        text = f"suspended at {frame.f_code.co_filename}:{frame.f_lineno}"
    return [item, f"{repr(item)[:-1]}, {text}>"]


def generators():
    for new in rows(), job(), feed(), (n for n in "a"):
        yield state(new, "not started")
    for steps in 1, 2:
        item = rows()
        for _ in range(steps):
            next(item)
        yield state(item)
    coroutine, stream, done, closed = job(), feed(), rows(), job()
    coroutine.send(None)
    step = stream.asend(None)
    step.send(None)
    list(done)
    closed.close()
    running = (park() for _ in "a")
    start_parked("running", next, running)
    yield from (state(coroutine), state(stream), state(running, "running"))
    yield from (state(done, "finished"), state(closed, "finished"))


def subclasses():
    for item in 7, -(10**30), 1.5, "a", b"abc", [1], {1: 2}, {3}, frozenset([3]):
        inner = "{3}" if type(item) is frozenset else repr(item)
        yield [sub(type(item), item), f"Sub({inner}, tag='x')"]
    yield from ([sub(tuple, [1]), "Sub(1, tag='x')"], [sub(tuple), "Sub(tag='x')"])
    yield from ([sub(set), "Sub(tag='x')"], [sub(bytearray, b"a"), "Sub(b'a', tag='x')"])
    yield [sub(collections.namedtuple("Point", "x y"), 1, 2), "Sub(x=1, y=2, tag='x')"]
    yield [tagged(type("Sub", (list,), {"__slots__": ["tag"]})()), "Sub([], tag='x')"]
    yield [sub(datetime.date, 2020, 1, 2), "Sub(2020, 1, 2, tag='x')"]
    yield [sub(datetime.datetime, 2020, 1, 2), "Sub(2020, 1, 2, 0, 0, tag='x')"]
    yield [type("\xc9", (datetime.date,), {})(2020, 1, 2), "\xc9(2020, 1, 2)"]
    moved = c_subclass(collections.OrderedDict)(a=1, b=2)
    moved.move_to_end("a")
    yield [moved, "Missing({'b': 2, 'a': 1})"]
    yield [sub(decimal.Decimal, "1.5"), "Sub('1.5', tag='x')"]
    yield [sub(fractions.Fraction, 1, 2), "Sub(1, 2, tag='x')"]
    yield [sub(pathlib.PosixPath, "/a"), "Sub('/a', tag='x')"]
    yield [sub(collections.deque, [1]), "Sub([1], tag='x')"]
    yield [sub(collections.OrderedDict), "Sub(tag='x')"]
    yield [sub(collections.defaultdict), "Sub(None, {}, tag='x')"]
    yield [sub(array.array, "b", [1]), "Sub('b', [1], tag='x')"]
    yield [sub(OSError, 2, "gone", "a"), "Sub(2, 'gone', filename='a', tag='x')"]


def c_subclass(base):
    """What an extension makes. pandas.NaT is such a datetime, and its fields are not its value."""

    class Spec(ctypes.Structure):
        _fields_ = (
            ("name", ctypes.c_char_p),
            ("rest", ctypes.c_int * 4),
            ("slots", ctypes.c_char_p),
        )

    make = ctypes.pythonapi.PyType_FromSpecWithBases
    make.restype = ctypes.py_object
    spec = Spec(b"extension.Missing", (base.__basicsize__, 0, 1 << 18), bytes(16))
    return make(ctypes.byref(spec), ctypes.py_object((base,)))


def impostors():
    """Each has the name and the module of a known type, and room for its members."""
    slots = [f"s{n}" for n in range(40)]
    known = datetime.date, decimal.Decimal, collections.deque, array.array, functools.partial, range
    for real in (*known, fractions.Fraction, uuid.UUID, pathlib.PosixPath, re.Pattern):
        body = {"__module__": real.__module__, "__slots__": [*slots, "int"]}
        item = type(real.__name__, (), body)()
        item.int = 1
        yield [item, f"<{real.__name__} int=1>"]
        # Even in the place of the real one, where a core does not need that place for its name.
        if real is collections.deque and real.__flags__ & HEAP_TYPE:
            sys.modules["_collections"].deque = type(item)
    yield plain(c_subclass(datetime.datetime)(1, 1, 1))
    yield plain(object.__new__(fractions.Fraction))


def damaged():
    """Nothing touches these objects again."""
    cases = [
        (datetime.date(2020, 1, 2), 8, 0xFFFFFFFF00),
        (datetime.timedelta(1), 8, 0x7FFFFFFF),
        (decimal.Decimal("1.25"), 24, 7),
        (collections.deque([1, 2]), 0, 5),
        (array.array("i", [1]), 0, 1 << 40),
    ]
    for item, offset, word in cases:
        ctypes.c_uint64.from_address(id(item) + object.__basicsize__ + offset).value = word
        yield [item, re.compile(rf"<(\w+\.)?{type(item).__name__} object at {id(item):#x}>")]


gc.disable()
groups = dates, numbers, paths, containers, buffers, others, files, generators, subclasses
for group in (*groups, impostors, damaged):
    hold(group.__name__, list(group()))
with open(os.path.join(FOLDER, "values.json"), "w") as output:
    json.dump(expected, output, default=lambda pattern: {"pattern": pattern.pattern})
freeze()
