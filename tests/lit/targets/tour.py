"""Goes round and round through calls, returns, yields, exceptions, finalizers and chunk pushes."""

import gc

import rounds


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


gc.disable()
rounds.repeat(tour, warm_up=3000)
