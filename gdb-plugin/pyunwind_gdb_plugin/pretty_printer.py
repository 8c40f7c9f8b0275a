"""A `PyObject *` as its value, wherever GDB prints one."""

from __future__ import annotations

import re

import gdb

from pyunwind.session.pointers import OBJECT_TYPES, pointer_text
from pyunwind_gdb_plugin.adapter import GdbDebugger

_OBJECT_TYPE = re.compile(OBJECT_TYPES)


class _Text:
    def __init__(self, text: str) -> None:
        self._text = text

    def to_string(self) -> str:
        return self._text


def _points_to_object(pointer: gdb.Type) -> bool:
    if pointer.code != gdb.TYPE_CODE_PTR:
        return False
    target = pointer.target()
    names = target.unqualified().name, target.strip_typedefs().tag
    return any(name and _OBJECT_TYPE.fullmatch(name) for name in names)


class PrettyPrinter:
    name = "pyunwind"
    subprinters = None
    enabled = True

    def is_on(self) -> bool:
        return self in gdb.pretty_printers and self.enabled

    def turn(self, on: bool) -> None:
        self.enabled = True
        if self in gdb.pretty_printers:
            gdb.pretty_printers.remove(self)
        if on:
            gdb.pretty_printers.insert(0, self)

    def __call__(self, value: gdb.Value) -> _Text | None:
        try:
            if not _points_to_object(value.type.strip_typedefs()):
                return None
            address = int(value)
        except gdb.error:  # it is optimised out, or unreadable itself
            return None
        text = pointer_text(GdbDebugger(from_tty=False), address)
        return None if text is None else _Text(text)


PRETTY_PRINTER = PrettyPrinter()
