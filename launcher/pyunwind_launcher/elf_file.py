"""Symbols and sections of an ELF file that a process has mapped."""

from __future__ import annotations

from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_size_t, c_uint64, create_string_buffer

from pyunwind_launcher.shell_library import Function

_lookup = Function("pyu_elf_lookup", c_bool, c_int, c_uint64, c_char_p, POINTER(c_uint64))
_variable_at = Function(
    "pyu_elf_variable_at", c_bool, c_int, c_uint64, c_uint64, c_char_p, c_size_t, POINTER(c_uint64)
)


def variable_at(descriptor: int, start: int, address: int) -> tuple[str, int] | None:
    name, offset = create_string_buffer(256), c_uint64()
    if _variable_at(descriptor, start, address, name, len(name), byref(offset)):
        return name.value.decode("utf-8", "backslashreplace"), offset.value
    return None


def lookup(descriptor: int, start: int, name: str) -> int | None:
    """The address of a symbol, or of a section if the name starts with a dot.

    `start` is where the file's first segment is mapped.
    """
    address = c_uint64()
    return address.value if _lookup(descriptor, start, name.encode(), byref(address)) else None
