"""A live process as a command's target, with no debugger. Several can be open at once."""

from __future__ import annotations

import contextlib
import sys
from ctypes import POINTER, byref, c_bool, c_size_t, c_uint, c_uint64, c_void_p, cast
from typing import TYPE_CHECKING, ContextManager

from pyunwind.binding import library, structs
from pyunwind.binding.catalog import phrase
from pyunwind.debugger import DirectAccess, Region, RunControl, Stamp, TargetKind
from pyunwind.errors import CommandError
from pyunwind.machine import MAX_NATIVE_FRAMES, FutexCall, OsThread, Signal, Unwind
from pyunwind.session.inferior import end_session
from pyunwind.system import procfs
from pyunwind_launcher import refusals
from pyunwind_launcher.mapped_files import read_memory
from pyunwind_launcher.process_ending import ProcessEnding
from pyunwind_launcher.process_maps import ProcessMaps
from pyunwind_launcher.shell_library import Function
from pyunwind_launcher.stopper import Stopper
from pyunwind_launcher.system_calls import SystemCalls

if TYPE_CHECKING:  # what a plain `stack` does without is imported late
    from pyunwind_launcher.native_unwinder import NativeUnwinder

_open = library.Function("pyu_process_open", c_bool, c_uint64, c_void_p, POINTER(structs.Error))
_destroy = library.Function("pyu_process_destroy", None, c_void_p)
_memory = library.Function("pyu_process_memory", POINTER(structs.Memory), c_void_p)
_host_machine = Function("pyu_host_machine", c_uint)
_create_copy = Function("pyu_page_copy_create", c_void_p, POINTER(structs.Memory))
_destroy_copy = Function("pyu_page_copy_destroy", None, c_void_p)
_copy_memory = Function("pyu_page_copy_memory", c_void_p, c_void_p)
_start_copy = Function("pyu_page_copy_start", None, c_void_p)
_refresh_copy = Function("pyu_page_copy_refresh", None, c_void_p)
_count_copy = Function("pyu_page_copy_count", c_size_t, c_void_p)
_end_copy = Function("pyu_page_copy_end", None, c_void_p)


def _pointer_size(pid: int) -> int:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/exe", "rb", buffering=0) as file:
        return 4 if file.read(5) == b"\x7fELF\1" else 8
    return 8


