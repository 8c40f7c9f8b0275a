"""Stepping into a function of an extension module, and back out of it.

An operator, an attribute or a call can lead to one, by many paths through the interpreter. So the
way in is found by single steps of the machine, which follow all of them.
"""

from __future__ import annotations

import itertools
import os
import re

from pyunwind.debugger import Debugger
from pyunwind.errors import CommandError
from pyunwind.machine import Machine, NativeFrame, OsThread
from pyunwind.stepping.line_step import LineStep, OtherStopError
from pyunwind.threads.native_frames import EVALUATION
from pyunwind.traps.interface import Hit, Stride, TrapKind

# In machine instructions: from the start of a bytecode instruction, and through a binding's code.
_INTERPRETER_STEPS = 1000
_BINDING_STEPS = 20_000
_DEEPEST_CALL = 1000  # native frames, where the one that runs Python is not known
_RESULT_REGISTERS = ("rax", "x0")

_EXTENSION = re.compile(r".*\.(cpython-[^.]*|abi3t?)\.so|(?!lib|linux-|ld-).*\.so")
_BINDING = re.compile(
    r"__Pyx_|decltype|operator (new|delete)|([^<(]* )?(pybind11|std|__gnu_cxx)::|.*@plt$"
)
_HELPER = re.compile(r"_?Py|__pyx_(?!p[wf]_)")  # such as Python.h's inline functions
_HOLDS_LAMBDA = re.compile(r"pybind11::cpp_function::initialize<pybind11_init_")


def _is_in_extension(frame: NativeFrame) -> bool:
    return bool(_EXTENSION.fullmatch(os.path.basename(frame.module or "")))


def _is_binding(frame: NativeFrame) -> bool:
    """Whether it is code of Cython or pybind11 that leads to the function proper."""
    name = frame.function or ""
    return bool(_BINDING.match(name)) and not _HOLDS_LAMBDA.search(name)


def _innermost(machine: Machine, thread: OsThread) -> NativeFrame:
    return next(iter(machine.unwind(thread, 1).frames), NativeFrame(0, 0, None, None))


def step_into_extension(debugger: Debugger, step: LineStep) -> NativeFrame | None:
    """The function at whose entry the thread has stopped, or None if the step ended first."""
    with debugger.target() as target:
        thread = next(each for each in target.threads() if each.tid == step.tid)
        return _find_entry(step, target.machine(), thread)


def _find_entry(step: LineStep, machine: Machine, thread: OsThread) -> NativeFrame | None:
    step.pauses_at_instructions = True
    here, instruction, left = _innermost(machine, thread), None, 0
    binding = 0  # the stack pointer at the entry of a binding's code, until that returns
    while not step.is_done:
        if instruction != step.progress.instructions:
            instruction, left, binding = step.progress.instructions, _INTERPRETER_STEPS, 0
        left -= 1
        step.resume(Stride.INTO if left >= 0 else None)
        before, here = here, _innermost(machine, thread)
        binding = binding if here.sp <= binding else 0
        is_entry = here.sp <= before.sp and (binding or not _is_in_extension(before))
        if left >= 0 and is_entry and _is_in_extension(here):
            if not (_is_binding(here) or (binding and _HELPER.match(here.function or ""))):
                return machine.unwind(thread, 1, with_source=True).frames[0]
            if not binding:
                binding, left = here.sp, _BINDING_STEPS
        elif binding and is_entry and _is_in_extension(before):  # its call of a library
            callers = machine.unwind(thread, 2).frames[1:]
            if any(map(_is_in_extension, callers)):  # LLDB 19 loses it in a Python with DWARF
                step.resume(Stride.OUT)
                here = _innermost(machine, thread)
    return None


def find_extension_caller(
    machine: Machine, thread: OsThread, runner: int | None
) -> NativeFrame | None:
    """The native frame that has called an extension for the Python frame that `runner` runs."""
    unwind = machine.unwind(thread, _DEEPEST_CALL if runner is None else runner + 1)
    below = itertools.takewhile(
        lambda frame: EVALUATION not in (frame.function or ""), unwind.frames
    )
    inside = [index for index, frame in enumerate(below) if _is_in_extension(frame)]
    if not inside:
        return None
    if inside[-1] + 1 == len(unwind.frames):
        raise CommandError(
            "The debugger cannot unwind from this extension to the Python frame that called it.\n"
            "Use py-next to run to that frame's next line."
        )
    return unwind.frames[inside[-1] + 1]


def finish_extension(debugger: Debugger, thread: OsThread, caller: NativeFrame) -> int:
    """Runs until a call returns to that frame. The result is the register that holds its value."""
    values: list[int] = []

    def on_return(hit: Hit) -> str | None:
        if (hit.register("sp") or 0) < caller.sp:  # a deeper call from the same place
            return None
        values.extend(filter(None, map(hit.register, _RESULT_REGISTERS)))
        return ""

    table = debugger.traps()
    trap = table.add(TrapKind.EXECUTE, caller.pc, on_return, tid=thread.tid)
    try:
        outcome = table.run(debugger)
    finally:
        table.remove(trap)
    if outcome.traps != [trap]:
        raise OtherStopError(outcome)
    return values[0] if values else 0
