"""Finds the repeats in a stack."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple, Sequence, Union

# Three or more copies of up to 100 items. Bounding the period keeps the search linear.
# `\1\1+` fails several times sooner than `\1{2,}`.
_REPEAT = re.compile(r"(.{1,100}?)\1\1+", re.DOTALL)
_MAX_NESTING = 3


class Repeat(NamedTuple):
    body: tuple[Item, ...]
    frames: int  # in one copy of the body, with its own repeats spelled out
    times: int


Item = Union[int, Repeat]


def fold_recursion(frames: Sequence[int]) -> Sequence[Item]:
    items: Sequence[Item] = frames
    for _ in range(_MAX_NESTING):
        folded = _fold_once(items)
        if len(folded) == len(items):
            break
        items = folded
    return items


def _fold_once(items: Sequence[Item]) -> Sequence[Item]:
    distinct = set(items)
    if len(distinct) == len(items) or len(distinct) > sys.maxunicode:
        return items
    # One character an item lets the regular expression engine do the search, in C.
    letters = {item: chr(code) for code, item in enumerate(distinct)}
    folded: list[Item] = []
    done = 0
    for match in _REPEAT.finditer("".join(map(letters.__getitem__, items))):
        body = tuple(items[match.start() : match.end(1)])
        frames = sum(item.frames * item.times if isinstance(item, Repeat) else 1 for item in body)
        folded += items[done : match.start()]
        folded.append(Repeat(body, frames, (match.end() - match.start()) // len(body)))
        done = match.end()
    folded += items[done:]
    return folded
