"""The launcher's own backend, for a process whose main thread has exited.

LLDB refuses such a process. GDB attaches to one of its threads, and leaves the others running.
"""

from __future__ import annotations

import contextlib
import os
import signal
import struct
import sys
from typing import Callable, ContextManager, Iterator

from pyunwind.debugger import Region, RunControl, Stamp, Stop, TargetKind
from pyunwind.errors import reason_of
from pyunwind.machine import CRASH_SIGNALS, OsThread, Signal, Unwind
from pyunwind.sampling import watcher
from pyunwind.system import procfs
from pyunwind_launcher.driver import WITHHELD, Refused, StopSignal, drive
from pyunwind_launcher.tracer import Tracer

_ENDINGS = {signal.Signals[name].value: name for name in CRASH_SIGNALS + WITHHELD}


class _Control:
    is_local = True

    def __init__(self, tracer: Tracer, pid: int) -> None:
        self._tracer = tracer
        self._pid = pid
        self._only: int | None = None

    def supervise(self, work: Callable[[], None], watch: Callable[[bool], None]) -> None:
        watcher.work_here(work, watch, must_end=lambda: False)

    def resume(self) -> Stop:
        tracer, held = self._tracer, self._tracer.held
        waiting = set(held) - {self._only} if self._only else set()
        tids = set(held) - waiting
        held.update({tid: 0 for tid in tids if held[tid] == signal.SIGSTOP})
        tracer.run(tids, until=_ENDINGS)
        if not held:
            status = tracer.last_exit
            if os.WIFSIGNALED(status):
                return Stop(reason="exit", detail=f"signal {os.WTERMSIG(status)}")
            return Stop(reason="exit", detail=f"status {os.WEXITSTATUS(status)}")
        if tracer.has_execed:
            return Stop(reason="exec")
        names = [_ENDINGS[held[tid]] for tid in set(held) - waiting if held[tid] in _ENDINGS]
        other = next((name for name in names if name != "SIGSTOP"), None)
        return Stop("SIGSTOP" in names, "signal" if other else None, other)

    def request_stop(self) -> None:
        """It is asked only if the sampler finds no thread to signal, and so none to stop."""

    def finish(self, take_signals: Callable[[int], None]) -> None:
        """Its detach delivers every signal."""

    @contextlib.contextmanager
    def aside(self, tid: int) -> Iterator[None]:
        held = self._tracer.held
        number = held.get(tid, 0)
        is_put_back = number in _ENDINGS and number != signal.SIGSTOP
        if is_put_back:
            held[tid] = 0
        self._only = tid
        try:
            yield
        finally:
            self._only = None
            if is_put_back and tid in held:
                held[tid] = number


class _Machine:
    """It has no unwinder, and /proc gives the arguments of system calls."""

    def unwind(self, thread: OsThread, most: int = 0, with_source: bool = False) -> Unwind:
        return Unwind([], problem="no debugger can attach")

    def module_at(self, address: int) -> str | None:
        return None

    def call_arguments(self, threads: list[OsThread]) -> list[tuple[int, ...]]:
        return [() for _ in threads]

    def signal(self) -> Signal | None:
        return None


class _Target:
    def __init__(self, tracer: Tracer, pid: int) -> None:
        self._tracer = tracer
        self.kind = TargetKind(False, False, pid, struct.calcsize("P"), sys.byteorder == "big")

    def _file(self, name: str) -> str:
        return f"/proc/{next(iter(self._tracer.held), self.kind.pid)}/{name}"

    def stamp(self) -> Stamp:
        return Stamp(self.kind.pid, exists=lambda: False)  # the launcher runs one command

    def read(self, address: int, size: int) -> bytes | None:
        with contextlib.suppress(OSError, OverflowError), open(self._file("mem"), "rb") as file:
            data = os.pread(file.fileno(), size, address)
            return data if len(data) == size else None
        return None

    def lookup(self, name: str) -> list[int]:
        return []  # so the runtime is found by a scan

    def regions(self) -> list[Region]:
        found = []
        with contextlib.suppress(OSError), open(self._file("maps"), "rb") as file:
            for span, rights, _offset, _device, _inode, *name in map(bytes.split, file):
                start, end = (int(word, 16) for word in span.split(b"-"))
                if b"r" in rights:
                    maps_file = bool(name) and name[0].startswith(b"/")
                    found.append(Region(start, end, b"w" in rights, maps_file))
        return found

    def threads(self) -> list[OsThread]:
        tids = [tid for tid in procfs.thread_ids(self.kind.pid) if tid in self._tracer.held]
        return [OsThread(number, tid) for number, tid in enumerate(tids, 1)]

    def selected_thread(self) -> OsThread | None:
        return next(iter(self.threads()), None)

    def thread_pointer(self, thread: OsThread) -> int | None:
        return self._tracer.thread_pointer(thread.tid)

    def machine(self) -> _Machine:
        return _Machine()

    def run_control(self) -> ContextManager[RunControl]:
        return contextlib.nullcontext(_Control(self._tracer, self.kind.pid))


class PtraceBackend:
    sets_breakpoints = False

    def attach(self, pid: int, was_stopped: bool) -> None:
        self._pid, self._tracer = pid, Tracer(pid)
        try:
            self._tracer.attach()
        except OSError as error:
            raise Refused(reason_of(error)) from None
        if not self._tracer.held:
            raise Refused("it has no threads")

    def open_core(self, path: str, executable: str | None) -> None:
        raise Refused("a core needs a debugger")

    def target(self) -> _Target:
        return _Target(self._tracer, self._pid)

    def stop_signals(self) -> list[StopSignal]:
        held = self._tracer.held.items()
        return [StopSignal(tid, number, self._tracer.sender(tid)) for tid, number in held if number]

    def detach(self, stop: StopSignal | None) -> None:
        for each in self.stop_signals():
            is_own_stop = each.number == signal.SIGSTOP and each.sender in (0, os.getpid())
            if is_own_stop or each.number == signal.SIGTRAP:
                self._tracer.held[each.tid] = 0
        self._tracer.detach()


def main() -> None:
    drive(PtraceBackend())
