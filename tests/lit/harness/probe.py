"""Runs inside the debugger, beside the plugin, and tells a test what goes on there."""

import json
import os
import sys

from pyunwind.native.callbacks import Callbacks

_BLOCK = 4096
_read = Callbacks._read
_reads = {}


def _recording_read(self, address, buffer, size):
    # Refused the block around a struct, the library asks for just the struct.
    if size == _BLOCK and address % _BLOCK == 0:
        return False
    _reads[address, size] = None
    return _read(self, address, buffer, size)


def _answer(value):
    os.write(1, json.dumps(value).encode() + b"\n")


def record_reads():
    Callbacks._read = _recording_read
    _answer(None)


def recorded_reads():
    Callbacks._read = _read
    _answer(list(_reads))


def words(addresses):
    """What the debugger itself finds at each address."""
    if "gdb" in sys.modules:
        gdb = sys.modules["gdb"]
        for cache in ("register-cache", "dcache"):
            gdb.execute(f"maint flush {cache}", to_string=True)
        found = [bytes(gdb.selected_inferior().read_memory(at, 8)) for at in addresses]
    else:
        lldb = sys.modules["lldb"]
        process = lldb.debugger.GetSelectedTarget().process
        found = [process.ReadMemory(at, 8, lldb.SBError()) for at in addresses]
    _answer([int.from_bytes(word, "little") for word in found])
