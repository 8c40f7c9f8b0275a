"""Turns the frame provider on and off.

LLDB keeps providers for each target, and gives a new target none. It does copy the stop hooks of
its dummy target, so one of those adds the provider at a new target's first stop.
"""

from __future__ import annotations

import importlib
import re

import lldb

from pyunwind.errors import CommandError

_MODULE = "pyunwind_lldb_plugin.frame_provider"  # which only LLDB 22 can import
_providers: list[tuple[lldb.SBTarget, int]] = []
_hooks: dict[int, tuple[str, list[lldb.SBTarget]]] = {}  # its number, and the targets without it


def _provide(target: lldb.SBTarget) -> None:
    if all(target != each for each, _ in _providers):
        name, error = f"{_MODULE}.PythonFrames", lldb.SBError()
        number = target.RegisterScriptedFrameProvider(name, lldb.SBStructuredData(), error)
        if error.Fail():
            raise CommandError(
                f"LLDB refused the Python frames: {error}.\nUse `py-stack --native`."
            )
        _providers.append((target, number))


class ProvideFrames:
    """The stop hook."""

    def __init__(self, _target: object, _arguments: object, _session: object) -> None:
        pass

    def handle_stop(self, context: lldb.SBExecutionContext, _stream: object) -> bool:
        if context.GetTarget().GetDebugger().GetID() in _hooks:
            _provide(context.GetTarget())
        return True


class BacktraceSwitch:
    def __init__(self, debugger: lldb.SBDebugger) -> None:
        self._debugger = debugger

    def is_on(self) -> bool:
        return self._debugger.GetID() in _hooks

    def turn(self, on: bool) -> None:
        if on != self.is_on():
            (self._add if on else self._remove)()

    def _execute(self, command: str, target: lldb.SBTarget) -> str:
        reply, context = lldb.SBCommandReturnObject(), lldb.SBExecutionContext(target)
        self._debugger.GetCommandInterpreter().HandleCommand(command, context, reply)
        return reply.GetOutput() or ""

    def _add(self) -> None:
        if not hasattr(lldb.SBTarget, "RegisterScriptedFrameProvider"):
            raise CommandError(
                "Only LLDB 22 and later let a plugin add frames to `bt`.\n"
                "Use `py-stack --native`, which shows Python and C frames together."
            )
        importlib.import_module(_MODULE).READER.forget()
        targets = list(self._debugger)
        for target in targets:
            _provide(target)
        command = f"target stop-hook add --script-class {__name__}.ProvideFrames"
        number = re.search(r"#(\d+)", self._execute(command, self._debugger.GetDummyTarget()))
        _hooks[self._debugger.GetID()] = number[1] if number else "", targets

    def _remove(self) -> None:
        number, older = _hooks.pop(self._debugger.GetID())
        for target in (self._debugger.GetDummyTarget(), *self._debugger):
            if number and target not in older:
                self._execute(f"target stop-hook delete {number}", target)
            for each, provider in list(_providers):
                if each == target:
                    target.RemoveScriptedFrameProvider(provider)
                    _providers.remove((each, provider))
