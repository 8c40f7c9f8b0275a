"""What an adapter knows below Python: threads, native frames, registers and signals."""

from __future__ import annotations

from typing import NamedTuple, Protocol, Sequence, runtime_checkable

MAX_NATIVE_FRAMES = 100_000
# The first two arguments of a system call, on x86-64 and on aarch64.
ARGUMENT_REGISTERS = (("rdi", "rsi"), ("x0", "x1"))
THREAD_POINTER_REGISTERS = ("fs_base", "tpidr", "TPIDR_EL0")
# How debuggers stop a process for their own ends.
DEBUGGER_SIGNALS = ("SIGSTOP", "SIGTRAP")
CRASH_SIGNALS = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGSYS")


class OsThread(NamedTuple):
    number: int  # the debugger's own
    tid: int


class NativeFrame(NamedTuple):
    pc: int
    sp: int
    function: str | None
    module: str | None  # a path
    source: tuple[str, int] | None = None  # its file and line, from DWARF


class Unwind(NamedTuple):
    frames: list[NativeFrame]
    stack_end: int = 0  # of the last frame, if known
    problem: str | None = None  # why it ended early, if the debugger says
    numbers: Sequence[int] = ()  # empty if a frame's index is its number in the debugger
    is_known_whole: bool = False  # the last frame's unwind table says that it has no caller

    def number_of(self, index: int) -> int:
        return self.numbers[index] if self.numbers else index


class Signal(NamedTuple):
    name: str
    thread: OsThread | None


class Machine(Protocol):
    """Each method leaves the selected thread and frame as they were."""

    def unwind(
        self, thread: OsThread, most: int = MAX_NATIVE_FRAMES, with_source: bool = False
    ) -> Unwind:
        """The innermost frames, up to `most` of them."""

    def module_at(self, address: int) -> str | None: ...

    def call_arguments(self, threads: list[OsThread]) -> list[tuple[int, ...]]:
        """For each thread, its ARGUMENT_REGISTERS; empty if they cannot be read."""

    def signal(self) -> Signal | None:
        """The one that stopped or killed the process, unless it is one of DEBUGGER_SIGNALS."""


@runtime_checkable
class UnwindsInC(Protocol):
    """A Machine that can unwind for the sampler without Python."""

    def sample_unwinder(self, runtime_address: int, shows_plumbing: bool) -> tuple[int, int]:
        """The addresses of a pyu_unwind and its context, which last as long as the target."""
