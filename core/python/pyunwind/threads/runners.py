"""Finds the native frame that runs each Python frame of a thread."""

from __future__ import annotations

from typing import Optional, Sequence

from pyunwind.binding.merge import merge_frames, native_stack
from pyunwind.machine import Machine, Unwind
from pyunwind.threads.selection import PairedThread

Runners = Sequence[Optional[int]]  # the debugger's numbers; None where it cannot be told


def find_runners(thread: PairedThread, machine: Machine, runtime_address: int) -> Runners:
    state, os_thread = thread
    unwind = machine.unwind(os_thread) if os_thread else Unwind([])
    native = native_stack(unwind, machine.module_at(runtime_address), shows_plumbing=False)
    merged = merge_frames(memoryview(state.anchors).cast("Q"), native)
    return [runner for python, runner in merged if python is not None]
