"""A core of a few pages, with every kind of note and segment that the launcher reads."""

import struct

X86_64, AARCH64 = 62, 183
_CODE, _STACK = 0x400000, 0x7F0000
# The indexes of the pc, the stack pointer and the frame pointer.
_REGISTERS = {X86_64: (16, 19, 4), AARCH64: (32, 31, 29)}
_LOAD, _NOTE = 1, 4
_READ_EXECUTE, _READ_WRITE = 5, 6


def _words(*words):
    return struct.pack(f"<{len(words)}Q", *words)


def _note(kind, contents, owner=b"CORE"):
    header = struct.pack("<III8s", len(owner) + 1, len(contents), kind, owner)
    return header + contents + bytes(-len(contents) % 4)


def _thread(machine, tid):
    registers = [0] * 34
    for index, value in zip(_REGISTERS[machine], (_CODE + 8, _STACK, _STACK + 16)):
        registers[index] = value
    status = struct.pack("<12xH18xI76x", 11, tid) + _words(*registers)
    return _note(1, status) + _note(0x53494749, _words(11)) + _note(0x401, _words(1), b"LINUX")


def small_core(machine):
    notes = _thread(machine, 7) + _note(3, struct.pack("<24xI", 7)) + _thread(machine, 8)
    notes += _note(6, _words(9, _CODE, 33, _CODE + 0x1000, 0, 0))
    mappings = _words(2, 0x1000, _CODE, _CODE + 0x1000, 0, _CODE + 0x1000, _CODE + 0x2000, 1)
    notes += _note(0x46494C45, mappings + b"/bin/program\0" * 2)
    stack = b"".join(_words(_STACK + 16 * (depth + 1), _CODE + depth) for depth in range(8))
    segments = [
        (_NOTE, 0, 0, notes, 0),
        (_LOAD, _READ_EXECUTE, _CODE, bytes(64), 0x2000),
        (_LOAD, _READ_WRITE, _STACK, stack, len(stack)),
    ]
    header = struct.pack(
        "<16sHHI8xQ12xHHH6x", b"\x7fELF\2\1\1", 4, machine, 1, 64, 64, 56, len(segments)
    )
    table, contents = b"", b""
    for kind, flags, address, data, size in segments:
        offset = len(header) + 56 * len(segments) + len(contents)
        table += struct.pack("<II", kind, flags) + _words(offset, address, 0, len(data), size, 4)
        contents += data
    return header + table + contents
