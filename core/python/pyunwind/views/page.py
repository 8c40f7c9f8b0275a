"""Lays out the views of a profile, so that they fit the terminal."""

from __future__ import annotations

import sys
from typing import Iterable, NamedTuple, Sequence

from pyunwind.model import Location, file_and_line
from pyunwind.text import Style, display_width, plural
from pyunwind.views.fitting import ShortPaths, cut_middle, pad, pieces, wrap

_MIN_WIDTH = 39
_MIN_NAME = 16
_MAX_NAME_COLUMN = 40  # where there is no edge, longer names push their own row out of line


class Row(NamedTuple):
    figures: Sequence[str]
    location: Location
    indent: str = ""
    remark: str = ""  # follows the function's name


def share(samples: int, of: int) -> str:
    return f"{samples / of:.1%}"


def as_text(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


class Page:
    def __init__(self, style: Style, terminal_width: int | None) -> None:
        self.style = style
        # Some terminals start a new line as soon as the last column is filled.
        self.width = max(terminal_width - 1, _MIN_WIDTH) if terminal_width else sys.maxsize

    def prose(self, text: str) -> list[str]:
        return wrap(self.style.plain(text), self.width)

    def note(self, text: str) -> list[str]:
        return list(map(self.style.note, self.prose(f"[{text}]")))

    def warning(self, text: str) -> list[str]:
        return list(map(self.style.problem, self.prose(f"Warning: {text}.")))

    def more(self, hidden: int, noun: str) -> list[str]:
        return self.note(f"and {plural(hidden, f'more {noun}')}") if hidden > 0 else []

    def table(self, headings: Sequence[str], rows: list[Row], files: Iterable[str]) -> list[str]:
        """Figures, a function and its place. A shortened path fits only one of `files`."""
        style = self.style
        title, *figures = _aligned([headings, *(row.figures for row in rows)])
        names = [row.indent + style.plain(row.location.function) + row.remark for row in rows]
        paths = ShortPaths(map(style.plain, set(files)))
        places = [self._places(row.location, paths) for row in rows]
        room = self.width - len(title) - 2
        column = self._name_column(rows, names, places, room)
        place_title = "hottest line" if room - column >= len("hottest line") else ""
        lines = [style.heading(f"{title}{'function':<{column}}  {place_title}".rstrip())]
        for row, start, forms in zip(rows, figures, places):
            place = next((form for form in forms if display_width(form) <= room - column), None)
            name = style.plain(row.location.function) + row.remark
            if self.width != sys.maxsize:
                name = cut_middle(name, (column if place else room + 2) - len(row.indent))
            line = start + row.indent + style.function(name)
            if place:
                line += f"{pad(row.indent + name, column)}  {style.place(place)}"
            lines.append(line)
            if place is None:  # to cut it further would make it ambiguous
                lines += [f"    {style.place(part)}" for part in pieces(forms[-1], self.width - 4)]
        return lines

    def _places(self, location: Location, paths: ShortPaths) -> list[str]:
        forms = paths.forms(self.style.plain(location.file))
        return [file_and_line(location._replace(file=form)) for form in forms]

    def _name_column(
        self, rows: list[Row], names: list[str], places: list[list[str]], room: int
    ) -> int:
        wanted = max(len("function"), *map(display_width, names))
        indent = max(len(row.indent) for row in rows)
        if self.width == sys.maxsize:
            return min(wanted, indent + _MAX_NAME_COLUMN)
        least = min(indent + _MIN_NAME, room)
        # Names give way to every place that can then stay in its row.
        left = [room - display_width(forms[-1]) for forms in places]
        return min(wanted, room, *(each for each in left if each >= least))


def _aligned(rows: list[Sequence[str]]) -> list[str]:
    widths = [max(len("100.0%"), *map(len, column)) for column in zip(*rows)]
    return ["".join(f"{cell:>{width}}  " for cell, width in zip(row, widths)) for row in rows]
