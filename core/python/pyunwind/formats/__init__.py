"""The file formats of a profile."""

from __future__ import annotations

from typing import Callable, Iterable, NamedTuple

from pyunwind.errors import CommandError
from pyunwind.formats import flamegraph, folded, gecko, pprof, pstats, speedscope, tachyon
from pyunwind.profiles.profile_data import Profile


class Format(NamedTuple):
    ending: str
    export: Callable[[Profile], Iterable[bytes]]
    # What a file could not hold, as sentences without their final stop.
    notes: Callable[[Profile], list[str]] | None = None
    # Of a profile and its baseline, for `py-profile --diff`.
    export_diff: Callable[[Profile, Profile], Iterable[bytes]] | None = None


FORMATS = {
    "folded": Format(".folded", folded.export),
    "flamegraph": Format(".html", flamegraph.export, export_diff=flamegraph.export_diff),
    "speedscope": Format(".speedscope.json", speedscope.export, speedscope.notes),
    "gecko": Format(".gecko.json", gecko.export, gecko.notes),
    "pprof": Format(".pprof", pprof.export, pprof.notes),
    "pstats": Format(".pstats", pstats.export, pstats.notes),
    "tachyon": Format(".tach", tachyon.export, tachyon.notes),
}


def choose_formats(files: list[str], name: str | None, is_diff: bool = False) -> list[Format]:
    """The format of each file: the one named, or else the one that its ending stands for."""
    if name is not None and len(files) != 1:
        raise CommandError("--format needs a single -o.\nGive one -o FILE, or leave out --format.")
    formats = [FORMATS[name] if name else _by_ending(file) for file in files]
    for file, chosen in zip(files, formats):
        if is_diff and not chosen.export_diff:
            able = _listed({name: each for name, each in FORMATS.items() if each.export_diff})
            raise CommandError(
                f"The format of {file!r} cannot hold a difference.\n"
                f"Leave out --diff, or write one of: {able}."
            )
    return formats


def _listed(formats: dict[str, Format]) -> str:
    return ", ".join(f"{name} ({each.ending})" for name, each in formats.items())


def _by_ending(file: str) -> Format:
    for candidate in FORMATS.values():
        if file.lower().endswith(candidate.ending):
            return candidate
    known = _listed(FORMATS)
    raise CommandError(
        f"The extension of {file!r} names no format.\n"
        f"Use one of these, by extension or --format: {known}."
    )
