"""The shell's standard streams, as the commands' Console."""

from __future__ import annotations

import contextlib
import os
import select

from pyunwind.debugger import Console
from pyunwind.errors import CommandError, reason_of
from pyunwind.source_paths import SourcePaths
from pyunwind.text import Style, console_encoding


def _write_all(descriptor: int, text: str) -> None:
    data = memoryview(text.encode(console_encoding(), "backslashreplace"))
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:  # another program has made the shared stream non-blocking
            select.select([], [descriptor], [])


def events(descriptor: int, mask: int, seconds: float = 0) -> int:
    poller = select.poll()
    poller.register(descriptor, mask)
    return sum(found for _, found in poller.poll(seconds * 1000))


def has_no_reader(descriptor: int) -> bool:
    return bool(events(descriptor, 0) & (select.POLLERR | select.POLLHUP))


def complain(message: str, descriptor: int = 2) -> None:
    lines = filter(None, message.split("\n"))
    with contextlib.suppress(OSError):
        _write_all(descriptor, "".join(f"{Style().plain(line)}\n" for line in lines))


def _names(path: str, descriptor: int) -> bool:
    return os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(descriptor))


class ShellConsole(Console):
    """With `-o /dev/stdout`, it leaves that stream to the file, and writes to standard error."""

    def __init__(self, options: object = None, stdout: int = 1, stderr: int = 2) -> None:
        files = filter(None, [*getattr(options, "outputs", ()), getattr(options, "output", None)])
        self._files_are_stdout = {_names(file, stdout) for file in files}
        self._stdout = stdout
        self._source_paths = SourcePaths(
            getattr(options, "sysroot", None), tuple(getattr(options, "source_map", ()))
        )
        is_taken = True in self._files_are_stdout and not _names(os.devnull, stdout)
        self.descriptor = stderr if is_taken else stdout
        self.is_closed = False  # by its reader, before it had taken everything

    def is_only_output_closed(self) -> bool:
        return self._files_are_stdout == {True} and has_no_reader(self._stdout)

    def write(self, text: str) -> None:
        try:
            _write_all(self.descriptor, text)
        except OSError as error:
            self.is_closed = has_no_reader(self.descriptor)
            if not self.is_closed:
                raise CommandError(
                    f"Cannot write the output: {reason_of(error)}.\nSend it somewhere else."
                ) from None

    def wants_colour(self) -> bool:
        return os.isatty(self.descriptor) and os.environ.get("TERM", "dumb") != "dumb"

    def terminal_width(self) -> int | None:
        with contextlib.suppress(OSError):
            return os.get_terminal_size(self.descriptor).columns or 80
        return None

    def source_paths(self) -> SourcePaths:
        return self._source_paths
