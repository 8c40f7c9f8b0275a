"""The Python frame that a command is about: the selected one, or one that the user names."""

from __future__ import annotations

import functools
from typing import NamedTuple

from pyunwind.debugger import Debugger, Target
from pyunwind.errors import CommandError
from pyunwind.machine import Machine
from pyunwind.model import Location, Snapshot
from pyunwind.session.frame_sources import check_sources, sources_of
from pyunwind.session.inferior import KeptFrame, Session
from pyunwind.system.sources import Sources
from pyunwind.threads.runners import Runners
from pyunwind.threads.selection import PairedThread
from pyunwind.threads.thread_stack import ThreadStack


class ChosenFrame(NamedTuple):
    """A Python frame, never the mark of a garbage collection. Valid in one `open_session`."""

    stack: ThreadStack
    number: int  # as in plain py-stack
    address: int

    @property
    def thread(self) -> PairedThread:
        return self.stack.thread

    @property
    def snapshot(self) -> Snapshot:
        return self.stack.snapshot

    @property
    def location(self) -> Location:
        return self.stack.location(self.number)


class FrameSelector:
    """The frames of one thread, for one command. By default it is the debugger's thread."""

    def __init__(
        self, session: Session, target: Target, debugger: Debugger, thread: str | None = None
    ) -> None:
        self._session = session
        self._target = target
        self._debugger = debugger
        self._is_named = thread is not None
        self._stacks = _read_stacks(session, thread)

    def find(self, word: str | None = None) -> ChosenFrame:
        """By number or function. By default the selected one, or a named thread's first."""
        if word is not None:
            stack = self._current_stack()
            return self._chosen(stack, stack.find(word))
        stack, number = self._position()
        if number == len(stack):
            raise CommandError(
                "No Python frame is at or above the selected native frame.\n"
                "Select one with `py-frame 0` or `py-frame down`."
            )
        return self._chosen(stack, number)

    def step(self, count: int) -> ChosenFrame:
        """That many frames up from the selected one, or down if negative."""
        stack, number = self._position()
        advice = "`py-stack` shows the frames."
        if len(self._stacks) > 1:
            advice = "For the frames of another interpreter, select a native frame among them."
        return self._chosen(stack, stack.step(number, count, advice))

    def runner(self, frame: ChosenFrame) -> int | None:
        """The number of the native frame that runs it, if that can be told."""
        return self._runners(frame.stack).of(frame.number, self._machine)

    def select(self, frame: ChosenFrame) -> None:
        """Selects it, and its native frame. It must be of the debugger's thread."""
        runner = self.runner(frame)
        self._debugger.select_frame(
            self._debugger.selected_frame().number if runner is None else runner
        )
        self._session.kept_frame = KeptFrame(
            frame.thread.os_thread, self._debugger.selected_frame(), frame.address
        )

    def functions(self) -> list[str]:
        return self._current_stack().functions()

    def sources(self, frame: ChosenFrame) -> Sources:
        """They can tell whether that frame's file has changed."""
        runtime = self._session.runtime
        sources = sources_of(runtime, self._target, self._debugger)
        check_sources(runtime, sources, frame.snapshot, [frame.thread.state.frames[frame.number]])
        return sources

    @functools.cached_property
    def _machine(self) -> Machine:
        return self._target.machine()

    def _chosen(self, stack: ThreadStack, number: int) -> ChosenFrame:
        addresses = self._session.inspector.frame_addresses(stack.thread.state)
        return ChosenFrame(stack, number, addresses[number])

    def _current_stack(self) -> ThreadStack:
        return self._stacks[0] if len(self._stacks) == 1 else self._position()[0]

    def _position(self) -> tuple[ThreadStack, int]:
        """The number is the stack's length where the native frame is above all of its frames."""
        if self._is_named:
            return self._at_or_above(0)
        kept, native = self._session.kept_frame, self._debugger.selected_frame()
        if kept and (kept.thread, kept.native) == (self._stacks[0].thread.os_thread, native):
            for stack in self._stacks:
                addresses = self._session.inspector.frame_addresses(stack.thread.state)
                if kept.address in addresses:
                    return stack, addresses.index(kept.address)
        self._session.kept_frame = None
        stack, first = self._at_or_above(native.number)
        later = (number for number in stack.numbers if number >= first + native.python_offset)
        return stack, next(later, len(stack))

    def _at_or_above(self, native: int) -> tuple[ThreadStack, int]:
        if native == 0 and len(self._stacks) == 1:  # the usual case needs no native unwind
            return self._stacks[0], self._stacks[0].numbers[0]
        placed, unplaced = [], []
        for stack in self._stacks:
            runners = self._runners(stack)
            below = runners.count_below(native, self._machine)
            number = next((n for n in stack.numbers if n >= below), None)
            if number is None:
                continue
            if (runner := runners.of(number, self._machine)) is None:
                unplaced.append((stack, number))
            else:
                placed.append((runner, stack, number))
        if unplaced and native == 0:  # an interpreter is newer than the one that entered it
            return self._stacks[-1], self._stacks[-1].numbers[0]
        if unplaced:
            raise CommandError(
                f"Which Python frame goes with native frame #{native} cannot be told.\n"
                "Select one with `py-frame N`, or go back to native frame #0."
            )
        if placed:
            return min(placed, key=lambda each: each[0])[1:]
        return self._stacks[0], len(self._stacks[0])

    def _runners(self, stack: ThreadStack) -> Runners:
        state, thread = stack.thread
        known, key = self._session.runners, (thread, state.anchors)
        if key not in known:
            known[key] = Runners(stack.thread, self._session.runtime.info.address)
        return known[key]


def _read_stacks(session: Session, word: str | None) -> list[ThreadStack]:
    """One for each interpreter in which the thread has frames, oldest first. Never empty."""
    if word == "all":
        raise CommandError("A frame belongs to one thread.\nGive its number or its name.")
    selection = session.select([] if word is None else [word])
    if len({each.os_thread or each.state.handle for each in selection.threads}) > 1:
        raise CommandError(
            f"Several threads are named {word!r}.\nGive a number; `py-stack all` shows them."
        )
    snapshot, selection = session.read_stacks(selection, 0)
    stacks = [ThreadStack(thread, snapshot) for thread in selection.threads]
    if any(stack.numbers for stack in stacks):
        return [stack for stack in stacks if stack.numbers]
    subject = "The selected thread" if word is None else f"Thread {word}"
    problems = [each.state.problem for each in selection.threads] or [snapshot.problem]
    problem = next(filter(None, problems), None)
    lack = f"has no Python frame that can be read: {problem}" if problem else "has no Python frames"
    raise CommandError(f"{subject} {lack}.\nChoose another thread; `py-stack all` shows them.")


def find_frame(
    session: Session,
    target: Target,
    debugger: Debugger,
    thread: str | None = None,
    frame: str | None = None,
) -> ChosenFrame:
    """The selected frame, or what `--thread THREAD --frame N|FUNCTION` name. It selects nothing."""
    return FrameSelector(session, target, debugger, thread).find(frame)
