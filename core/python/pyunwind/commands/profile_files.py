"""The -o and --format options of py-sample and py-profile."""

from __future__ import annotations

import argparse
import contextlib
from typing import Iterable, Iterator

from pyunwind.commands.command import explain
from pyunwind.debugger import Console, raise_if_interrupted
from pyunwind.errors import CommandError
from pyunwind.formats import FORMATS, Format, choose_formats
from pyunwind.profiles.profile_data import Profile
from pyunwind.system.output import OutputFile, WriteError
from pyunwind.views.page import Page


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        dest="outputs",
        action="append",
        default=[],
        metavar="FILE",
        help="write the profile, in the format that its extension names",
    )
    parser.add_argument(
        "--format",
        choices=FORMATS,
        metavar="FORMAT",
        help="the format of a single -o file: %(choices)s",
    )


def check_output_options(options: argparse.Namespace, is_diff: bool = False) -> None:
    choose_formats(options.outputs, options.format, is_diff)


class UnsavedProfile(CommandError):
    def __init__(self, cause: str, command: str) -> None:
        super().__init__(f"{cause}\nThe profile can still be saved, with `{command} -o FILE`.")
        self.cause = cause


class Saved:
    """What became of the files."""

    def __init__(self) -> None:
        self.written: list[str] = []
        self.notes: list[str] = []  # what the files could not hold
        self.failures: list[str] = []

    def lines(self, page: Page) -> list[str]:
        lines = [f"Wrote {page.style.place(name)}" for name in self.written]
        return lines + [line for note in self.notes for line in page.prose(f"Note on {note}.")]

    def failure(self, command: str) -> UnsavedProfile | None:
        """`command` is the one that would export the same profile."""
        return UnsavedProfile(" ".join(self.failures), command) if self.failures else None


class ProfileFiles:
    """A context manager. Entering it refuses bad endings and paths, and changes nothing."""

    def __init__(self, options: argparse.Namespace, is_diff: bool = False) -> None:
        self._formats = choose_formats(options.outputs, options.format, is_diff)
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
        # LLDB goes on reporting the Ctrl-C that ended a run, whose profile is still wanted.
        is_watched = not console.interrupted()
        for index, (file, file_format) in enumerate(zip(self._files, self._formats)):
            try:
                notes = file_format.notes(profile) if file_format.notes else []
                chunks = _export(file_format, profile, baseline)
                file.write(_interruptible(chunks, console) if is_watched else chunks)
            except KeyboardInterrupt:
                missing = ", ".join(repr(each.name) for each in self._files[index:])
                saved.failures.append(f"Interrupted, so did not write {missing}.")
                break
            except WriteError as error:
                saved.failures.append(error.cause)
            except Exception as error:
                words = explain(error).replace("\n", " ")
                saved.failures.append(f"Cannot write {file.name!r}. {words}")
            else:
                saved.written.append(file.name)
                saved.notes += [f"{file.name}: {note.rstrip('.')}" for note in notes]
        return saved


def _interruptible(chunks: Iterable[bytes], console: Console) -> Iterator[bytes]:
    for chunk in chunks:
        raise_if_interrupted(console)
        yield chunk


def _export(file_format: Format, profile: Profile, baseline: Profile | None) -> Iterable[bytes]:
    if baseline is not None and file_format.export_diff:
        return file_format.export_diff(profile, baseline)
    return file_format.export(profile)
