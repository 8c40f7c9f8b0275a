"""Reads the asyncio tasks of a stopped target."""

from __future__ import annotations

from ctypes import POINTER, Structure, byref, c_bool, c_char_p, c_size_t, c_void_p
from typing import NamedTuple, Sequence

from pyunwind.model import Location
from pyunwind.native import structs
from pyunwind.native.catalog import numbers, optional_phrase, read_locations, read_strings, records
from pyunwind.native.library import Function
from pyunwind.native.runtime import Runtime


class Task(NamedTuple):
    address: int
    pthread: int  # of the thread that runs its loop, or 0
    interpreter: int
    name: str | None
    problem: str | None
    is_running: bool
    frames: Sequence[int]  # indexes into Tasks.locations, innermost first
    awaited_by: Sequence[int]  # indexes into Tasks.tasks


class Tasks(NamedTuple):
    tasks: list[Task]
    locations: list[Location]
    problem: str | None  # why tasks may be missing


class _View(Structure):
    _fields_ = (
        ("catalog", POINTER(structs.Catalog)),
        ("tasks", c_void_p),
        ("task_count", c_size_t),
        ("frames", c_void_p),
        ("frame_count", c_size_t),
        ("awaiters", c_void_p),
        ("awaiter_count", c_size_t),
        ("problem", c_char_p),
    )


_TASK_FORMAT = "QQqIIIIII?7x"
_take = Function("pyu_tasks_take", c_bool, c_void_p, POINTER(c_void_p), POINTER(structs.Error))
_describe = Function("pyu_tasks_describe", POINTER(_View), c_void_p)
_destroy = Function("pyu_tasks_destroy", None, c_void_p)


def _copy(view: _View) -> Tasks:
    strings = read_strings(view.catalog.contents)
    frames = numbers("I", view.frames, view.frame_count)
    awaiters = numbers("I", view.awaiters, view.awaiter_count)
    tasks = []
    for row in records(_TASK_FORMAT, view.tasks, view.task_count):
        address, pthread, interpreter, name, problem, frame, depth, awaiter, count, running = row
        tasks.append(
            Task(
                address,
                pthread,
                interpreter,
                None if name == structs.NONE else strings[name],
                None if problem == structs.NONE else strings[problem],
                running,
                frames[frame : frame + depth],
                awaiters[awaiter : awaiter + count],
            )
        )
    locations = read_locations(view.catalog.contents, strings)
    return Tasks(tasks, locations, optional_phrase(view.problem))


def take_tasks(runtime: Runtime) -> Tasks:
    handle = c_void_p()
    try:
        runtime.call(_take, runtime.handle, byref(handle), if_unsupported="Leave out --tasks.")
        return _copy(_describe(handle).contents)
    finally:
        _destroy(handle)
