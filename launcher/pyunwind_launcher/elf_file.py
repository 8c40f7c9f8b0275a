"""Symbols and sections of an ELF file that a process has mapped."""

from __future__ import annotations

from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_uint64

from pyunwind_launcher.shell_library import Function

_lookup = Function("pyu_elf_lookup", c_bool, c_int, c_uint64, c_char_p, POINTER(c_uint64))


def lookup(descriptor: int, start: int, name: str) -> int | None:
    """The address of a symbol, or of a section if the name starts with a dot.

    `start` is where the file's first segment is mapped.
    """
    address = c_uint64()
    return address.value if _lookup(descriptor, start, name.encode(), byref(address)) else None
