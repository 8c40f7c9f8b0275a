"""Folds the frames of the standard library and of installed packages, for --own-code."""

from __future__ import annotations

import itertools
from typing import Iterable, Iterator, NamedTuple, Sequence

from pyunwind.library_code import library_name
from pyunwind.model import Location
from pyunwind.text import Style, plural
from pyunwind.views.recursion import Item, Repeat

_MOST_NAMES = 5


class LibraryRun(NamedTuple):
    frames: int
    names: Sequence[str]  # of its packages and modules, innermost first

    def text(self, style: Style) -> str:
        """To follow the number of its first frame."""
        names = ", ".join(self.names[:_MOST_NAMES])
        more = len(self.names) - _MOST_NAMES
        names += f" and {more} more" if more > 0 else ""
        return style.note(f"[{plural(self.frames, 'library frame')} in {names}]")


def _indexes(items: Iterable[Item]) -> Iterator[int]:
    for item in items:
        yield from _indexes(item.body) if isinstance(item, Repeat) else (item,)


def fold_libraries(
    items: Sequence[Item], locations: Sequence[Location]
) -> Iterator[Item | LibraryRun]:
    """A repeat with any other frame in it stays, and its body is for the caller to fold."""

    def names_in(some: Iterable[Item]) -> list[str | None]:
        places = (locations[index] for index in dict.fromkeys(_indexes(some)))
        return [library_name(place.file) if place.kind == "python" else None for place in places]

    for is_library, group in itertools.groupby(items, lambda item: None not in names_in([item])):
        run = list(group)
        if is_library:
            frames = sum(i.frames * i.times if isinstance(i, Repeat) else 1 for i in run)
            yield LibraryRun(frames, list(dict.fromkeys(filter(None, names_in(run)))))
        else:
            yield from run
