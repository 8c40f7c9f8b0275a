"""Reads the threads of a stopped target, and only as much of them as is asked for."""

from __future__ import annotations

from ctypes import (
    POINTER,
    byref,
    c_bool,
    c_char_p,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    string_at,
)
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
from pyunwind.binding.runtime import Runtime, command_error
from pyunwind.binding.variables import VariableBinder
from pyunwind.model import ExceptionState, Location, Snapshot, ThreadState

_ERROR = POINTER(structs.Error)
_open = Function("pyu_inspector_open", c_bool, c_void_p, POINTER(c_void_p), _ERROR)
_destroy = Function("pyu_inspector_destroy", None, c_void_p)
_snapshot = Function("pyu_inspector_snapshot", c_void_p, c_void_p)
_read_variables = Function(
    "pyu_inspector_read_variables", c_bool, c_void_p, c_void_p, c_size_t, c_size_t, c_size_t, _ERROR
)
_find_variable = Function(
    "pyu_inspector_find_variable", c_bool, c_void_p, c_uint64, c_char_p, POINTER(c_uint64), _ERROR
)
_read_value = Function(
    "pyu_inspector_read_value", c_bool, c_void_p, c_uint64, POINTER(c_uint32), _ERROR
)
_is_object = Function(
    "pyu_inspector_is_object", c_bool, c_void_p, c_uint64, POINTER(c_bool), _ERROR
)
_find_module = Function(
    "pyu_inspector_find_module", c_bool, c_void_p, c_size_t, c_char_p, POINTER(c_uint64), _ERROR
)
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


def _listed(handle: int, thread: structs.Thread, strings: list[str]) -> ThreadState:
    return ThreadState(
        tid=thread.tid,
        pthread=thread.pthread,
        interpreter=thread.interpreter,
        name=None if thread.name == structs.NONE else strings[thread.name],
        is_main=thread.is_main,
        gil=_GIL_STATES[thread.gil],
        checked_by=None,
        problem="the stack was not read",
        frames=(),
        gil_condition=thread.gil_condition,
        handle=handle,
    )


def _with_stack(state: ThreadState, thread: structs.Thread, strings: list[str]) -> ThreadState:
    return ThreadState(  # twice as fast as `_replace`
        tid=state.tid,
        pthread=state.pthread,
        interpreter=state.interpreter,
        name=state.name,
        is_main=state.is_main,
        gil=state.gil,
        gil_condition=state.gil_condition,
        handle=state.handle,
        gc=thread.is_collecting,
        exception=_exception(thread, strings),
        checked_by=_CHECKS[thread.checked_by],
        problem=optional_phrase(thread.problem),
        frames=numbers("I", thread.frames, thread.frame_count),
        anchors=string_at(thread.anchors, 8 * thread.frame_count),
    )


class Inspector:
    """Close it before the target runs or is written to, and before its runtime."""

    def __init__(self, runtime: Runtime) -> None:
        self.is_sound = True  # until a call fails, after which it can only be closed
        self.runtime = runtime
        self._handle = c_void_p()
        self.strings: list[str] = []
        self.locations: list[Location] = []
        try:
            runtime.call(_open, runtime.handle, byref(self._handle))
            self._snapshot = _snapshot(self._handle)
            self._catalog = _catalog(self._snapshot).contents
            self._copy_catalog()
            count = _thread_count(self._snapshot)
            self._threads = [_thread(self._snapshot, index).contents for index in range(count)]
            # Oldest first, and without their stacks.
            self.threads = [_listed(i, each, self.strings) for i, each in enumerate(self._threads)]
        except BaseException:
            self.close()
            raise

    @property
    def handle(self) -> c_void_p:
        return self._handle

    def close(self) -> None:
        handle, self._handle = self._handle, c_void_p()
        _destroy(handle)

    def read(self, threads: Sequence[ThreadState], variable_frames: int) -> Snapshot:
        """Every thread, with the stacks of these and the variables of their innermost frames."""
        handles = sorted(state.handle for state in threads)
        collections = _collection_count(self._snapshot)
        # Only its stack tells whether a thread is the one that collects.
        walked = range(len(self.threads)) if collections else handles
        if collections:
            self._read(walked, 0)
        self._read(handles, variable_frames)
        states, locations = list(self.threads), list(self.locations)
        for handle in walked:
            states[handle] = _with_stack(states[handle], self._threads[handle], self.strings)
        binder = VariableBinder(locations, self.strings, variable_frames)
        for handle in handles if variable_frames else ():
            state, thread = states[handle], self._threads[handle]
            frames = binder.bind(state.frames, thread.variables, thread.variable_count)
            states[handle] = state._replace(frames=frames)
        problem = optional_phrase(_problem(self._snapshot))
        codes = read_codes(self._catalog, self.locations)
        return Snapshot(states, locations, problem, collections=collections, codes=codes)

    def walk_stacks(self) -> None:
        """Makes the reads for every stack, without the cost of copying them out."""
        self._read(range(len(self.threads)), 0)

    def frame_addresses(self, state: ThreadState) -> Sequence[int]:
        """Of a stack that has been read, innermost first. A garbage collection's is 0."""
        thread = self._threads[state.handle]
        return numbers("Q", thread.addresses, thread.frame_count)

    def find_variable(self, frame: int, name: str) -> int | None:
        """From a frame's address to an object's. None if the variable is absent or unbound."""
        found = c_uint64()
        if "\0" not in name:
            self.call(_find_variable, frame, name.encode("utf-8", "surrogatepass"), byref(found))
        return found.value or None

    def has_module(self, name: str) -> bool:
        """In the main interpreter. False too if its modules cannot be read."""
        module, error = c_uint64(), structs.Error()
        is_read = self.attempt(
            _find_module, structs.NONE, name.encode(), byref(module), byref(error)
        )
        if not is_read and error.status in (structs.Status.CANCELLED, structs.Status.NO_MEMORY):
            self.is_sound = False
            raise command_error(error)
        return is_read and module.value != 0

    def is_object(self, address: int) -> bool:
        answer = c_bool()
        self.call(_is_object, address, byref(answer))
        return answer.value

    def read_value(self, address: int) -> str:
        text = c_uint32()
        self.call(_read_value, address, byref(text))
        return self.strings[text.value]

    def attempt(self, function: Function, *arguments: object) -> bool:
        """Calls one of its functions that leave the snapshot alone. The caller judges a failure."""
        was_sound, self.is_sound = self.is_sound, False
        with self.runtime.guard.reraising():
            succeeded: bool = function(self._handle, *arguments)
        self.is_sound = was_sound
        return succeeded

    def _read(self, handles: Sequence[int], variable_frames: int) -> None:
        chosen = (c_uint32 * len(handles))(*handles)
        self.call(_read_variables, chosen, len(handles), 0, variable_frames)

    def call(self, function: Function, *arguments: object) -> None:
        """Calls one of its functions that may add to the snapshot."""
        self.is_sound = False
        self.runtime.call(function, self._handle, *arguments)
        self._copy_catalog()
        self.is_sound = True

    def _copy_catalog(self) -> None:
        self.strings += read_strings(self._catalog, len(self.strings))
        self.locations += read_locations(self._catalog, self.strings, len(self.locations))
