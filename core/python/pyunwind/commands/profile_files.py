"""The -o and --format options of py-sample and py-profile."""

from __future__ import annotations

import argparse
import contextlib
from typing import Iterable

from pyunwind.debugger import Console
from pyunwind.errors import CommandError
from pyunwind.formats import FORMATS, Format, choose_formats
from pyunwind.native.profile import Profile
from pyunwind.output import OutputFile
from pyunwind.text import Style


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        dest="outputs",
        action="append",
        default=[],
        metavar="FILE",
        help="write the profile, in the format that the ending names",
    )
    parser.add_argument(
        "--format", choices=FORMATS, metavar="FORMAT", help="the format of one -o: %(choices)s"
    )


class Saved:
    """What became of the files."""

    def __init__(self) -> None:
        self.written: list[str] = []
        self.notes: list[str] = []  # what the files could not hold
        self.failures: list[str] = []

    def text(self, style: Style) -> str:
        lines = [f"Wrote {style.place(name)}" for name in self.written]
        lines += [style.plain(f"Note on {note}.") for note in self.notes]
        return "".join(f"{line}\n" for line in lines)

    def raise_failures(self) -> None:
        if self.failures:
            raise CommandError("\n".join(self.failures))


class ProfileFiles:
    """A context manager. Entering it refuses bad endings and paths, and changes nothing."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._formats = choose_formats(options.outputs, options.format)
        self._files = [OutputFile(name) for name in options.outputs]
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> ProfileFiles:
        with contextlib.ExitStack() as cleanup:
            for file in self._files:
                cleanup.enter_context(file)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._cleanup.close()

    def save(self, console: Console, profile: Profile, baseline: Profile | None = None) -> Saved:
        """A file that fails costs neither the other files nor the caller's output."""
        saved = Saved()
        for file, file_format in zip(self._files, self._formats):
            try:
                file.write(_export(file_format, profile, baseline))
                saved.written.append(file.name)
                notes = file_format.notes(profile) if file_format.notes else []
                saved.notes += [f"{file.name}: {note.rstrip('.')}" for note in notes]
            except CommandError as failure:
                saved.failures.append(str(failure))
        return saved


def _export(file_format: Format, profile: Profile, baseline: Profile | None) -> Iterable[bytes]:
    if baseline is not None and file_format.export_diff:
        return file_format.export_diff(profile, baseline)
    return file_format.export(profile)
