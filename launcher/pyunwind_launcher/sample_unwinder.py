"""Has the sampler unwind in C, from the copies of threads that each stop makes."""

from __future__ import annotations

import os
from ctypes import byref, c_bool, c_char_p, c_uint64, c_void_p

from pyunwind_launcher.mapped_files import MappedFiles
from pyunwind_launcher.native_unwinder import NativeUnwinder
from pyunwind_launcher.shell_library import Function, address_of
from pyunwind_launcher.stopper import Stopper

_load = Function("pyu_unwinder_load", c_bool, c_void_p, c_uint64, c_void_p)
_create = Function("pyu_sample_unwinder_create", c_void_p, c_void_p, c_void_p, c_uint64, c_bool)
_destroy = Function("pyu_sample_unwinder_destroy", None, c_void_p)


class SampleUnwinder:
    """Every stack has the interpreter and libc, so their tables are read before the first tick."""

    def __init__(
        self,
        unwinder: NativeUnwinder,
        stopper: Stopper,
        files: MappedFiles,
        runtime_address: int,
        shows_plumbing: bool,
    ) -> None:
        self.function = address_of("pyu_sample_unwinder_unwind")
        with unwinder.guard.reraising():
            for module in files.modules:
                if os.path.basename(module.path).startswith(("libc.", "libc-")):
                    _load(unwinder.handle, module.start, byref(c_char_p()))
            self.context: int = _create(
                unwinder.handle, stopper.handle, runtime_address, shows_plumbing
            )
        if not self.context:
            raise MemoryError

    def close(self) -> None:
        _destroy(self.context)
