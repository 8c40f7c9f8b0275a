"""Builds tachyon files byte by byte, without the library's writer."""

import ctypes
import struct

from pyunwind.binding import library

REPEAT, FULL, SUFFIX, POP_PUSH = range(4)
NAMES = (b"app.py", b"main", b"work", b"~", b"<native>")
# File, function, and then as signed numbers: line, lines, column, columns. The last is the opcode.
FRAMES = (
    (0, 1, 2, 0, 1, 0, 9),
    (0, 2, 14, 0, 8, 4, 9),
    (0, 2, 14, 2, 30, 3, 1),
    (3, 4, 1, 0, 1, 0, 0),
)


def numbers(*values):
    data = bytearray()
    for value in values:
        digits = [value >> shift & 0x7F for shift in range(0, value.bit_length() or 1, 7)]
        data += bytes([*(digit | 0x80 for digit in digits[:-1]), digits[-1]])
    return bytes(data)


def record(kind, *values, tid=7, interpreter=0, order="<"):
    return struct.pack(f"{order}QIB", tid, interpreter, kind) + numbers(*values)


def compress(data):
    """One zstd frame, by the libzstd that the library is linked with."""
    function = library.load().ZSTD_compress
    function.restype = size = ctypes.c_size_t
    buffer = ctypes.create_string_buffer(len(data) + len(data) // 100 + 100)
    length = function(buffer, size(len(buffer)), data, size(len(data)), 1)
    return buffer.raw[:length]


def build(records, samples, *, order="<", names=NAMES, frames=FRAMES, **claims):
    """`claims` replace what the header or the footer would say."""
    strings = claims.get("strings", b"".join(numbers(len(name)) + name for name in names))
    tables = strings + b"".join(numbers(*frame) for frame in frames)
    header = {
        "magic": 0x54414348,
        "version": 1,
        "python": b"\3\17\1\0",
        "start": 5_000_000,
        "interval": 1000,
        "samples": samples,
        "threads": 2,
        "strings_at": 64 + len(records),
        "frames_at": 64 + len(records) + len(strings),
        "compression": 0,
        "configuration": 3,
    }
    footer = {
        "name_count": len(names),
        "frame_count": len(frames),
        "size": 64 + len(records) + len(tables) + 32,
    }
    head, foot = (
        struct.pack(order + layout, *(claims.get(key, value) for key, value in fields.items()))
        for layout, fields in (("II4sQQQIQQII", header), ("IIQ16x", footer))
    )
    return head + records + tables + foot


def every_kind(order, is_compressed):
    """Seven samples of two threads, of which two are empty."""
    other = {"tid": 0x0102030405, "interpreter": 3, "order": order}
    records = [
        record(REPEAT, 1, 10, 4, **other),
        record(FULL, 10, 36, 1, 0, order=order),
        record(SUFFIX, 1000, 36, 1, 2, 1, 3, order=order),
        record(SUFFIX, 2000, 4, 0, 1, 2, **other),
        record(REPEAT, 0, order=order),
        record(POP_PUSH, 1000, 36, 2, 1, 2, order=order),
        record(POP_PUSH, 1000, 4, 99, 0, **other),
        record(REPEAT, 1, 1000, 37, order=order),
    ]
    data = b"".join(records)
    if is_compressed:
        data = compress(data[:20]) + compress(b"") + compress(data[20:])
    return build(data, 7, order=order, compression=is_compressed)
