"""Copies arrays, strings and locations out of the library."""

from __future__ import annotations

import ctypes
import struct
from typing import Any, Iterator

from pyunwind.binding import structs
from pyunwind.model import Location

FRAME_KINDS = ("python", "gc", "native", "task")
_SEVERAL_CODES = (1 << 64) - 1


def phrase(text: bytes) -> str:
    """Decodes the library's own words, which may quote the target or be cut inside a character."""
    return text.decode("utf-8", "backslashreplace")


def optional_phrase(text: bytes | None) -> str | None:
    return None if text is None else phrase(text)


def _copy(address: int | None, size: int) -> bytes:
    return ctypes.string_at(address, size) if address and size else b""


def numbers(code: str, address: int | None, count: int) -> tuple[int, ...]:
    return struct.unpack(f"{count}{code}", _copy(address, count * struct.calcsize(code)))


def records(layout: str, address: int | None, count: int) -> Iterator[tuple[Any, ...]]:
    return struct.iter_unpack(layout, _copy(address, count * struct.calcsize(layout)))


def read_strings(catalog: structs.Catalog, first: int = 0) -> list[str]:
    if catalog.string_count == first:
        return []
    starts = numbers("Q", catalog.string_starts + 8 * first, catalog.string_count - first + 1)
    base = starts[0]
    text = _copy((catalog.text or 0) + base, starts[-1] - base)
    bounds = zip(starts, starts[1:])
    return [text[a - base : b - base].decode("utf-8", "surrogatepass") for a, b in bounds]


def read_locations(catalog: structs.Catalog, strings: list[str], first: int = 0) -> list[Location]:
    start = (catalog.locations or 0) + first * struct.calcsize(structs.LOCATION_FORMAT)
    rows = records(structs.LOCATION_FORMAT, start, catalog.location_count - first)
    return [
        Location(
            strings[function],
            strings[file],
            None if line == structs.NO_LINE else line,
            FRAME_KINDS[kind],
        )
        for function, file, line, kind in rows
    ]


def read_codes(catalog: structs.Catalog, locations: list[Location]) -> dict[Location, int]:
    """The address of the code object at each location where just one runs."""
    codes = numbers("Q", catalog.codes, catalog.location_count)
    return {place: code for place, code in zip(locations, codes) if 0 < code < _SEVERAL_CODES}
