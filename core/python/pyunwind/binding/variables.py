"""Copies the variables of frames out of the library."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, Sequence

from pyunwind.binding import structs
from pyunwind.binding.catalog import records
from pyunwind.model import Location, Variables


class VariableBinder:
    """Gives a frame a location of its own for each set of values, so that only equal ones fold."""

    def __init__(self, locations: list[Location], strings: list[str], most_frames: int) -> None:
        self._locations = locations
        self._strings = strings
        self._most_frames = most_frames
        self._known: dict[object, int] = {}

    def bind(self, frames: Sequence[int], address: int | None, count: int) -> Sequence[int]:
        """Takes an array of pyu_variable, and returns the frames' new locations."""
        by_frame: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for number, name, value in records(structs.VARIABLE_FORMAT, address, count):
            by_frame[number].append((name, value))
        bound = list(frames)
        places = (at for at, index in enumerate(frames) if self._locations[index].kind == "python")
        for number, at in zip(range(self._most_frames), places):
            key = (frames[at], *by_frame.pop(number, ()))
            bound[at] = self._known.setdefault(key, len(self._locations))
            if bound[at] == len(self._locations):
                variables = self._variables(key[1:])
                self._locations.append(self._locations[frames[at]]._replace(variables=variables))
        return bound

    def _variables(self, pairs: Iterable[tuple[int, int]]) -> Variables:
        values, problem = [], None
        for name, value in pairs:
            if name == structs.NONE:
                problem = self._strings[value]
            else:
                values.append((self._strings[name], self._strings[value]))
        return Variables(tuple(values), problem)
