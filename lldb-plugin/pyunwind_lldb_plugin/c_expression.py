"""Evaluates one of LLDB's own expressions to a pointer."""

from __future__ import annotations

import re

import lldb

from pyunwind.debugger import no_pointer


def _evaluate(frame: lldb.SBFrame, expression: str) -> lldb.SBValue:
    """The compiler comes last, since it may set memory aside in the target."""
    if re.fullmatch(r"\$\w+", expression) and frame.FindRegister(expression[1:]).IsValid():
        return frame.FindRegister(expression[1:])
    if re.fullmatch(r"[&*]?[A-Za-z_]\w*(?:(?:\.|->)\w+|\[\d+\])*", expression):
        value = frame.GetValueForVariablePath(expression)
        if value.IsValid():
            return value
    options = lldb.SBExpressionOptions()
    options.SetAllowJIT(False)
    options.SetAutoApplyFixIts(False)
    options.SetSuppressPersistentResult(True)
    return frame.EvaluateExpression(expression, options)


def evaluate_pointer(frame: lldb.SBFrame, expression: str) -> int:
    value = _evaluate(frame, expression)
    if value.GetType().IsReferenceType():
        value = value.Dereference()
    if value.GetError().Fail():
        text = value.GetError().GetCString() or "it has no value"
        errors = re.findall(r"error: (?:<[^>]*>:\d+:\d+: )?(.+)", text)
        raise no_pointer(expression, errors[0] if errors else text)
    if not value.GetType().GetTypeFlags() & (lldb.eTypeIsPointer | lldb.eTypeIsInteger):
        raise no_pointer(expression, f"its type is {value.GetTypeName()}")
    return int(value.GetValueAsUnsigned())
