"""Code of every kind to put breakpoints in. Tests find its lines by their comments."""

import functools
import threading

LIMIT = 3  # module


def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


class Order:
    @logged
    def total(self, count):
        # blank
        return count * 2  # method


class Cart:
    def total(self):
        def inner():
            return 1  # nested

        return inner()


def numbers():
    yield 1  # generator
    yield 2


async def fetch():
    return 5  # coroutine


def countdown(count):
    while True:
        count -= 1
        if count < 0:
            return


def outer():
    for _ in range(2):  # outer loop
        middle()


def middle():
    for _ in range(2):  # middle loop
        last()


def last():
    for _ in range(1):  # last loop
        pass


def apart():
    with threading.Lock():  # with
        pass


def spin():
    return sum(number % 7 for number in range(3_000_000))


def main():
    for count in range(LIMIT):
        Order().total(count)
    Cart().total()
    list(numbers())
    list(fetch().__await__())
    square = lambda x: x * x  # noqa: E731
    square(2)
    worker = threading.Thread(target=countdown, args=(3,), name="worker")
    worker.start()
    worker.join()
    outer()
    apart()
