"""Each way in which Python goes from one line to another, for stepped.py."""

# fmt: off
# ruff: noqa


class Box:
    def __init__(self, value):
        self.value = value

    @property
    def double(self):
        return self.value * 2

    def __add__(self, other):
        return self.value + other

    def __getitem__(self, key):
        raise KeyError(key)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        return kind is KeyError


class Mortal:
    def __del__(self):
        self.is_dead = True


class Pause:
    def __await__(self):
        yield
        return 3


def pair(first, second):
    return first, second


def loops():
    total = 0
    for number in range(3):
        if number == 1:
            continue
        total += number
    while total: total -= 1
    a = 1
    b = a
    pair(a,
         b)
    return [n for n in (a, b)]


def fail():
    raise ValueError


def fail_through():
    try:
        pair(Mortal(), fail())
    finally:
        done = True


def exceptions():
    try:
        fail_through()
    except KeyError:
        pass
    except ValueError as error:
        caught = True
    with Box(1) as box:
        box["missing"]
    with box:
        return box.double + (box + 1)


def count():
    try:
        yield 1
        yield 2
    finally:
        closed = True


def delegate():
    yield from count()
    return 4


def generators():
    for number in delegate():
        last = number
    half = count()
    next(half)
    half.close()
    return sum(n for n in sorted((2, 1), key=lambda n: -n))


async def inner():
    value = await Pause()
    return value


async def outer():
    first = await inner()
    try:
        await inner()
    except ValueError:
        first += 1
    return first


def coroutines():
    task = outer()
    task.send(None)
    task.send(None)
    try:
        task.throw(ValueError)
    except StopIteration as end:
        return end.value


def main():
    results = [loops()]
    results.append(exceptions())
    results.append(generators())
    results.append(coroutines())
    return results
