"""Evaluates one of GDB's own expressions to a pointer."""

from __future__ import annotations

import contextlib

import gdb

from pyunwind.debugger import no_pointer, refuse_assignment
from pyunwind_gdb_plugin.changes import change
from pyunwind_gdb_plugin.query import execute


def evaluate_pointer(expression: str) -> int:
    with contextlib.ExitStack() as cleanup:
        change(cleanup, "may-call-functions", "off")
        change(cleanup, "may-write-memory", "off")
        try:
            # GDB cannot forbid writes to registers while it has a process.
            refuse_assignment(expression, execute(f"macro expand {' '.join(expression.split())}"))
            value = gdb.parse_and_eval(expression)
            if value.type.code == gdb.TYPE_CODE_REF:
                value = value.referenced_value()
            if value.type.strip_typedefs().code not in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_INT):
                raise no_pointer(expression, f"its type is {value.type}")
            return int(value) % 2**64
        except gdb.error as error:
            raise no_pointer(expression, str(error)) from None
