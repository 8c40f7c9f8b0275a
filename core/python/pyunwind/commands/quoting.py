"""A line that is still being typed: its words, and how to go on with the last of them."""

from __future__ import annotations

import re
import shlex
from typing import NamedTuple

_IN_SINGLE, _IN_DOUBLE = r"'[^']*", r'"(?:[^"\\]|\\.)*'
# Plain characters, escapes and closed quotes; then, as the group, a quote that is open.
_LINE = re.compile(
    rf"""(?:[^'"\\]|\\.|{_IN_SINGLE}'|{_IN_DOUBLE}")*({_IN_SINGLE}|{_IN_DOUBLE})?""", re.DOTALL
)


class Unfinished(NamedTuple):
    before: list[str]
    word: str  # unquoted; empty after a blank
    quote: str  # the one that is open, if any


def read_unfinished(line: str) -> Unfinished | None:
    """None if the line ends in half an escape."""
    match = _LINE.fullmatch(line)
    if match is None:
        return None
    quote = (match[1] or "")[:1]
    *before, word = shlex.split(f"{line}{quote}''")  # which is a word even after a blank
    return Unfinished(before, word, quote)


def quoted(text: str, quote: str = "") -> str:
    """What to type for `text`, inside an open `quote` or outside any."""
    if quote == "'":
        return text.replace("'", "'\\''")
    return re.sub(r'["\\]' if quote else r"""[ '"\\]""", r"\\\g<0>", text)
