"""Reads the tasks of a stopped target."""

from __future__ import annotations

import struct
from ctypes import POINTER, Structure, byref, c_bool, c_char_p, c_size_t, c_uint64, c_void_p, sizeof
from typing import Sequence

from pyunwind.binding import structs
from pyunwind.binding.catalog import (
    numbers,
    optional_phrase,
    read_codes,
    read_locations,
    read_strings,
    records,
)
from pyunwind.binding.greenlets import greenlet_search
from pyunwind.binding.library import Function
from pyunwind.binding.runtime import Runtime
from pyunwind.binding.variables import VariableBinder
from pyunwind.binding.waits import OWNERSHIPS
from pyunwind.model import Location, Task, Tasks, TaskWait


class _View(Structure):
    _fields_ = (
        ("catalog", POINTER(structs.Catalog)),
        ("tasks", c_void_p),
        ("task_count", c_size_t),
        ("frames", c_void_p),
        ("frame_count", c_size_t),
        ("awaiters", c_void_p),
        ("awaiter_count", c_size_t),
        ("variables", c_void_p),
        ("variable_count", c_size_t),
        ("problem", c_char_p),
        ("kinds", c_void_p),
        ("loaded_kinds", c_uint64),
        ("kind_problems", POINTER(c_char_p)),
        ("kind_count", c_size_t),
        ("nurseries", c_void_p),
        ("wait_problem", c_char_p),
        ("waits", c_void_p),
    )


_KINDS = ("asyncio", "trio", "greenlet")
_TASK_FORMAT = "QQqIIIIIIII?7x"
_TASK_WAIT_FORMAT = "QIIIIII?7x"
_CYCLE_ENDS = (None, "deadlock", "may-end", "unknown")
_VARIABLE_SIZE = struct.calcsize(structs.VARIABLE_FORMAT)
_take = Function(
    "pyu_tasks_take", c_bool, c_void_p, c_void_p, POINTER(c_void_p), POINTER(structs.Error)
)
_describe = Function("pyu_tasks_describe", POINTER(_View), c_void_p)
_destroy = Function("pyu_tasks_destroy", None, c_void_p)


def _kinds_in_use(view: _View) -> dict[str, str | None]:
    return {
        kind: optional_phrase(view.kind_problems[number])
        for number, kind in enumerate(_KINDS)
        if view.loaded_kinds >> number & 1 or view.kind_problems[number]
    }


def _add_waits(
    view: _View, tasks: list[Task], strings: Sequence[str], locations: Sequence[Location]
) -> None:
    none = structs.NONE
    for index, row in enumerate(records(_TASK_WAIT_FORMAT, view.waits, view.task_count)):
        lock, name, ownership, holder, place, blocker, end, is_global = row
        if lock:
            wait = TaskWait(
                lock,
                None if name == none else strings[name],
                is_global,
                OWNERSHIPS[ownership],
                None if holder == none else holder,
                None if place == none else locations[place],
            )
            tasks[index] = tasks[index]._replace(wait=wait)
        if blocker != none:
            tasks[index] = tasks[index]._replace(next_in_cycle=blocker, cycle_end=_CYCLE_ENDS[end])


def _copy(view: _View, variable_frames: int) -> Tasks:
    strings = read_strings(view.catalog.contents)
    frames = numbers("I", view.frames, view.frame_count)
    awaiters = numbers("I", view.awaiters, view.awaiter_count)
    locations = read_locations(view.catalog.contents, strings)
    binder = VariableBinder(locations, strings, variable_frames)
    tasks = []
    kinds = numbers("I", view.kinds, view.task_count)
    nurseries = numbers("I", view.nurseries, view.task_count)
    rows = records(_TASK_FORMAT, view.tasks, view.task_count)
    for row, kind, nursery in zip(rows, kinds, nurseries):
        address, pthread, interpreter, name, problem, frame, depth, awaiter, count = row[:9]
        variable, variable_count, running = row[9:]
        own: Sequence[int] = frames[frame : frame + depth]
        if variable_frames:
            start = (view.variables or 0) + variable * _VARIABLE_SIZE
            own = tuple(binder.bind(own, start, variable_count))
        tasks.append(
            Task(
                address,
                pthread,
                interpreter,
                None if name == structs.NONE else strings[name],
                None if problem == structs.NONE else strings[problem],
                running,
                own,
                awaiters[awaiter : awaiter + count],
                _KINDS[kind],
                nursery or None,
            )
        )
    _add_waits(view, tasks, strings, locations)
    codes = read_codes(view.catalog.contents, locations)
    return Tasks(tasks, locations, _kinds_in_use(view), codes, optional_phrase(view.wait_problem))


def take_tasks(runtime: Runtime, variable_frames: int) -> Tasks:
    options = structs.SnapshotOptions(sizeof(structs.SnapshotOptions), variable_frames)
    options.task_kinds = (1 << len(_KINDS)) - 1
    handle = c_void_p()
    try:
        with greenlet_search(runtime) as options.greenlet_search:
            runtime.call(_take, runtime.handle, byref(options), byref(handle))
        found = _copy(_describe(handle).contents, variable_frames)
    finally:
        _destroy(handle)
    if "greenlet" in found.kinds and runtime.cut_warning:  # no list has a gap to show the loss
        return found._replace(kinds={**found.kinds, "greenlet": runtime.cut_warning})
    return found
