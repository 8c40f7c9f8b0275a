"""LLDB 19 writes an exception stream for each thread with a stop reason, which after an attach is
every thread, and then refuses to open a file that has more than one."""

import struct

UNUSED_STREAM, EXCEPTION_STREAM = 0, 6


def drop_extra_exceptions(path):
    with open(path, "r+b") as file:
        count, directory = struct.unpack("<8xII", file.read(16))
        file.seek(directory)
        entries = struct.iter_unpack("<I8x", file.read(12 * count))
        exceptions = [index for index, (kind,) in enumerate(entries) if kind == EXCEPTION_STREAM]
        for index in exceptions[1:]:
            file.seek(directory + 12 * index)
            file.write(struct.pack("<3I", UNUSED_STREAM, 0, 0))
