"""Parks threads whose variables are random, special, huge or damaged, and records their reprs."""

import collections
import ctypes
import gc
import json
import math
import os
import random
import struct
import sys

from handshake import ARGUMENTS, FOLDER, freeze, park, start_parked

rng = random.Random(5)
expected = {}


def character():
    limit = rng.choice([0x80, 0x100, 0x3000, 0x10000, 0x20000, 0x110000])
    return rng.choice([chr(rng.randrange(limit)), rng.choice("'\"\\\n\t\r a")])


def real():
    return rng.choice(
        [
            struct.unpack("d", struct.pack("Q", rng.getrandbits(64)))[0],
            round(rng.uniform(-9, 9), rng.randrange(5)) * 10.0 ** rng.randrange(-7, 19),
            math.ldexp(1, rng.randrange(-1074, 1024)),
            rng.choice([0.0, -0.0, math.inf, -math.inf, math.nan, 1e16, 1e15, 1e-4, 1e-5]),
        ]
    )


def text():
    return "".join(character() for _ in range(rng.randrange(8)))


def binary():
    return bytes(ord(c) % 256 for c in text())


def atom():
    integer = rng.choice([1, -1]) * rng.getrandbits(rng.choice([1, 30, 31, 60, 64, 200]))
    constant = rng.choice([None, True, False, ..., NotImplemented, int, OSError, Plain, text, sys])
    return rng.choice([integer, constant, real(), complex(real(), real()), text(), binary()])


def thinned(container):
    """Leaves a removed entry in the table."""
    if len(container) > 1 and rng.random() < 0.5:
        key = next(iter(container))
        container.pop(key) if isinstance(container, dict) else container.remove(key)
    return container


def value(depth):
    if not depth or rng.random() < 0.3:
        return atom()
    items = [value(depth - 1) for _ in range(rng.randrange(4))]
    keys = [rng.choice([atom(), text(), (atom(),)]) for _ in items]
    tables = [thinned(dict(zip(keys, items))), thinned(set(keys)), frozenset(keys)]
    return rng.choice([items, tuple(items), bytearray(binary()), ValueError(*items), *tables])


class Plain:
    def __init__(self, **attributes):
        for name, item in attributes.items():
            setattr(self, name, item)


class Slotted:
    __slots__ = ("__hidden", "unset", "x")

    def __init__(self):
        self.x, self.__hidden = 1, 2


class Mixed(Slotted):
    pass


def hold(name, **cases):
    """Parks a frame that has these arguments. Each case is an object and its text."""
    scope = {"park": park}
    exec(f"def holder({', '.join(cases)}): park()", scope)
    start_parked(name, scope["holder"], *(case[0] for case in cases.values()))
    expected[name] = {key: case[1] for key, case in cases.items()}


def like_repr(name, objects):
    hold(name, **{f"v{index}": (item, repr(item)) for index, item in enumerate(objects)})


def cycles():
    a_list, a_dict, a_tuple, error = [1], {}, ([],), KeyError(1, [])
    a_list.append(a_list)
    a_dict["self"] = [a_dict, a_list, a_list]
    a_tuple[0].append(a_tuple)
    error.args[1].append(error)
    return [a_list, a_dict, a_tuple, error]


def instances():
    loop, mixed, touched, pruned = Plain(), Mixed(), Plain(a=1), Plain(a=1, b=2)
    loop.me, mixed.y, vars(touched)["c"], empty = loop, 3, 4, Plain()
    del pruned.a
    failure, bare = KeyError("shelf"), type("Refusal", (Exception,), {})()
    failure.code, failure.me, bare.code, bare.why = 503, failure, 3, "full"
    hold(
        "instances",
        plain=(Plain(a=1, b="x"), "<Plain a=1 b='x'>"),
        backwards=(Plain(b=1, a=2), "<Plain b=1 a=2>"),
        touched=(touched, "<Plain a=1 c=4>"),
        pruned=(pruned, "<Plain b=2>"),
        empty=(empty, f"<Plain object at {id(empty):#x}>"),
        loop=(loop, "<Plain me=<Plain ...>>"),
        nested=(Plain(a=Plain(a=Plain(a=1))), "<Plain a=<Plain a=<Plain ...>>>"),
        slotted=(Slotted(), "<Slotted _Slotted__hidden=2 x=1>"),
        mixed=(mixed, "<Mixed _Slotted__hidden=2 x=1 y=3>"),
        failure=(failure, "KeyError('shelf', code=503, me=KeyError('shelf', ...))"),
        bare=(bare, "Refusal(code=3, why='full')"),
        point=(collections.namedtuple("Point", "x y")(1, 2), "Point(x=1, y=2)"),
        **{
            f"sub_{type(item).__name__}": (type("Sub", (type(item),), {})(item), f"Sub({item!r})")
            for item in (7, 1.5, "é", b"x", [1], {1: 2}, {3})
        },
    )


def huge():
    deep = []
    for _ in range(10_000):
        deep = [deep]
    hold(
        "huge",
        string=("é" * 10**6, f"'{'é' * 200}'...<1000000 characters>"),
        binary=(b"x" * 10**6, f"b'{'x' * 200}'...<1000000 bytes>"),
        zeros=([0] * 10**5, f"[{'0, ' * 167}...<100000 items>]"),
        number=(-(1 << 10**6), "<negative int of 1000001 bits>"),
        deep=(deep, f"{'[' * 8}...<1 item>{']' * 8}"),
    )


def damaged():
    """Nothing touches these objects again, and the collector does not know them."""
    header = object.__basicsize__
    typeless, long, wild = float("1.5"), [1], [1, 2, 3]
    for item in long, wild:
        ctypes.pythonapi.PyObject_GC_UnTrack(ctypes.py_object(item))
    hold(
        "damaged",
        outer=([1, typeless, 2], f"[1, <unreadable at {id(typeless):#x}>, 2]"),
        long=(long, f"<unreadable at {id(long):#x}>"),
        wild=(wild, "[1, <unreadable at 0x1000>, 3]"),
        sound=("fine", "'fine'"),
    )
    word = ctypes.c_uint64.from_address
    word(id(typeless) + header - 8).value = 0x1000
    word(id(long) + header).value = 1 << 60
    word(word(id(wild) + header + 8).value + 8).value = 0x1000


def scopes(captured, plain, *rest, **named):
    free, gone = "free", 1
    del gone

    def inner():
        class Body:
            member = free
            [park() for item in [captured]]

    inner()
    late = 1
    return lambda: late


def descend(depth, shared):
    descend(depth - 1, shared) if depth else park()


gc.disable()
candidates = (value(3) for _ in range(int(ARGUMENTS[0]) if ARGUMENTS else 900))
like_repr("random", [item for item in candidates if len(ascii(item)) < 450])
reordered = vars(Plain(b=1, a=2)), vars(Plain(a=1, b=2))
like_repr("special", [*cycles(), *reordered, 10**4299, 2.0**-44, json, os, type(sys)("bare")])
like_repr("ranges", [range(3), range(9, -(10**30), -1), slice(2), slice("a", None, [1])])
instances()
huge()
like_repr("methods", [len, [].append, text.__get__(7)])
start_parked("scopes", scopes, "cell", 2, 3)
start_parked("twin-1", descend, 5, 1)
start_parked("twin-2", descend, 5, 2)
damaged()
with open(os.path.join(FOLDER, "values.json"), "w") as file:
    json.dump(expected, file)
freeze()
