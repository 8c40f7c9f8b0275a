"""Presents a debugger's target to the library."""

from __future__ import annotations

import contextlib
import ctypes
import sys
from typing import Any, Callable, Iterator

from pyunwind.binding import structs
from pyunwind.debugger import Console, Target
from pyunwind.system.corefile import CoreGaps

# A debugger allocates a whole read before it tries it, may abort if it cannot, and is deaf to
# Ctrl-C meanwhile. A damaged size can ask for a gigabyte.
_MAX_READ = 1 << 18


class Guard:
    """Carries an exception out of the library's callbacks, where ctypes would discard it.

    The first one is kept, every later callback fails at once, and `reraising` raises it when the
    library has returned.
    """

    def __init__(self) -> None:
        self._failure: BaseException | None = None

    @contextlib.contextmanager
    def reraising(self) -> Iterator[None]:
        # Ctrl-C can strike as a callback is entered, before its `try`. Only this hook sees that.
        previous_hook, sys.unraisablehook = sys.unraisablehook, self._keep_unraisable
        try:
            yield
        finally:
            sys.unraisablehook = previous_hook
        failure, self._failure = self._failure, None
        if failure is not None:
            raise failure

    def _keep_unraisable(self, unraisable: Any) -> None:
        self._failure = self._failure or unraisable.exc_value or unraisable.exc_type()

    def wrap(self, function: Callable[..., int], on_failure: int) -> Callable[..., int]:
        def guarded(_context: object, *arguments: object) -> int:
            try:
                if self._failure is None:
                    return function(*arguments)
            except BaseException as failure:
                self._failure = failure
            return on_failure

        return guarded


class Callbacks:
    """Owns a pyu_target and the functions that it points to."""

    def __init__(self, target: Target, console: Console) -> None:
        self._target = target
        self._console = console
        self.is_cancelled = False
        self.gaps = CoreGaps(target.kind.core_path)
        self.guard = Guard()
        self.struct = structs.Target(
            struct_size=ctypes.sizeof(structs.Target),
            memory=structs.Memory(read=structs.ReadCallback(self.guard.wrap(self._read, False))),
            pointer_size=target.kind.pointer_size,
            big_endian=target.kind.big_endian,
            lookup=structs.LookupCallback(self.guard.wrap(self._lookup, 0)),
            regions=structs.RegionsCallback(self.guard.wrap(self._regions, 0)),
            cancelled=structs.CancelledCallback(self.guard.wrap(self._cancelled, True)),
        )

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
