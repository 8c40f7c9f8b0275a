"""Copies a profile out of the library."""

from __future__ import annotations

import weakref
from ctypes import POINTER, byref, c_bool, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Iterator

from pyunwind.binding import structs
from pyunwind.binding.catalog import phrase, read_locations, read_strings, records
from pyunwind.binding.library import Function
from pyunwind.binding.runtime import command_error
from pyunwind.profiles.profile_data import Profile, ProfileThread
from pyunwind.text import plural

_ERROR = POINTER(structs.Error)
_HANDLE = POINTER(c_void_p)
_describe = Function("pyu_profile_describe", POINTER(structs.ProfileView), c_void_p)
_omitted_tasks = Function("pyu_profile_omitted_tasks", c_uint64, c_void_p)
_omitted_kinds = Function("pyu_profile_omitted_task_kinds", c_uint64, c_void_p)
_destroy = Function("pyu_profile_destroy", None, c_void_p)
_runs_open = Function("pyu_runs_open", c_bool, c_void_p, c_uint32, _HANDLE, _ERROR)
_runs_next = Function("pyu_runs_next", c_bool, c_void_p, _HANDLE, POINTER(c_size_t), _ERROR)
_runs_destroy = Function("pyu_runs_destroy", None, c_void_p)

_KIND_WARNINGS = {  # by pyu_task_kind
    1: "trio's tasks were not followed, since the layout of its release is not known",
    2: "greenlets were not followed: a parked one gives no samples, and a running one is not shown"
    " under a task; the stack command's --tasks shows the parked ones",
}


class ProfileHandle:
    """Owns the pyu_profile that the library stores in `pointer`, and is its Timeline."""

    def __init__(self) -> None:
        self.pointer = c_void_p()
        weakref.finalize(self, _destroy, self.pointer)

    def runs(self, thread: int) -> Iterator[tuple[int, int, int, int]]:
        reader, batch, count, error = c_void_p(), c_void_p(), c_size_t(), structs.Error()
        try:
            if _runs_open(self.pointer, thread, byref(reader), byref(error)):
                while _runs_next(reader, byref(batch), byref(count), byref(error)):
                    if not count.value:
                        return
                    yield from records(structs.RUN_WITHOUT_THREAD_FORMAT, batch.value, count.value)
            raise command_error(
                error, "Save the profile in a format without times, such as folded."
            )
        finally:
            _runs_destroy(reader)


def copy_profile(handle: ProfileHandle) -> Profile:
    """Copies all but the order in time, for which the profile keeps the handle."""
    view = _describe(handle.pointer).contents
    problem = view.order_problem
    warnings = [_order_warning(phrase(problem))] if problem else []
    if omitted := _omitted_tasks(handle.pointer):
        warnings.append(_tasks_warning(omitted))
    kinds = _omitted_kinds(handle.pointer)
    warnings += [warning for kind, warning in _KIND_WARNINGS.items() if kinds >> kind & 1]
    if view.task_problem:
        warnings.append(f"Some tasks may not be under their awaiters: {phrase(view.task_problem)}.")
    catalog = view.catalog.contents
    strings = read_strings(catalog)
    threads = records(structs.PROFILE_THREAD_FORMAT, view.threads, view.thread_count)
    return Profile(
        read_locations(catalog, strings),
        list(records(structs.NODE_FORMAT, view.nodes, view.node_count)),
        [
            ProfileThread(
                tid, interp, None if name == structs.NONE else strings[name], main > 0, pthread
            )
            for tid, interp, name, main, pthread in threads
        ],
        list(records(structs.COUNT_FORMAT, view.counts, view.count_count)),
        timeline=None if problem else handle,
        warnings=tuple(warnings),
    )


def _order_warning(problem: str) -> str:
    return (
        f"the counts are complete, but the order of the samples was lost: {problem}. "
        "Start the debugger with TMPDIR set to a folder that has room"
    )


def _tasks_warning(count: int) -> str:
    return (
        f"up to {plural(count, 'waiting task')} per tick could not be sampled: either the thread"
        " that runs the event loop was not found, or the task is not an _asyncio.Task;"
        " the stack command's --tasks shows which"
    )
