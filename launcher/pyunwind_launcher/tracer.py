"""Holds and resumes a process's threads with ptrace. Only one thread may use it."""

from __future__ import annotations

import contextlib
import ctypes
import os
import struct
from typing import Collection, Iterable

from pyunwind.system import procfs

_CONT, _DETACH = 7, 17
_GETSIGINFO, _GETREGSET, _SEIZE, _INTERRUPT = 0x4202, 0x4204, 0x4206, 0x4207
_EVENT_CLONE, _EVENT_EXEC = 3, 4
_WALL = 0x40000000
_SENDER = struct.Struct("16xi108x")  # si_pid in a siginfo_t
# The register set that has the thread pointer, and its index there.
_THREAD_POINTERS = {"x86_64": (1, 21), "aarch64": (0x401, 0)}

_call = ctypes.CDLL(None, use_errno=True).ptrace
_call.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)


def _ptrace(request: int, tid: int, address: int = 0, data: object = 0) -> None:
    """A thread may be killed at any time, which a later wait reports."""
    if _call(request, tid, address, data) < 0:
        with contextlib.suppress(ProcessLookupError):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class Tracer:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._running: set[int] = set()
        self.held: dict[int, int] = {}  # the signal that each thread is stopped for, or 0
        self.has_execed = False
        self.last_exit = 0  # a wait status

    def attach(self) -> None:
        """Raises OSError. A thread can start another before it is held, so this looks again."""
        seen: set[int] = set()
        while new := set(procfs.thread_ids(self._pid)) - seen:
            seen |= new
            for tid in new:
                self._seize(tid)
            self._hold()

    def _seize(self, tid: int) -> None:
        try:
            _ptrace(_SEIZE, tid, data=1 << _EVENT_CLONE | 1 << _EVENT_EXEC)
        except PermissionError:
            if procfs.is_live(self._pid, tid) and not self._is_traced(tid):
                raise
        if self._is_traced(tid) and tid not in self.held:
            self._running.add(tid)

    def _is_traced(self, tid: int) -> bool:
        return procfs.status(self._pid, tid).get("TracerPid") == str(os.getpid())

    def _wait(self) -> int | None:
        """Takes one event. Returns the thread, if it has stopped."""
        try:
            tid, status = os.waitpid(-1, _WALL)
        except ChildProcessError:
            self._running.clear()
            return None
        self._running.discard(tid)
        if not os.WIFSTOPPED(status):
            self.held.pop(tid, None)
            self.last_exit = status
            return None
        event = status >> 16
        if event == _EVENT_EXEC:  # the other threads are gone, and this one has the process's id
            self.has_execed = True
            self._running.clear()
            self.held.clear()
        elif event == _EVENT_CLONE:
            new = set(procfs.thread_ids(self._pid)).difference(self.held, self._running)
            self._running.update(filter(self._is_traced, new))
        self.held[tid] = 0 if event else os.WSTOPSIG(status)
        return tid

    def _hold(self) -> None:
        for tid in self._running:  # a thread that starts later stops by itself
            _ptrace(_INTERRUPT, tid)
        while self._running:
            self._wait()

    def _resume(self, tid: int) -> None:
        _ptrace(_CONT, tid, data=self.held.pop(tid))
        self._running.add(tid)

    def run(self, tids: Iterable[int], until: Collection[int]) -> None:
        """Resumes those threads until an exec, their exit, or one of those signals."""
        for each in list(tids):
            self._resume(each)
        while self._running:
            if tid := self._wait():
                if self.has_execed or self.held[tid] in until:
                    break
                self._resume(tid)
        self._hold()

    def detach(self) -> None:
        """Each thread gets the signal that it is stopped for."""
        while self.held:
            tid, number = self.held.popitem()
            _ptrace(_DETACH, tid, data=number)

    def sender(self, tid: int) -> int:
        info = ctypes.create_string_buffer(_SENDER.size)
        _ptrace(_GETSIGINFO, tid, data=info)
        return int(_SENDER.unpack(info.raw)[0])

    def thread_pointer(self, tid: int) -> int | None:
        if os.uname().machine not in _THREAD_POINTERS:
            return None
        kind, index = _THREAD_POINTERS[os.uname().machine]
        words = (ctypes.c_uint64 * (index + 1))()
        vector = (ctypes.c_size_t * 2)(ctypes.addressof(words), ctypes.sizeof(words))
        _ptrace(_GETREGSET, tid, kind, vector)
        return words[index] or None
