"""The Python frames for a debugger's own backtrace, which no failure of ours may break."""

from __future__ import annotations

from typing import Iterator, NamedTuple, Sequence

from pyunwind.binding.merge import is_whole
from pyunwind.debugger import Debugger, Target
from pyunwind.errors import CommandError, NotPythonError
from pyunwind.machine import NativeFrame, OsThread, Unwind
from pyunwind.model import Snapshot, ThreadState
from pyunwind.session.inferior import open_session
from pyunwind.text import Style, console_encoding
from pyunwind.threads.interleaving import Group, Line, PythonStack, interleave
from pyunwind.threads.native_frames import EVALUATION, needs_whole_unwind

__all__ = ["Backtrace", "BacktraceReader", "Group", "Line", "note"]

_LARGEST_FRAME = 1 << 16  # bytes of stack, for one call of the evaluation function


def note(text: str) -> Line:
    return Line(f"[{Style(encoding=console_encoding()).plain(text)}]")


class Backtrace(NamedTuple):
    stacks: Sequence[PythonStack] = ()  # empty if there is nothing to add
    interpreter: str | None = None  # the module that holds the runtime

    def unplaced(self) -> Backtrace:
        """For native frames that cannot be trusted."""
        stacks = [stack._replace(anchors=[0] * len(stack.anchors)) for stack in self.stacks]
        return self._replace(stacks=stacks)

    def groups(self, natives: Iterator[NativeFrame]) -> Iterator[Group]:
        """For each native frame, the lines that go with it. Then those that follow them all."""
        return interleave(self.stacks, natives, self.interpreter)

    def groups_from_callers(self, callers: Sequence[NativeFrame]) -> Iterator[Group]:
        """The same, where nothing is known of the innermost native frame.

        Taken for an evaluation, it gets just the Python frames that no caller runs.
        """
        start = max(callers[0].sp - _LARGEST_FRAME, 0) if callers else 0
        innermost = NativeFrame(0, start, EVALUATION, self.interpreter)
        frames = [innermost, *callers]
        is_counted = any(needs_whole_unwind(stack.anchors, innermost) for stack in self.stacks)
        is_sure = is_whole(Unwind(frames)) or not is_counted
        return (self if is_sure else self.unplaced()).groups(iter(frames))


def _only_note(text: str) -> PythonStack:
    return PythonStack((), (), [note(text)])


def _lines(snapshot: Snapshot) -> list[Line]:
    plain = Style(encoding=console_encoding()).plain
    return [
        Line(plain(each.function), plain(each.file) or None, each.line)
        for each in snapshot.locations
    ]


def _stack(state: ThreadState, lines: Sequence[Line]) -> PythonStack:
    notes = [note(f"the Python stack is incomplete: {state.problem}")] if state.problem else []
    frames = list(map(lines.__getitem__, state.frames))
    return PythonStack(frames, memoryview(state.anchors).cast("Q"), notes)


class BacktraceReader:
    """A debugger asks for each thread on its own. So the second of a stop reads them all."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._stop: object = None
        self._known: dict[OsThread, Backtrace] = {}
        self._for_others: Backtrace | None = None

    def read(self, debugger: Debugger, thread: OsThread, stop: object) -> Backtrace:
        """`stop` changes whenever the stacks may have."""
        if stop != self._stop:
            self.forget()
            self._stop = stop
        if thread not in self._known and self._for_others is None:
            try:
                with debugger.target() as target:
                    self._read(debugger, target, None if self._known else thread)
            except NotPythonError:
                self._for_others = Backtrace()
            except CommandError as error:
                cause = str(error).partition("\n")[0].rstrip(".")
                return Backtrace([_only_note(f"No Python frames: {cause}")])
        return self._known.get(thread) or self._for_others or Backtrace()

    def _read(self, debugger: Debugger, target: Target, only: OsThread | None) -> None:
        with open_session(target, debugger) as session:
            selection = session.select([str(only.number) if only else "all"])
            snapshot, selection = session.read_stacks(selection, 0)
            interpreter = target.machine().module_at(session.runtime.info.address)
        lines = _lines(snapshot)
        stacks: dict[OsThread, list[PythonStack]] = {each: [] for each in selection.stateless}
        if snapshot.problem or selection.unpaired:
            cause = snapshot.problem or "a Python thread matches no thread of the debugger"
            for each in stacks.values():
                each.append(_only_note(f"Python frames may be missing: {cause}"))
        for state, thread in selection.threads:
            if thread:
                own = stacks.setdefault(thread, [])
                if state.frames or state.problem:
                    own.append(_stack(state, lines))
        self._known = {thread: Backtrace(each, interpreter) for thread, each in stacks.items()}
