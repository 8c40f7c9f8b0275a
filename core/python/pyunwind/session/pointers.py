"""The value behind a `PyObject *` that a debugger is about to print."""

from __future__ import annotations

from pyunwind.debugger import Debugger
from pyunwind.errors import CommandError
from pyunwind.session.inferior import open_session
from pyunwind.text import Style, console_encoding

# PyObject, its struct, and those of the interpreter and NumPy that start with one.
OBJECT_TYPES = r"(struct )?(_object|Py[A-Za-z]*Object)"


def pointer_text(debugger: Debugger, address: int) -> str | None:
    """None unless a live object is there. The debugger then prints the address, as it would."""
    if not address:
        return None
    try:
        with debugger.target() as target, open_session(target, debugger) as session:
            if not session.inspector.is_object(address):
                return None
            return Style(encoding=console_encoding()).plain(session.inspector.read_value(address))
    except CommandError:
        return None
