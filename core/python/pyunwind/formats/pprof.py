"""pprof's format: a `perftools.profiles.Profile` protocol buffer, in gzip.

The numbers are those of the fields in pprof's profile.proto.
"""

from __future__ import annotations

import re
import zlib
from typing import Dict, Iterator

from pyunwind.errors import CommandError
from pyunwind.formats.samples import (
    SpelledStacks,
    batched,
    literal,
    tick_nanoseconds,
    title,
    tracks,
)
from pyunwind.profiles.profile_data import Profile
from pyunwind.text import escape

_GZIP = 16 + zlib.MAX_WBITS
_MAPPING_ID = 1
# pprof puts labels and base names into Graphviz strings as they are, and these would end one.
_DOT_SYNTAX = re.compile(r'"|\\(?=/*$)')


def _varint(value: int) -> bytes:
    value &= 2**64 - 1
    digits = bytearray()
    while value > 0x7F:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    digits.append(value)
    return bytes(digits)


def _numbers(fields: dict[int, int]) -> bytes:
    return b"".join(_varint(field << 3) + _varint(value) for field, value in fields.items())


def _nested(field: int, content: bytes) -> bytes:
    return b"%c%s%s" % (field << 3 | 2, _varint(len(content)), content)


class _Strings(Dict[str, int]):
    """Numbers each text when it is first asked for."""

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))


def _header(profile: Profile, period: int, strings: _Strings) -> Iterator[bytes]:
    def value_type(name: str, unit: str) -> bytes:
        return _numbers({1: strings[name], 2: strings[unit]})

    yield _nested(1, value_type("samples", "count"))
    if period:
        time = value_type(escape(profile.mode or "time"), "nanoseconds")
        yield _nested(1, time) + _nested(11, time) + _numbers({12: period})
    yield _numbers({13: strings[title(profile)]})  # a comment
    # A mapping that has its functions, files and lines keeps pprof from looking for symbols.
    yield _nested(3, _numbers({1: _MAPPING_ID, 5: strings["python"], 7: 1, 8: 1, 9: 1}))


def _locations(profile: Profile, strings: _Strings) -> Iterator[bytes]:
    functions: dict[tuple[str, str], int] = {}
    for number, place in enumerate(profile.locations, 1):
        function = functions.setdefault((place.function, place.file), len(functions) + 1)
        line = _numbers({1: function, 2: place.line or 0})
        yield _nested(4, _numbers({1: number, 2: _MAPPING_ID}) + _nested(4, line))
    # With a system name too, pprof would take `<module>` for a C++ template and strip it.
    for (name, file), number in functions.items():
        path = literal(file, _DOT_SYNTAX)
        yield _nested(5, _numbers({1: number, 2: strings[escape(name)], 4: strings[path]}))


def _samples(profile: Profile, period: int, strings: _Strings) -> Iterator[bytes]:
    spellings = [_varint(index + 1) for index in range(len(profile.locations))]
    stacks = SpelledStacks(profile, spellings, innermost_first=True)
    for track in tracks(profile):
        label = _nested(
            3, _numbers({1: strings["thread"], 2: strings[literal(track.name, _DOT_SYNTAX)]})
        )
        if pid := track.thread.pid:
            label += _nested(3, _numbers({1: strings["process"], 2: strings[str(pid)]}))
        for node, samples in track.counts:
            values = _varint(samples) + (_varint(samples * period) if period else b"")
            yield _nested(2, _nested(1, stacks[node]) + _nested(2, values) + label)


def _fields(profile: Profile, period: int) -> Iterator[bytes]:
    strings = _Strings({"": 0})
    yield from _header(profile, period, strings)
    yield from _locations(profile, strings)
    yield from _samples(profile, period, strings)
    for text in strings:
        yield _nested(6, text.encode())


def export(profile: Profile) -> Iterator[bytes]:
    period = tick_nanoseconds(profile) if profile.interval else 0
    if sum(samples for _, _, samples in profile.counts) * max(period, 1) >= 2**63:
        raise CommandError(
            "The profile's total does not fit pprof's 64-bit numbers.\nSave it as folded."
        )
    compressor = zlib.compressobj(level=1, wbits=_GZIP)
    for chunk in batched(_fields(profile, period)):
        yield compressor.compress(chunk)
    yield compressor.flush()


def notes(profile: Profile) -> list[str]:
    if profile.interval or not profile.counts:
        return []
    return ["the profile has no sampling interval, so the file has counts and no times"]
