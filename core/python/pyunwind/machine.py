"""What an adapter knows below Python: threads, native frames, registers and signals."""

from __future__ import annotations

from typing import NamedTuple, Protocol, Sequence, runtime_checkable

MAX_NATIVE_FRAMES = 100_000
# On x86-64 and on aarch64: four arguments of a system call, and what tells if a thread is in one.
CALL_REGISTERS = (("rdi", "rsi", "rdx", "r10", "rax"), ("x0", "x1", "x2", "x3", "x8", "pc"))
# What the fifth holds, and whether it means a timeout: the number of futex or of restart_syscall,
# or on x86-64 the result of a call that Linux will restart, or that has just timed out.
_IN_FUTEX = (
    {202: False, 219: True, -512: False, -513: False, -516: True, -110: True},
    {98: False, 128: True},
)
THREAD_POINTER_REGISTERS = ("fs_base", "tpidr", "TPIDR_EL0")
# How debuggers stop a process for their own ends.
DEBUGGER_SIGNALS = ("SIGSTOP", "SIGTRAP")
CRASH_SIGNALS = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGSYS")


class OsThread(NamedTuple):
    number: int  # the debugger's own
    tid: int


class FutexCall(NamedTuple):
    address: int
    operation: int
    expected: int
    timeout: int  # 0 for none
    pc: int = 0  # as in pyu_futex_call


NO_FUTEX_CALL = FutexCall(0, 0, 0, 0)


def futex_call_of(registers: Sequence[int]) -> FutexCall:
    """From a stopped thread's CALL_REGISTERS. The arguments alone may be left from an old call."""
    address, operation, expected, timeout, state, *pc = (each % 2**64 for each in registers)
    is_timed = _IN_FUTEX[len(pc)].get(state - 2**64 if state >> 63 else state)
    if is_timed is None:
        return NO_FUTEX_CALL
    return FutexCall(address, operation, expected, timeout or is_timed, *pc)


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

    def variable_at(self, address: int) -> tuple[str, int] | None:
        """The symbol of the C variable that holds an address, and how far into it that is."""

    def futex_calls(self, threads: list[OsThread]) -> list[FutexCall | None]:
        """None for a thread whose registers cannot be read."""

    def signal(self) -> Signal | None:
        """The one that stopped or killed the process, unless it is one of DEBUGGER_SIGNALS."""


@runtime_checkable
class RunsOn(Protocol):
    """A Machine whose threads are not all stopped while its memory is read."""

    def stood_still(self, threads: list[OsThread]) -> bool:
        """Whether they provably slept in their futex calls for all of that time."""

    def catch_asleep(self, thread: OsThread) -> None:
        """If the thread was awake, asks for another moment, in which it may not be."""


@runtime_checkable
class UnwindsInC(Protocol):
    """A Machine that can unwind for the sampler without Python."""

    def sample_unwinder(self, runtime_address: int, shows_plumbing: bool) -> tuple[int, int]:
        """The addresses of a pyu_unwind and its context, which last as long as the target."""
