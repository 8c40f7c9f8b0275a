"""The search of a live process's heap for greenlets, apart from the reading of its tasks."""

from __future__ import annotations

import contextlib
from ctypes import POINTER, byref, c_bool, c_void_p
from typing import Iterator

from pyunwind.binding import structs
from pyunwind.binding.library import Function
from pyunwind.binding.runtime import Runtime

_ERROR = POINTER(structs.Error)
_take = Function(
    "pyu_greenlet_search_take", c_bool, c_void_p, c_void_p, c_bool, POINTER(c_void_p), _ERROR
)
_is_current = Function("pyu_greenlet_search_is_current", c_bool, c_void_p, c_void_p)
_destroy = Function("pyu_greenlet_search_destroy", None, c_void_p)


def search_heap(runtime: Runtime, is_running: bool) -> None:
    """The runtime keeps the result, for the tasks that are read until `forget_search`."""
    forget_search(runtime)
    runtime.call(_take, runtime.handle, runtime.process, is_running, byref(runtime.greenlet_search))


def is_search_current(runtime: Runtime) -> bool:
    with runtime.guard.reraising():
        return bool(
            runtime.greenlet_search and _is_current(runtime.handle, runtime.greenlet_search)
        )


def forget_search(runtime: Runtime) -> None:
    handle, runtime.greenlet_search = runtime.greenlet_search, c_void_p()
    _destroy(handle)


@contextlib.contextmanager
def greenlet_search(runtime: Runtime) -> Iterator[c_void_p]:
    """The search that was made beforehand, or a new one. Null leaves it to the reader of tasks."""
    with contextlib.ExitStack() as cleanup:
        if runtime.process and not runtime.greenlet_search:
            cleanup.callback(forget_search, runtime)
            search_heap(runtime, runtime.runs_free)
        yield runtime.greenlet_search
