"""Presents a debugger's target to the library."""

from __future__ import annotations

import contextlib
import ctypes
import sys
from types import TracebackType
from typing import Any, Callable, Iterator

from pyunwind.binding import structs
from pyunwind.debugger import Console, Target
from pyunwind.system.corefile import CoreGaps

# A debugger allocates a whole read before it tries it, may abort if it cannot, and is deaf to
# Ctrl-C meanwhile. A damaged size can ask for a gigabyte.
_MAX_READ = 1 << 18


class Guard:
    """Carries an exception out of the library's callbacks, where ctypes would discard it.

    The first one is kept in `failure`, and later callbacks fail at once until it is taken.
    """

    def __init__(self) -> None:
        self.failure: BaseException | None = None

    def keep(self, failure: BaseException) -> None:
        if self.failure is None:
            self.failure = failure

    def take(self) -> BaseException | None:
        failure, self.failure = self.failure, None
        return failure

    @contextlib.contextmanager
    def catching(self) -> Iterator[None]:
        """Ctrl-C can strike as a callback is entered, before its `try`. Only a hook sees that."""
        previous_hook = sys.unraisablehook

        def hook(unraisable: Any) -> None:
            if self._is_own_callback(unraisable.exc_traceback):
                self.keep(unraisable.exc_value or unraisable.exc_type())
            else:  # another script's finalizer, which can run amid our callback
                previous_hook(unraisable)

        sys.unraisablehook = hook
        try:
            yield
        finally:
            if sys.unraisablehook is hook:
                sys.unraisablehook = previous_hook

    @contextlib.contextmanager
    def reraising(self) -> Iterator[None]:
        with self.catching():
            yield
        failure = self.take()
        if failure is not None:
            raise failure

    def _is_own_callback(self, traceback: TracebackType | None) -> bool:
        return traceback is not None and traceback.tb_frame.f_locals.get("self") is self

    def wrap(self, function: Callable[..., int], on_failure: int) -> Callable[..., int]:
        def guarded(_context: object, *arguments: object) -> int:
            try:
                if self.failure is None:
                    return function(*arguments)
            except BaseException as failure:
                self.keep(failure)
            return on_failure

        return guarded


class Callbacks:
    """Owns a pyu_target and the functions that it points to."""

    def __init__(self, target: Target, console: Console) -> None:
        self.gaps = CoreGaps(target.kind.core_path)
        self.guard = Guard()
        self.bind(target, console)
        self.struct = structs.Target(
            struct_size=ctypes.sizeof(structs.Target),
            memory=structs.Memory(read=structs.ReadCallback(self.guard.wrap(self._read, False))),
            pointer_size=target.kind.pointer_size,
            big_endian=target.kind.big_endian,
            lookup=structs.LookupCallback(self.guard.wrap(self._lookup, 0)),
            regions=structs.RegionsCallback(self.guard.wrap(self._regions, 0)),
            cancelled=structs.CancelledCallback(self.guard.wrap(self._cancelled, True)),
        )

    def bind(self, target: Target, console: Console) -> None:
        self._target = target
        self._console = console
        self.is_cancelled = False

    def unbind(self) -> None:
        self.guard.take()
        del self._target, self._console

    def _read(self, address: int, buffer: int, size: int) -> bool:
        if self.gaps.overlap(address, size):
            return False
        for done in range(0, size, _MAX_READ):
            part = min(size - done, _MAX_READ)
            data = self._target.read(address + done, part)
            if data is None or len(data) != part:
                return False
            ctypes.memmove(buffer + done, data, part)
        return True

    def _cancelled(self) -> bool:
        return self.is_cancelled or self._console.interrupted()

    def _lookup(self, name: bytes, addresses: Any, capacity: int) -> int:
        found = self._target.lookup(name.decode())[:capacity]
        for index, address in enumerate(found):
            addresses[index] = address
        return len(found)

    def _regions(self, regions: Any, capacity: int) -> int:
        found = self._target.regions()
        for index, region in enumerate(found[:capacity]):
            flags = structs.REGION_WRITABLE * region.writable
            flags |= structs.REGION_FILE * region.maps_file
            regions[index] = structs.Region(region.start, region.end, flags)
        return len(found)
