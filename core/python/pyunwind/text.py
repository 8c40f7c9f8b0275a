"""Makes text from the target safe to show, and colours it."""

from __future__ import annotations

import locale
import os
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyunwind.debugger import Console


def escape_character(character: str) -> str:
    code = ord(character)
    if code < 0x100:
        return f"\\x{code:02x}"
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def escape(text: str) -> str:
    """Escapes what could steer a terminal or hide: controls, bidi marks, surrogates, and so on."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else escape_character(c) for c in text)


def encodable(text: str, encoding: str) -> str:
    return text.encode(encoding, "backslashreplace").decode(encoding)


def console_encoding() -> str:
    """The locale's own encoding. Python's preferred one is UTF-8 even under LC_ALL=C."""
    return locale.nl_langinfo(locale.CODESET)


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
        if not unicodedata.combining(c)
    )


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


class Style:
    """Escapes and colours the parts of the output. The colours are those of GDB's `bt`."""

    def __init__(self, colour: bool = False, encoding: str = "utf-8") -> None:
        self._colour = colour
        self._encoding = encoding

    def plain(self, text: str) -> str:
        text = escape(text)
        return text if text.isascii() else encodable(text, self._encoding)

    def _paint(self, code: str, text: str) -> str:
        text = self.plain(text)
        return f"\x1b[{code}m{text}\x1b[0m" if self._colour else text

    def heading(self, text: str) -> str:
        return self._paint("1", text)

    def function(self, text: str) -> str:
        return self._paint("33", text)

    def place(self, text: str) -> str:
        return self._paint("32", text)

    def note(self, text: str) -> str:
        return self._paint("2", text)

    def problem(self, text: str) -> str:
        return self._paint("31", text)


def console_style(console: Console) -> Style:
    colour = not os.environ.get("NO_COLOR") and console.wants_colour()
    return Style(colour, console_encoding())
