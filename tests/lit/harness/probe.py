"""Runs inside the debugger, beside the plugin, and tells a test what goes on there."""

import ctypes
import gc
import json
import os
import signal
import sys
import threading
import time
import traceback

from pyunwind.binding.callbacks import Callbacks

_BLOCK = 4096
_HEARING_SECONDS = 20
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


def press_ctrl_c_in(function, caller, until="False"):
    """Presses it when `function` is next called under `caller`, and waits there to be heard: by an
    exception, or until an expression of that function's variables is true."""

    def watch(frame, event, _argument):
        if event != "call" or frame.f_code.co_name != function:
            return
        if any(each.f_code.co_name == caller for each, _ in traceback.walk_stack(frame)):
            sys.setprofile(None)
            threading.setprofile(None)
            os.kill(os.getpid(), signal.SIGINT)
            deadline = time.monotonic() + _HEARING_SECONDS
            while not eval(until, dict(frame.f_locals)) and time.monotonic() < deadline:
                time.sleep(0.001)

    sys.setprofile(watch)
    threading.setprofile(watch)
    _answer(None)


def ctrl_c_handler():
    sys.setprofile(None)
    action = (ctypes.c_size_t * 64)()
    ctypes.CDLL(None).sigaction(int(signal.SIGINT), None, action)
    _answer(action[0])


def python_objects():
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    gc.collect()
    _answer(sys.getallocatedblocks())
