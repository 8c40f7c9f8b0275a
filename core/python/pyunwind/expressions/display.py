"""Values as text. The library prints the target's objects; this adds what an expression made."""

from __future__ import annotations

import sys
from typing import Any, Sequence

from pyunwind.binding.object_parts import Part
from pyunwind.expressions.heap import Derived, Remote

# The library's limits.
_VALUE_CHARACTERS, _FULL_CHARACTERS = 500, 1 << 24
_TEXT_CHARACTERS = 200
_MOST_BITS = 14_000  # near where repr refuses
_BRACKETS: dict[type, Sequence[str]] = {
    tuple: "()",
    list: "[]",
    dict: "{}",
    set: "{}",
    frozenset: ("frozenset({", "})"),
}


def value_text(value: Any, in_full: bool = False) -> str:
    if isinstance(value, Remote):
        return value.heap.parts.text(value.address, Part.FULL_TEXT if in_full else Part.TEXT)
    if isinstance(value, Derived):
        return value.text(in_full)
    if isinstance(value, bytearray):
        return f"bytearray({value_text(bytes(value), in_full)})"
    if isinstance(value, (str, bytes)):
        most = sys.maxsize if in_full else _TEXT_CHARACTERS
        unit = "characters" if isinstance(value, str) else "bytes"
        return repr(value[:most]) + (f"...<{len(value)} {unit}>" if len(value) > most else "")
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        return f"<{'negative ' if value < 0 else ''}int of {value.bit_length()} bits>"
    if isinstance(value, slice):
        return f"slice{value_text((value.start, value.stop, value.step), in_full)}"
    return _container_text(value, in_full) if type(value) in _BRACKETS and value else repr(value)


def _container_text(container: Any, in_full: bool) -> str:
    texts, room = [], _FULL_CHARACTERS if in_full else _VALUE_CHARACTERS
    for item in container.items() if isinstance(container, dict) else zip(container):
        if room <= 0:
            texts.append(f"...<{len(container)} items>")
            break
        texts.append(": ".join(value_text(each, in_full) for each in item))
        room -= len(texts[-1]) + len(", ")
    brackets = _BRACKETS[type(container)]
    comma = "," if isinstance(container, tuple) and len(container) == 1 else ""
    return f"{brackets[0]}{', '.join(texts)}{comma}{brackets[1]}"
