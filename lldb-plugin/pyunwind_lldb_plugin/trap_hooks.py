"""The places where LLDB lets a script act before it runs a process, or lets go of one.

LLDB leaves its watchpoints in a process from which it detaches, and the next hit kills that process
with SIGTRAP. So ours are disabled before each command that can detach, and as the debugger ends.
"""

from __future__ import annotations

import contextlib
import sys
from typing import Any, Callable, Iterator

import lldb

from pyunwind.errors import CommandError

# Each may also fail or be called off, and leave the process where it is.
_RELEASING = (
    *("process detach", "process launch", "process attach", "process connect", "target delete"),
    *("platform process launch", "platform process attach"),
)
_RESUMING = (
    *("thread continue", "thread until", "thread step-scripted"),
    *(f"thread step-{how}" for how in ("in", "out", "over", "inst", "inst-over")),
)
_HIDDEN_NAME = "pyunwind"

_hooked: set[int] = set()


def require_hooks(debugger: lldb.SBDebugger) -> None:
    if not hasattr(debugger, "AddDestroyCallback"):
        raise CommandError(
            "Python breakpoints and steps need LLDB 19 or later.\nUse a newer LLDB, or GDB."
        )


def install(
    debugger: lldb.SBDebugger,
    before_resume: Callable[[bool], bool],
    before_release: Callable[[bool], None],
) -> None:
    """`before_resume` is told if the command is a plain `continue`, and says if it has done it.

    `before_release` is told if the debugger is ending.
    """
    if debugger.GetID() in _hooked:
        return
    _hooked.add(debugger.GetID())
    interpreter = debugger.GetCommandInterpreter()
    # A hook that returns nothing or False lets the command go ahead.
    interpreter.SetCommandOverrideCallback(
        "process continue", lambda *words: before_resume(len(words) == 2)
    )
    for name in _RESUMING:
        interpreter.SetCommandOverrideCallback(name, lambda *_words: before_resume(False))
    for name in _RELEASING:
        interpreter.SetCommandOverrideCallback(name, lambda *_words: before_release(False))
    debugger.AddDestroyCallback(lambda _id: before_release(True))


def _namespaces(debugger: lldb.SBDebugger) -> tuple[dict[str, Any], dict[str, Any]]:
    main = vars(sys.modules["__main__"])
    return main, main.get(f"{debugger.GetInstanceName()}_dict", {})


@contextlib.contextmanager
def noting_wrappers(debugger: lldb.SBDebugger, names: list[str]) -> Iterator[None]:
    """LLDB wraps each callback in a new function, which it keeps in the session's namespace.

    A wrapper that is running fails if it then finds a name there that `__main__` lacks.
    """
    main, session = _namespaces(debugger)
    before = set(session)
    yield
    names.extend(name for name in session if name not in before and "autogen" in name)
    main.update({name: session[name] for name in names})


def forget_wrappers(debugger: lldb.SBDebugger, names: list[str]) -> None:
    """Each hit copies the whole namespace, so it would grow slower with every step."""
    for namespace in _namespaces(debugger):
        for name in names:
            namespace.pop(name, None)


def hide(target: lldb.SBTarget, point: lldb.SBBreakpoint) -> None:
    """From `breakpoint list`, and from the commands that delete or disable all breakpoints."""
    name = lldb.SBBreakpointName(target, _HIDDEN_NAME)
    name.SetAllowList(False)
    name.SetAllowDelete(False)
    name.SetAllowDisable(False)
    point.AddName(_HIDDEN_NAME)


def hidden_breakpoints(target: lldb.SBTarget) -> list[int]:
    return [point.GetID() for point in target.breakpoint_iter() if point.MatchesName(_HIDDEN_NAME)]


def break_in_loader(target: lldb.SBTarget, callback: str) -> lldb.SBBreakpoint:
    """It is hit after each change to the libraries, and once as a static program starts."""
    point = target.BreakpointCreateByNames(
        ["_dl_debug_state", "__libc_start_main"],
        lldb.eFunctionNameTypeFull,
        lldb.SBFileSpecList(),
        lldb.SBFileSpecList(),
    )
    with noting_wrappers(target.GetDebugger(), []):
        point.SetScriptCallbackFunction(callback)
    hide(target, point)
    return point
