"""Reads the stacks of a stopped target."""

from __future__ import annotations

from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_uint32, c_void_p, sizeof, string_at
from typing import Sequence

from pyunwind.binding import structs
from pyunwind.binding.catalog import (
    numbers,
    optional_phrase,
    read_codes,
    read_locations,
    read_strings,
)
from pyunwind.binding.library import Function
from pyunwind.binding.runtime import Runtime
from pyunwind.binding.variables import VariableBinder
from pyunwind.model import ExceptionState, Snapshot, ThreadState

_take = Function(
    "pyu_snapshot_take", c_bool, c_void_p, c_void_p, POINTER(c_void_p), POINTER(structs.Error)
)
_destroy = Function("pyu_snapshot_destroy", None, c_void_p)
_thread_count = Function("pyu_snapshot_thread_count", c_size_t, c_void_p)
_thread = Function("pyu_snapshot_thread", POINTER(structs.Thread), c_void_p, c_size_t)
_catalog = Function("pyu_snapshot_catalog", POINTER(structs.Catalog), c_void_p)
_collection_count = Function("pyu_snapshot_collection_count", c_size_t, c_void_p)
_problem = Function("pyu_snapshot_problem", c_char_p, c_void_p)

_GIL_STATES = (None, "holds", "waits", "released", "disabled")
_EXCEPTION_STATES = (None, "raised", "handled", "unreadable")
_CHECKS = ("base-frame", "chain-end", "greenlet")


def _exception(thread: structs.Thread, strings: list[str]) -> ExceptionState | None:
    state = _EXCEPTION_STATES[thread.exception]
    if state in ("raised", "handled"):
        texts = strings[thread.exception_type], strings[thread.exception_message]
        return ExceptionState(*texts, state)
    return ExceptionState(None, None, state) if state else None


def _thread_state(thread: structs.Thread, strings: list[str]) -> ThreadState:
    return ThreadState(
        tid=thread.tid,
        pthread=thread.pthread,
        interpreter=thread.interpreter,
        name=None if thread.name == structs.NONE else strings[thread.name],
        is_main=thread.is_main,
        gil=_GIL_STATES[thread.gil],
        gc=thread.is_collecting,
        exception=_exception(thread, strings),
        checked_by=_CHECKS[thread.checked_by],
        problem=optional_phrase(thread.problem),
        frames=numbers("I", thread.frames, thread.frame_count),
        anchors=string_at(thread.anchors, 8 * thread.frame_count),
        gil_condition=thread.gil_condition,
    )


def take_snapshot(
    runtime: Runtime, variable_frames: int = 0, variable_threads: Sequence[int] | None = None
) -> Snapshot:
    """`variable_threads` are ascending indexes into the threads of a snapshot of the same stop."""
    options = structs.SnapshotOptions(sizeof(structs.SnapshotOptions), variable_frames)
    if variable_threads is not None:
        options.variable_threads = (c_uint32 * len(variable_threads))(*variable_threads)
        options.variable_thread_count = len(variable_threads)
    handle = c_void_p()
    try:
        runtime.call(_take, runtime.handle, byref(options), byref(handle))
        catalog = _catalog(handle).contents
        strings = read_strings(catalog)
        threads = [
            _thread_state(_thread(handle, index).contents, strings)
            for index in range(_thread_count(handle))
        ]
        locations = read_locations(catalog, strings)
        binder = VariableBinder(locations, strings, variable_frames)
        chosen = range(len(threads)) if variable_threads is None else variable_threads
        for index in chosen if variable_frames else ():
            state, thread = threads[index], _thread(handle, index).contents
            frames = binder.bind(state.frames, thread.variables, thread.variable_count)
            threads[index] = state._replace(frames=frames)
        problem = optional_phrase(_problem(handle))
        codes, collections = read_codes(catalog, locations), _collection_count(handle)
        return Snapshot(threads, locations, problem, collections=collections, codes=codes)
    finally:
        _destroy(handle)
