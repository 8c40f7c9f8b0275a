"""The session of one inferior, and the rules by which its parts end.

| kept               | until                                                                     |
| the runtime        | the program's stamp changes, or the library finds it no longer current    |
| threads' registers | the stop's or the write's stamp changes                                   |
| the selected frame | either of those changes, or the debugger's own selection                  |
| threads and stacks | the command ends; of a core that cannot be written, as long as the runtime |

A live target's memory can change with no event: by LLDB's `memory write`, by GDB's `restore`, or by
another process. So none of it is trusted from one command to the next.
"""

from __future__ import annotations

import contextlib
import os
from typing import Hashable, Iterator, NamedTuple, Sequence

from pyunwind.binding.bytecode import Position, assume_position
from pyunwind.binding.inspector import Inspector
from pyunwind.binding.runtime import Runtime
from pyunwind.debugger import Console, SelectedFrame, Stamp, Target
from pyunwind.machine import FutexCall, Machine, OsThread
from pyunwind.model import Snapshot, ThreadState, Waits
from pyunwind.threads.runners import Runners
from pyunwind.threads.selection import PairedThread, Selection, select_threads
from pyunwind.threads.wait_finder import WaitFinder

_idle: dict[Hashable, Session] = {}  # by inferior; one that a command is using is not here
# By inferior, with the stop's stamp. A hit amid a command, such as py-sample, has its own session.
_fetched: dict[Hashable, tuple[object, Position | None]] = {}


def _program_of(target: Target, stamp: Stamp) -> object:
    core = None
    if target.kind.core_path:
        with contextlib.suppress(OSError):
            status = os.stat(target.kind.core_path)
            core = status.st_size, status.st_mtime_ns
    return stamp.program, target.kind, core


def _state_of(stamp: Stamp) -> object:
    return stamp.stop, stamp.write, stamp.is_read_only


class KeptFrame(NamedTuple):
    """A selected Python frame. It holds while the debugger's selection is the one beside it."""

    thread: OsThread | None
    native: SelectedFrame
    address: int


class Session:
    """Valid inside `open_session` only."""

    def __init__(self, target: Target, console: Console, stamp: Stamp) -> None:
        self.runtime = Runtime(target, console)
        self.stamp = stamp
        self.kept_frame: KeptFrame | None = None
        self.runners: dict[tuple[OsThread | None, bytes], Runners] = {}  # by thread and anchors
        self._program = _program_of(target, stamp)
        self._target = target
        self._inspector: Inspector | None = None
        self._thread_pointers: dict[OsThread, int | None] = {}
        self._futex_calls: dict[OsThread, FutexCall | None] = {}
        self._assumed: Position | None = None
        self._apply_position()

    @property
    def inspector(self) -> Inspector:
        if self._inspector is None:
            self._inspector = Inspector(self.runtime)
        return self._inspector

    def select(self, words: Sequence[str]) -> Selection:
        """The threads that a user means. It reads none of their stacks."""
        return select_threads(words, self.inspector.threads, self._target, self._thread_pointers)

    def read_stacks(self, selection: Selection, variable_frames: int) -> tuple[Snapshot, Selection]:
        snapshot = self.inspector.read([state for state, _ in selection.threads], variable_frames)
        states: list[ThreadState] = snapshot.threads
        threads = [PairedThread(states[state.handle], each) for state, each in selection.threads]
        return snapshot, selection._replace(threads=threads)

    def find_waits(self, selection: Selection, machine: Machine, with_names: bool = True) -> Waits:
        finder = WaitFinder(self.inspector, self._target.kind, machine, self._futex_calls)
        return finder.find(selection, lambda: self.select(["all"]), with_names)

    def assume_position(self, position: Position | None) -> None:
        """Until the target runs, a frame is seen at the instruction that it has just fetched."""
        _fetched[self.stamp.inferior] = (self.stamp.stop, self._target.kind.pid), position
        self._apply_position()

    def _apply_position(self) -> None:
        stop, position = _fetched.get(self.stamp.inferior, (None, None))
        position = position if stop == (self.stamp.stop, self._target.kind.pid) else None
        if position != self._assumed:
            self._assumed = position
            assume_position(self.runtime, position)
            self._close_inspector()

    def end_stop(self) -> None:
        """A command calls this before it resumes the target."""
        self.kept_frame = None
        self.runners.clear()
        self._thread_pointers.clear()
        self._futex_calls.clear()
        self._close_inspector()
        self._assumed = None
        assume_position(self.runtime, None)

    def begin_command(self, target: Target, console: Console, stamp: Stamp) -> bool:
        """False if the session cannot serve this target any more."""
        if _program_of(target, stamp) != self._program:
            return False
        if _state_of(stamp) != _state_of(self.stamp):
            self.end_stop()
        was_read_only = self.stamp.is_read_only
        self._target, self.stamp = target, stamp
        self.runtime.bind(target, console)
        self._apply_position()
        return (was_read_only and stamp.is_read_only) or self.runtime.is_current()

    def end_command(self) -> None:
        if self._inspector and not (self.stamp.is_read_only and self._inspector.is_sound):
            self._close_inspector()
        self.runtime.unbind()
        del self._target

    def close(self) -> None:
        self._close_inspector()
        self.runtime.close()

    def _close_inspector(self) -> None:
        inspector, self._inspector = self._inspector, None
        if inspector:
            inspector.close()


def end_session(inferior: Hashable) -> None:
    """For an adapter that has heard of a change which its stamps do not show."""
    if inferior in _idle:
        _idle.pop(inferior).close()


def _take_idle(target: Target, console: Console, stamp: Stamp) -> Session | None:
    for inferior in [key for key, session in list(_idle.items()) if not session.stamp.exists()]:
        end_session(inferior)
    session = _idle.pop(stamp.inferior, None)
    if session is not None:
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(session.close)
            if session.begin_command(target, console, stamp):
                cleanup.pop_all()
                return session
    return None


@contextlib.contextmanager
def open_session(target: Target, console: Console) -> Iterator[Session]:
    stamp = target.stamp()
    session = _take_idle(target, console, stamp) or Session(target, console, stamp)
    try:
        yield session
    finally:
        session.end_command()
        end_session(stamp.inferior)  # that of a command which a hook ran amid this one
        _idle[stamp.inferior] = session
