"""Goes round and round through calls, returns, yields, exceptions, finalizers and chunk pushes.

With the argument `trace`, it makes one traced round and reports each call path that Python saw.
"""

import dis
import gc
import sys

import handshake


def leaf(value):
    return value


def keywords(*values, scale=1, **rest):
    return leaf(values[0]) * scale


def closure(value):
    def inner():
        return value

    return inner()


def numbers():
    yield leaf(1)
    yield 2


def delegate():
    yield from numbers()


class Pause:
    def __await__(self):
        yield


async def child():
    await Pause()
    return leaf(3)


async def parent():
    return await child()


def fail():
    raise KeyError


def pass_on(_=None):
    fail()


class Box:
    def __init__(self):
        self.value = leaf(4)

    @property
    def doubled(self):
        return self.value * 2

    def __getitem__(self, index):
        return leaf(index)

    def __del__(self):
        leaf(5)


def use_box():
    box = Box()
    return box.doubled + box[0]


def wide(depth):
    return wide(depth - 1) if depth else leaf(6)


# Four such frames overflow a chunk.
wide.__code__ = wide.__code__.replace(co_stacksize=600)


def tour():
    leaf(0)
    keywords(1, scale=2)
    closure(2)
    for _ in delegate():
        leaf(7)
    sum(numbers())
    coroutine = parent()
    coroutine.send(None)
    try:
        coroutine.send(None)
    except StopIteration:
        leaf(8)
    try:
        pass_on()
    except KeyError:
        leaf(9)
    try:
        max([0], key=pass_on)
    except KeyError:
        leaf(10)
    use_box()
    wide(4)
    max([0], key=leaf)


def trace_a_round():
    paths, lines = set(), {}

    def name(code):
        return getattr(code, "co_qualname", code.co_name)

    def record(frame, *_):
        code = frame.f_code
        lines[name(code)] = [None, code.co_firstlineno, *(n for _, n in dis.findlinestarts(code))]
        path = [name(code)]
        while frame.f_code is not tour.__code__:
            frame = frame.f_back
            path.append(f"{name(frame.f_code)}:{frame.f_lineno}")
        paths.add(";".join(reversed(path)))

    sys.setprofile(lambda frame, event, _: event == "call" and record(frame))
    tour()
    sys.setprofile(None)
    handshake.announce(paths=sorted(paths), lines=lines)


def main():
    gc.disable()
    if handshake.ARGUMENTS == ["trace"]:
        trace_a_round()
        handshake.park()
    for _ in range(3000):  # so that the interpreter specialises it
        tour()
    handshake.announce()
    while True:
        tour()


main()
