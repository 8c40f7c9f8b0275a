"""Gives the sampler the native frames of a thread, at a stop."""

from __future__ import annotations

from typing import Any, NamedTuple

from pyunwind.binding.merge import NativeStack, UnwindCallback, native_stack
from pyunwind.binding.runtime import Runtime
from pyunwind.binding.sampler import Options
from pyunwind.debugger import Target
from pyunwind.errors import CommandError
from pyunwind.machine import Machine, OsThread, Unwind, UnwindsInC
from pyunwind.threads.pairing import pair_threads


class _Ids(NamedTuple):
    tid: int
    pthread: int
    is_main: bool = False


class _Unwinder:
    def __init__(
        self, target: Target, machine: Machine, runtime: Runtime, shows_plumbing: bool
    ) -> None:
        self._target = target
        self._runtime = runtime
        self._machine = machine
        self._interpreter = self._machine.module_at(runtime.info.address)
        self._shows_plumbing = shows_plumbing
        self._threads: dict[_Ids, OsThread | None] = {}
        self._stack = NativeStack()  # keeps alive what the library is reading
        self.callback = UnwindCallback(runtime.guard.wrap(self._unwind, False))

    def _unwind(self, tid: int, pthread: int, result: Any) -> bool:
        try:
            self._stack = result[0] = self._native_stack(_Ids(tid, pthread))
        except Exception as failure:
            raise CommandError(f"the native unwind failed: {failure}") from failure
        return True

    def _native_stack(self, ids: _Ids) -> NativeStack:
        if self._runtime.is_cancelled:
            raise KeyboardInterrupt
        threads = self._target.threads()
        if self._threads.get(ids) not in threads:
            [self._threads[ids]] = pair_threads([ids], threads, self._target)
        thread = self._threads[ids]
        unwind = self._machine.unwind(thread) if thread else Unwind([])
        return native_stack(unwind, self._interpreter, self._shows_plumbing)


def set_unwinder(options: Options, target: Target, runtime: Runtime, shows_plumbing: bool) -> None:
    """The options keep the callback alive."""
    machine = target.machine()
    if isinstance(machine, UnwindsInC):
        function, options.context = machine.sample_unwinder(runtime.info.address, shows_plumbing)
        options.unwind = UnwindCallback(function)
    else:
        options.unwind = _Unwinder(target, machine, runtime, shows_plumbing).callback
