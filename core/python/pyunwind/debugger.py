"""What an adapter supplies. Commands know a debugger only through these types."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Callable, ContextManager, Hashable, Mapping, NamedTuple, Protocol

from pyunwind.errors import CommandError
from pyunwind.machine import Machine, OsThread
from pyunwind.source_paths import SourcePaths

if TYPE_CHECKING:
    from pyunwind.traps.interface import Traps

NO_TARGET = "There is no process or core to read. Run or attach to a program, or load a core file."
TARGET_RUNNING = "The process is running. Interrupt it first."


class DirectAccess(NamedTuple):
    """How a front end that is no debugger reaches a process which runs free. All are addresses."""

    process: int  # of a pyu_process
    memory: int  # of a pyu_memory
    stops: int  # of a pyu_stops


class TargetKind(NamedTuple):
    is_core: bool
    is_remote: bool  # as far as the debugger knows; the direct reader checks for itself too
    pid: int
    pointer_size: int
    big_endian: bool
    core_path: str | None = None
    core_memory: int = 0  # the address of a pyu_memory, if the front end has mapped the core
    direct: DirectAccess | None = None


class Stamp(NamedTuple):
    """Tells a session what may have changed since the last command. Values are only compared."""

    inferior: Hashable  # tells it from the debugger's others
    exists: Callable[[], bool]  # whether that process or core is still there; asked at any time
    program: object = None  # changes with an exec, a new run or core, and the loaded libraries
    stop: object = None  # changes when the target runs
    is_read_only: bool = False  # a core that the debugger cannot write to
    write: object = None  # changes when the debugger is heard to write to memory or a register


class SelectedFrame(NamedTuple):
    """The native frame that is selected in the selected thread."""

    number: int = 0
    moves: int = 0  # grows when the user is seen to select another, even if they then come back
    python_offset: int = 0  # which of the Python frames that it runs, if one is selected in `bt`


class Region(NamedTuple):
    start: int
    end: int
    writable: bool
    maps_file: bool


class Stop(NamedTuple):
    """Why the target stopped."""

    requested: bool = False  # by a SIGSTOP, whoever sent it, or by `RunControl.request_stop`
    # Any other cause: "breakpoint", "signal", "exit", "exec", "interrupt" or "error".
    reason: str | None = None
    detail: str | None = None


def stop_at(kind: str, number: int | None, function: str | None) -> Stop:
    """At a breakpoint or a watchpoint."""
    words = [kind, "" if number is None else f" {number}", f" in {function}" if function else ""]
    return Stop(reason="breakpoint", detail="".join(words))


def is_request(signal: str, was_interrupted: bool) -> bool:
    """Whether a stop for that signal counts as requested. A debugger's interrupt may be SIGINT."""
    return signal == "SIGSTOP" or (signal == "SIGINT" and was_interrupted)


class RunControl(Protocol):
    """Runs the target without a word about its stops, and never passes it a SIGSTOP."""

    is_local: bool  # the target's pid is known to mean the target on this host

    def supervise(self, work: Callable[[], None], watch: Callable[[bool], None]) -> None:
        """Calls `work`, and meanwhile on another thread `watch`, many times a second.

        The argument of `watch` says that the run must end, as after Ctrl-C. Only `work` may resume.
        """

    def resume(self) -> Stop:
        """Returns at the next stop."""

    def request_stop(self) -> None:
        """The debugger's own interrupt. Any thread may call it. `resume` leaves none behind."""

    def aside(self, tid: int) -> ContextManager[None]:
        """Within this, `resume` runs one thread only. The stop before it is then put back."""

    def finish(self, take_signals: Callable[[int], None]) -> None:
        """Tidies up after the last stop. The argument resumes a local thread and stops it again
        before it runs an instruction."""


class Target(Protocol):
    """The selected process or core. It is stopped, and is used for one command only."""

    kind: TargetKind

    def stamp(self) -> Stamp: ...

    def read(self, address: int, size: int) -> bytes | None:
        """All of the bytes, or None."""

    def lookup(self, name: str) -> list[int]:
        """Candidate addresses of a symbol, or of a section if the name starts with a dot."""

    def regions(self) -> list[Region]: ...

    def threads(self) -> list[OsThread]: ...

    def selected_thread(self) -> OsThread | None: ...

    def thread_pointer(self, thread: OsThread) -> int | None:
        """The thread's TLS register, such as fs_base. It may be slow."""

    def machine(self) -> Machine: ...

    def run_control(self) -> ContextManager[RunControl]:
        """Raises CommandError if the debugger cannot run this target. Leaving restores settings."""


class Console(Protocol):
    """Where one command's output goes."""

    descriptor: int = 1  # for the progress line, which cannot wait for `write`

    def write(self, text: str) -> None: ...

    def wants_colour(self) -> bool:
        """Whether output reaches a terminal, and the debugger's own setting allows colour."""

    def terminal_width(self) -> int | None:
        """None if output does not reach a terminal."""

    def interrupted(self) -> bool:
        """Whether the user pressed Ctrl-C, where that raises no KeyboardInterrupt."""
        return False

    def source_paths(self) -> SourcePaths:
        """It is asked with or without a target, since a profile outlives its own."""


def refuse_assignment(expression: str, expanded: str) -> None:
    """For `evaluate_pointer`. `expanded` is the expression without macros."""
    if re.search(r"\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)", expanded):
        raise no_pointer(expression, "it would change the program")


def no_pointer(expression: str, reason: str) -> CommandError:
    """For `evaluate_pointer`. The reason may be the debugger's own message."""
    reason = reason.strip().partition("\n")[0].rstrip(".")
    return CommandError(
        f"`{expression}` gives no pointer: {reason}.\n"
        "Give a `PyObject *` of the selected native frame, a register or an address, and no call."
    )


def raise_if_interrupted(console: Console) -> None:
    if console.interrupted():
        raise KeyboardInterrupt


class Switch(Protocol):
    """A setting of py-set. The debugger keeps its state."""

    def is_on(self) -> bool: ...

    def turn(self, on: bool) -> None:
        """Raises CommandError if this debugger cannot do it."""


class Debugger(Console, Protocol):
    def target(self) -> ContextManager[Target]:
        """Raises CommandError if there is no target, or if it is running.

        Leaving the context restores whatever the Target's methods changed.
        """

    def traps(self) -> Traps:
        """Those of the selected inferior, which need not have a process."""
        raise CommandError("Breakpoints and steps need a debugger.\nUse GDB or LLDB.")

    def selected_frame(self) -> SelectedFrame:
        return SelectedFrame()

    def select_frame(self, number: int) -> None:
        """Of the selected thread, in silence. A front end without a selection ignores it."""
        return

    def switches(self) -> Mapping[str, Switch]:
        """Those for "backtrace" and "values"; none in a front end without commands of its own."""
        return {}

    def evaluate_pointer(self, expression: str) -> int:
        """One of the debugger's own, in its selected frame. It calls no function of the target."""
        raise CommandError(
            "--c needs a debugger.\nGive an address instead, as in `at(0x7f31c2a04020)`."
        )

    def sampling_ended(self, ended_by: str, detail: str | None) -> tuple[str, str | None]:
        """Is told why a run ended while the target is still at that stop, and may correct it."""
        return ended_by, detail
