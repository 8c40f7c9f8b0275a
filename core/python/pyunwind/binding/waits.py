"""Reads what threads wait for."""

from __future__ import annotations

import struct
from ctypes import POINTER, c_bool, c_size_t, c_void_p, create_string_buffer
from typing import Mapping

from pyunwind.binding import structs
from pyunwind.binding.inspector import Inspector
from pyunwind.binding.library import Function
from pyunwind.machine import FutexCall, OsThread
from pyunwind.model import Wait

_FUTEX_CALL_FORMAT = "6Q"
_WAIT_FORMAT = "QQIIIII???x"
_read = Function(
    "pyu_inspector_read_waits",
    c_bool,
    c_void_p,
    c_void_p,
    c_size_t,
    c_void_p,
    c_bool,
    c_void_p,
    POINTER(structs.Error),
)
_KINDS = (
    *(None, "lock", "rlock", "import", "join", "mutex", "gil"),
    *("condition", "event", "queue", "future", "semaphore", "barrier"),
)
OWNERSHIPS = (
    None,
    "recorded",
    "inferred",
    "doubtful",
    "unknown",
    "gone",
    "unlisted",
    "unreadable",
)


def read_waits(
    inspector: Inspector,
    calls: Mapping[OsThread, FutexCall],
    runners: Mapping[int, OsThread],
    with_names: bool,
) -> dict[OsThread, Wait]:
    """`calls` has every thread, and `runners` the thread of each state, by its handle."""
    threads, none = list(calls), structs.NONE
    indexes: dict[OsThread | None, int] = {thread: index for index, thread in enumerate(threads)}
    of_state = [indexes.get(runners.get(handle), none) for handle in range(len(inspector.threads))]
    pack = struct.Struct(_FUTEX_CALL_FORMAT).pack
    rows = create_string_buffer(len(threads) * struct.calcsize(_WAIT_FORMAT))
    inspector.call(
        _read,
        b"".join([pack(thread.tid, *call) for thread, call in calls.items()]),
        len(threads),
        struct.pack(f"{len(of_state)}I", *of_state),
        with_names,
        rows,
    )
    waits = {}
    made: dict[tuple[int, ...], Wait] = {}  # many threads wait for the same thing
    for thread, row in zip(threads, struct.iter_unpack(_WAIT_FORMAT, rows.raw)):
        address, owner_id, kind, ownership, owner, name, place, *flags = row
        has_timeout, is_global, is_unconfirmed = flags
        if kind or ownership:
            waits[thread] = made[row] = made.get(row) or Wait(
                _KINDS[kind],
                address,
                None if name == none else inspector.strings[name],
                is_global,
                has_timeout,
                OWNERSHIPS[ownership],
                None if owner == none else threads[owner],
                owner_id,
                None if place == none else inspector.locations[place],
                is_unconfirmed,
            )
    return waits
