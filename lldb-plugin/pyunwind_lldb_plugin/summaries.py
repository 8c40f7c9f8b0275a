"""A `PyObject *` as its value, wherever LLDB prints one."""

from __future__ import annotations

import lldb

from pyunwind.session.pointers import OBJECT_TYPES, pointer_text
from pyunwind_lldb_plugin.adapter import LldbDebugger

_CATEGORY = "pyunwind"


def summarise(value: lldb.SBValue, _session: object) -> str:
    target = value.GetTarget()
    context = lldb.SBExecutionContext(value.GetProcess())
    debugger = LldbDebugger(target.GetDebugger(), context, lldb.SBCommandReturnObject())
    return pointer_text(debugger, value.GetValueAsUnsigned(0)) or ""


class Summaries:
    def __init__(self, debugger: lldb.SBDebugger) -> None:
        self._debugger = debugger

    def is_on(self) -> bool:
        return bool(self._debugger.GetCategory(_CATEGORY).GetEnabled())

    def turn(self, on: bool) -> None:
        self._debugger.DeleteCategory(_CATEGORY)
        if on:
            # Without these a `PyObject **` would match too, and be read as an object.
            options = lldb.eTypeOptionSkipPointers | lldb.eTypeOptionSkipReferences
            summary = lldb.SBTypeSummary.CreateWithFunctionName(
                f"{__name__}.summarise", options | lldb.eTypeOptionCascade
            )
            pattern = rf"^(const )?{OBJECT_TYPES} \*( ?(const|volatile|restrict))*$"
            category = self._debugger.CreateCategory(_CATEGORY)
            category.AddTypeSummary(lldb.SBTypeNameSpecifier(pattern, True), summary)
            category.SetEnabled(True)
