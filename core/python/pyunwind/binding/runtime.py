"""Opens the CPython runtime of a debugger's target, on the fastest read path that is safe."""

from __future__ import annotations

import contextlib
from ctypes import POINTER, byref, c_bool, c_char_p, c_uint64, c_void_p
from typing import Any, Callable

from pyunwind.binding import structs
from pyunwind.binding.callbacks import Callbacks
from pyunwind.binding.catalog import optional_phrase, phrase
from pyunwind.binding.library import Function
from pyunwind.binding.structs import Status
from pyunwind.debugger import Console, Target, TargetKind
from pyunwind.errors import INTERRUPTED, CommandError, NotPythonError
from pyunwind.model import RuntimeInfo

_ERROR = POINTER(structs.Error)
_process_open = Function("pyu_process_open", c_bool, c_uint64, POINTER(c_void_p), _ERROR)
_process_destroy = Function("pyu_process_destroy", None, c_void_p)
_process_is_our_tracee = Function("pyu_process_is_our_tracee", c_bool, c_void_p)
_process_memory = Function("pyu_process_memory", POINTER(structs.Memory), c_void_p)
_process_read_path = Function("pyu_process_read_path", c_char_p, c_void_p)
_open = Function("pyu_runtime_open", c_bool, POINTER(structs.Target), POINTER(c_void_p), _ERROR)
_destroy = Function("pyu_runtime_destroy", None, c_void_p)
_is_current = Function("pyu_runtime_is_current", c_bool, c_void_p)
_describe = Function("pyu_runtime_describe", POINTER(structs.RuntimeInfo), c_void_p)

_PHASES = ("not-started", "starting", "running", "finalizing", "finalized")
_RELEASE_LEVELS = {0xA: "a", 0xB: "b", 0xC: "rc"}
_NEXT_STEPS: dict[int, str] = {
    Status.NO_MEMORY: "Free some memory and try again.",
    Status.UNREADABLE: "Check that the process is still there, or that the core is complete.",
    Status.CORRUPT: "Try again later, or use a debugger's `bt` for the native stack.",
    Status.NOT_PYTHON: "Select a Python process, or let this one run until it has loaded Python.",
    Status.UNSUPPORTED: "pyunwind's README lists the Pythons that it can read.",
    Status.LIMIT: "Use a debugger's `bt` for the native stack.",
    Status.SYSTEM: "Fix that and try again.",
}


def command_error(error: structs.Error, next_step: str | None = None) -> CommandError:
    if error.status == Status.CANCELLED:
        return CommandError(INTERRUPTED)
    cause = phrase(error.message)
    next_step = next_step or _NEXT_STEPS.get(
        error.status, "This is a bug in pyunwind; please report it."
    )
    kind = NotPythonError if error.status == Status.NOT_PYTHON else CommandError
    return kind(f"{cause[:1].upper()}{cause[1:]}.\n{next_step}")


def version_text(hexversion: int) -> str | None:
    if not hexversion:
        return None
    major, minor, micro, release = hexversion.to_bytes(4, "big")
    level = _RELEASE_LEVELS.get(release >> 4)
    return f"{major}.{minor}.{micro}" + (f"{level}{release & 0xF}" if level else "")


class Runtime:
    def __init__(self, target: Target, console: Console) -> None:
        with contextlib.ExitStack() as cleanup:
            self._open(target, console, cleanup)
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def bind(self, target: Target, console: Console) -> None:
        """Serves a later command: a target and a console last for one only."""
        self._callbacks.bind(target, console)

    def unbind(self) -> None:
        self._callbacks.unbind()

    def is_current(self) -> bool:
        with self.guard.reraising():
            return bool(_is_current(self.handle))

    def _open(self, target: Target, console: Console, cleanup: contextlib.ExitStack) -> None:
        self.handle = c_void_p()
        self.process: c_void_p | None = None  # the direct reader
        self.runs_free = bool(target.kind.direct)  # no debugger keeps the target stopped
        self.greenlet_search = c_void_p()  # owned by whoever made it
        self._callbacks = Callbacks(target, console)
        self._is_mapped_core = bool(target.kind.core_memory)
        self.guard = self._callbacks.guard
        # Why reads go through the debugger; None with the direct reader.
        self.indirect_reason = self._use_direct_reader(target.kind, cleanup)
        cleanup.callback(_destroy, self.handle)
        self.call(_open, byref(self._callbacks.struct), byref(self.handle))
        info = _describe(self.handle).contents
        warnings = (self._callbacks.gaps.warning, optional_phrase(info.warning))
        self.info = RuntimeInfo(
            address=info.address,
            version=version_text(info.version),
            free_threaded=info.free_threaded,
            phase=_PHASES[info.phase],
            found_by=phrase(info.found_by or b""),
            layout_source=phrase(info.layout_source or b""),
            checks=phrase(info.checks or b""),
            features=phrase(info.features or b""),
            warning="; ".join(filter(None, warnings)) or None,
        )

    @property
    def read_path(self) -> str:
        if self._is_mapped_core:
            return "direct, from the mapped core file"
        if self.process is None:
            return f"through the debugger ({self.indirect_reason})"
        return f"direct, by {phrase(_process_read_path(self.process))}"

    @property
    def cut_warning(self) -> str | None:
        """Of a core that has lost its end."""
        return self._callbacks.gaps.warning

    def cancel(self) -> None:
        """From any thread: gives up the read in progress, and later ones."""
        self._callbacks.is_cancelled = True

    @property
    def is_cancelled(self) -> bool:
        return self._callbacks.is_cancelled

    def call(
        self, function: Callable[..., Any], *arguments: object, if_unsupported: str | None = None
    ) -> None:
        """Calls a function whose last parameter is a pyu_error, and raises if it fails.

        `if_unsupported` is the next step when the call itself asks too much of the target.
        """
        error = structs.Error()
        with self.guard.reraising():
            succeeded = function(*arguments, byref(error))
        if succeeded:
            return
        cut = self.cut_warning
        if cut and error.status not in (Status.CANCELLED, Status.NO_MEMORY):
            raise CommandError(
                f"{cut.capitalize()}, and {phrase(error.message)}.\n"
                "Get a complete core: check `ulimit -c` and the free disk space."
            )
        raise command_error(error, if_unsupported if error.status == Status.UNSUPPORTED else None)

    def _use_direct_reader(self, kind: TargetKind, cleanup: contextlib.ExitStack) -> str | None:
        """Returns why it cannot be used, if so."""
        if kind.direct:
            self.process = c_void_p(kind.direct.process)
            self._callbacks.struct.memory = structs.Memory.from_address(kind.direct.memory)
            return None
        if kind.core_memory:
            self._callbacks.struct.memory = structs.Memory.from_address(kind.core_memory)
        if kind.is_core:
            return "the target is a core file"
        if kind.is_remote:
            return "the target is remote"
        process, error = c_void_p(), structs.Error()
        cleanup.callback(_process_destroy, process)
        if not _process_open(kind.pid, byref(process), byref(error)):
            return phrase(error.message)
        if not _process_is_our_tracee(process):
            return f"this debugger does not trace process {kind.pid} on this host"
        self.process = process
        self._callbacks.struct.memory = _process_memory(process).contents
        return None
