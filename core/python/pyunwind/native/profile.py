"""A profile, copied out of the library."""

from __future__ import annotations

from ctypes import POINTER, c_void_p
from typing import Iterator, NamedTuple, Protocol

from pyunwind.model import Location
from pyunwind.native import structs
from pyunwind.native.catalog import read_locations, read_strings, records
from pyunwind.native.library import Function

_describe = Function("pyu_profile_describe", POINTER(structs.ProfileView), c_void_p)
destroy_profile = Function("pyu_profile_destroy", None, c_void_p)

NO_PARENT = structs.NONE


class ProfileThread(NamedTuple):
    tid: int
    interpreter: int
    name: str | None
    is_main: bool
    pthread: int = 0


class Timeline(Protocol):
    def runs(self, thread: int) -> Iterator[tuple[int, int, int, int]]:
        """Node, samples, and the first and last time of each run of equal samples, in order.

        Times are nanoseconds from the start of the profile.
        """


class Profile(NamedTuple):
    """Stacks form a tree. A stack is named by its innermost node; parents precede children."""

    locations: list[Location]
    nodes: list[tuple[int, int]]  # parent or NO_PARENT, location
    threads: list[ProfileThread]
    counts: list[tuple[int, int, int]]  # thread, node, samples
    interval: float | None = None  # the seconds that a tick stands for
    python_version: str | None = None
    mode: str | None = None
    timeline: Timeline | None = None

    @classmethod
    def from_handle(cls, handle: c_void_p | int) -> Profile:
        """Copies a pyu_profile. The caller keeps the handle, and destroys it."""
        view = _describe(handle).contents
        catalog = view.catalog.contents
        strings = read_strings(catalog)
        threads = records(structs.PROFILE_THREAD_FORMAT, view.threads, view.thread_count)
        return cls(
            read_locations(catalog, strings),
            list(records(structs.NODE_FORMAT, view.nodes, view.node_count)),
            [
                ProfileThread(
                    tid, interp, None if name == structs.NONE else strings[name], main > 0, pthread
                )
                for tid, interp, name, main, pthread in threads
            ],
            list(records(structs.COUNT_FORMAT, view.counts, view.count_count)),
        )

    def stack(self, node: int) -> Iterator[int]:
        """The locations of a stack, innermost first."""
        while node != NO_PARENT:
            node, location = self.nodes[node]
            yield location
