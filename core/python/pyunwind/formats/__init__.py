"""The file formats of a profile."""

from __future__ import annotations

from typing import Callable, Iterable, NamedTuple

from pyunwind.errors import CommandError
from pyunwind.formats import folded, gecko, pprof, speedscope
from pyunwind.native.profile import Profile


class Format(NamedTuple):
    ending: str
    export: Callable[[Profile], Iterable[bytes]]
    # What a file could not hold, as sentences without their final stop.
    notes: Callable[[Profile], list[str]] | None = None
    # Of a profile and its baseline, for `py-profile --diff`.
    export_diff: Callable[[Profile, Profile], Iterable[bytes]] | None = None


FORMATS = {
    "folded": Format(".folded", folded.export),
    "speedscope": Format(".speedscope.json", speedscope.export, speedscope.notes),
    "gecko": Format(".gecko.json", gecko.export, gecko.notes),
    "pprof": Format(".pprof", pprof.export, pprof.notes),
}


def choose_formats(files: list[str], name: str | None) -> list[Format]:
    """The format of each file: the one named, or else the one that its ending stands for."""
    if name is None:
        return [_by_ending(file) for file in files]
    if len(files) != 1:
        raise CommandError(
            "--format goes with a single -o.\nGive one -o FILE, or let the endings choose."
        )
    return [FORMATS[name]]


def _by_ending(file: str) -> Format:
    for candidate in FORMATS.values():
        if file.lower().endswith(candidate.ending):
            return candidate
    known = ", ".join(f"{name} ({candidate.ending})" for name, candidate in FORMATS.items())
    raise CommandError(
        f"The ending of {file!r} names no format.\nUse the ending, or --format, of one of: {known}."
    )