class ProcessTarget:
    """It is also its own Machine, and lasts until the process exits or calls exec.

    The process runs on. Reads see it as it is, or between `start_copy` and `end_copy`, as it was.
    """

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._unwinder: NativeUnwinder | None = None
        self._moments = 0
        self._tids: list[int] | None = None  # at the copied moment
        self.calls = SystemCalls(pid)
        with contextlib.ExitStack() as cleanup:
            self._open(cleanup)
            self._cleanup = cleanup.pop_all()

    def _open(self, cleanup: contextlib.ExitStack) -> None:
        self.stopper = Stopper(self.pid)
        cleanup.callback(self.stopper.close)
        self._ending = ProcessEnding(self.pid, self.stopper)
        cleanup.callback(self._ending.close)
        process, error = c_void_p(), structs.Error()
        if not _open(self.pid, byref(process), byref(error)):
            raise CommandError(refusals.explain_failed_read(self.pid, phrase(error.message)))
        cleanup.callback(_destroy, process)
        self._copy = _create_copy(_memory(process))
        if not self._copy:
            raise MemoryError
        cleanup.callback(_destroy_copy, self._copy)
        self._maps = ProcessMaps(self.pid, _memory(process).contents)
        cleanup.callback(self._maps.files.close)
        self.access = DirectAccess(process.value or 0, _copy_memory(self._copy), self.stopper.stops)
        self._memory = cast(self.access.memory, POINTER(structs.Memory)).contents
        size, is_big = _pointer_size(self.pid), sys.byteorder == "big"
        self.kind = TargetKind(False, False, self.pid, size, is_big, direct=self.access)
        cleanup.callback(end_session, self)

    def close(self) -> None:
        if self._unwinder:
            self._unwinder.close()
        self._cleanup.close()

    def start_copy(self) -> None:
        """Each page is kept from its first read."""
        _start_copy(self._copy)
        self._moments += 1
        self._tids = procfs.thread_ids(self.pid)

    def copy_moment(self) -> None:
        """Call it while the process is held."""
        _refresh_copy(self._copy)
        self._moments += 1
        self._tids = procfs.thread_ids(self.pid)

    def copied_pages(self) -> int:
        return int(_count_copy(self._copy))

    def end_copy(self) -> None:
        _end_copy(self._copy)
        self._moments += 1
        self._tids = None

    def stamp(self) -> Stamp:
        return Stamp(self, lambda: True, stop=self._moments, is_read_only=self._tids is not None)

    def read(self, address: int, size: int) -> bytes | None:
        return read_memory(self._memory, address, size)

    def lookup(self, name: str) -> list[int]:
        if self._tids is None and name.startswith("."):  # an extension may have been loaded since
            self._maps.refresh()
        return self._maps.lookup(name)

    def regions(self) -> list[Region]:
        self._maps.refresh()
        return self._maps.regions()

    def threads(self) -> list[OsThread]:
        """The kernel lists them from the oldest. A main thread stays listed after its exit."""
        tids = procfs.thread_ids(self.pid) if self._tids is None else self._tids
        if len(tids) > 1 and not procfs.is_live(self.pid, self.pid):
            tids = tids[1:]
        return [OsThread(number, tid) for number, tid in enumerate(tids, 1)]

    def selected_thread(self) -> OsThread | None:
        return next(iter(self.threads()), None)

    def thread_pointer(self, thread: OsThread) -> int | None:
        return self.stopper.thread_pointer(thread.tid)

    def machine(self) -> ProcessTarget:
        return self

    def run_control(self) -> ContextManager[RunControl]:
        from pyunwind_launcher.process_control import ProcessControl

        return contextlib.closing(ProcessControl(self._ending))

    def unwind(
        self, thread: OsThread, most: int = MAX_NATIVE_FRAMES, with_source: bool = False
    ) -> Unwind:
        copy = self.stopper.copy_of(thread.tid)
        if copy is None:
            is_traced = procfs.tracer(self.pid)
            cause = "another tracer has it" if is_traced else "it did not stop, or has exited"
            return Unwind([], problem=f"the thread's registers cannot be read, as {cause}")
        registers, stack = copy
        return self._native_unwinder().unwind(registers, byref(stack), most, with_source)

    def sample_unwinder(self, runtime_address: int, shows_plumbing: bool) -> tuple[int, int]:
        from pyunwind_launcher.sample_unwinder import SampleUnwinder

        unwinder = SampleUnwinder(
            self._native_unwinder(), self.stopper, self._maps.files, runtime_address, shows_plumbing
        )
        self._cleanup.callback(unwinder.close)
        return unwinder.function, unwinder.context

    def _native_unwinder(self) -> NativeUnwinder:
        from pyunwind_launcher.native_unwinder import NativeUnwinder

        if self._unwinder is None:
            maps = self._maps
            self._unwinder = NativeUnwinder(_host_machine(), maps.files, maps.span_at, maps.places)
        return self._unwinder

    def module_at(self, address: int) -> str | None:
        module = self._maps.files.module_at(address)
        return module.path if module else None

    def variable_at(self, address: int) -> tuple[str, int] | None:
        return self._maps.files.variable_at(address)

    def futex_calls(self, threads: list[OsThread]) -> list[FutexCall | None]:
        return [self.calls.call_of(thread.tid) for thread in threads]

    def catch_asleep(self, thread: OsThread) -> None:
        self.calls.catch_asleep(thread.tid)

    def stood_still(self, threads: list[OsThread]) -> bool:
        return self.calls.stood_still(thread.tid for thread in threads)

    def signal(self) -> Signal | None:
        return None
