"""One thread parked in each shape of stack that a reader can get wrong."""

import asyncio
import ctypes
import sys
import threading

from handshake import freeze, park, start_parked

WARM = 500  # calls; enough for the interpreter to specialize a call site


def in_generators():
    def inner():
        yield 1
        yield park()

    def outer():
        yield from inner()

    for _ in outer():
        pass


def in_thrown_generator():
    def inner():
        try:
            yield
        except KeyError:
            park()

    def outer():
        yield from inner()

    generator = outer()
    next(generator)
    generator.throw(KeyError())


def in_coroutines():
    async def items():
        await asyncio.sleep(0)
        yield park()

    async def consume():
        async for _ in items():
            pass

    async def main():
        await consume()

    asyncio.run(main())


def in_comprehensions():
    return [{key: {sum(park() for _ in "a") for _ in "b"} for key in "c"} for _ in "d"]


class Widget:
    def __init__(self, is_last):
        if is_last:
            park()

    @property
    def size(self):
        return self[0]

    def __getitem__(self, _):
        return park() if self.is_last else 0


def in_warm_constructor():
    """From 3.13 this puts a frame under __init__ that Python itself does not show."""
    for count in range(WARM + 1):
        Widget(count == WARM)


def in_warm_property():
    widget = Widget(False)
    for count in range(WARM + 1):
        widget.is_last = count == WARM
        _ = widget.size


def in_callback_from_c():
    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    def compare(_left, _right):
        return sorted([1, 2], key=lambda _: park())

    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, ctypes.sizeof(ctypes.c_int), compare)


def in_class_body():
    class Outer:
        class Inner:
            park()


def in_call_over_lines():
    try:
        raise KeyError
    except KeyError:
        max(
            0,
            park(
                1,
            ),
        )


def in_recursion(depth):
    if depth % 7:
        return in_recursion(depth - 1)
    return in_recursion(depth - 1) if depth else park()


def compiled(name, file, body="then()"):
    namespace = {}
    exec(compile(f"def {name}(then):\n    {body}\n", file, "exec"), namespace)
    return namespace[name]


def in_oversized_frame():
    """The frame is larger than a chunk, and its call lies far down a long line table."""
    body = "".join(f"v{index} = 0\n    " for index in range(5000)) + "\n" * 300 + "    then()"
    compiled("oversized", "<oversized>", body)(lambda: in_recursion(3))


def in_every_string_kind():
    latin = compiled("café", "/srv/déjà vu.py")
    wide = compiled("処理", "/srv/данные.py")
    astral = compiled("𠮷田", "/srv/🐍.py")
    undecodable = compiled("undecodable", "/srv/caf\udce9.py")
    latin(lambda: wide(lambda: astral(lambda: undecodable(park))))


sys.setrecursionlimit(10_000)
threading.stack_size(4 << 20)
start_parked("recursion", in_recursion, 3000)
threading.stack_size(512 << 10)  # keeps the cores small
for shape in (
    in_generators,
    in_thrown_generator,
    in_coroutines,
    in_comprehensions,
    in_warm_constructor,
    in_warm_property,
    in_callback_from_c,
    in_class_body,
    in_call_over_lines,
    in_oversized_frame,
):
    start_parked(shape.__name__, shape)
for thread_name in ("ouvrière", "作業者", "🧵"):
    start_parked(thread_name, in_every_string_kind)
freeze()
