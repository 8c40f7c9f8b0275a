"""Output files: checked before the work starts, and replaced whole or not at all."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import signal
import stat
from typing import TYPE_CHECKING, Iterable, Iterator

from pyunwind.errors import CommandError, reason_of
from pyunwind.system.corefile import ELF_MAGIC, MINIDUMP_MAGIC
from pyunwind.system.regular_files import open_regular

if TYPE_CHECKING:
    import tempfile


class WriteError(CommandError):
    def __init__(self, name: str, reason: str) -> None:
        self.cause = f"Cannot write {name!r}: {reason}."
        super().__init__(
            f"{self.cause}\nGive -o a file in a folder that you can write to, and that has room."
        )


class OutputFile:
    """A context manager. Entering it refuses a path that cannot be written, and changes nothing."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._path = os.path.expanduser(name)
        self._stream: int | None = None  # for what cannot be replaced, such as a pipe

    def __enter__(self) -> OutputFile:
        with self._explaining():
            self._check()
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._stream is not None:
            os.close(self._stream)
            self._stream = None

    def write(self, chunks: Iterable[bytes]) -> None:
        with self._explaining(), _without_write_signals():
            if self._stream is not None:
                _write_to_stream(self._stream, chunks)
                return
            with self._temporary_folder() as folder:
                with open(os.path.join(folder, "new"), "wb") as stream:
                    self._inherit_permissions(stream.fileno())
                    stream.writelines(chunks)
                    stream.flush()
                    os.fsync(stream)
                os.replace(stream.name, self._path)

    def _check(self) -> None:
        if not os.path.basename(self._path):
            raise ValueError("that is not a file's name")
        with contextlib.suppress(FileNotFoundError):
            self._stream = _open_if_stream(self._path)
        if self._stream is None:
            self._path = os.path.realpath(self._path)  # replace what a link names, not the link
            if _holds_a_core_or_program(self._path):
                raise CommandError(
                    f"{self.name!r} is a core or a program, which -o would replace.\n"
                    "Give -o another name."
                )
            self._temporary_folder().cleanup()

    def _temporary_folder(self) -> tempfile.TemporaryDirectory[str]:
        """A file made in it gets the usual permissions, while a temporary file would be private."""
        import tempfile  # which is slow to import

        return tempfile.TemporaryDirectory(prefix=".pyunwind-", dir=os.path.dirname(self._path))

    def _inherit_permissions(self, descriptor: int) -> None:
        with contextlib.suppress(FileNotFoundError):
            older = os.stat(self._path)
            with contextlib.suppress(OSError):  # only root may give a file away
                os.fchown(descriptor, older.st_uid, older.st_gid)
            with contextlib.suppress(PermissionError):  # a file system without modes
                os.fchmod(descriptor, older.st_mode & 0o777)

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            raise WriteError(self.name, reason_of(error)) from None


def _holds_a_core_or_program(path: str) -> bool:
    with contextlib.suppress(OSError, ValueError), open_regular(path) as file:
        return file.read(4) in (ELF_MAGIC, MINIDUMP_MAGIC)
    return False


def _write_to_stream(descriptor: int, chunks: Iterable[bytes]) -> None:
    """Waits for room in `poll`, since a debugger's Ctrl-C only restarts a write that is blocked."""
    room = select.poll()
    room.register(descriptor, select.POLLOUT)
    for chunk in chunks:
        rest = memoryview(chunk)
        while rest:
            room.poll()
            rest = rest[os.write(descriptor, rest) :]


@contextlib.contextmanager
def _without_write_signals() -> Iterator[None]:
    """A closed pipe or `ulimit -f` must fail the write, and not kill the debugger."""
    fatal = {signal.SIGPIPE, signal.SIGXFSZ}
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, fatal)
    try:
        yield
    finally:
        for number in fatal.difference(previous) & signal.sigpending():
            signal.sigwait({number})
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _open_if_stream(path: str) -> int | None:
    """Opens an existing file that must be written in place. None means that it can be replaced."""
    status = os.stat(path)
    for own in (1, 2):
        # /dev/stdout may lead to the debugger's log, which must be neither replaced nor rewound.
        with contextlib.suppress(OSError):
            if os.path.samestat(status, os.fstat(own)):
                return os.dup(own)
    if stat.S_ISREG(status.st_mode) and not path.startswith(("/dev/fd/", "/proc/")):
        if not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        return None
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK | os.O_NOCTTY)
    except OSError as error:
        if error.errno == errno.ENXIO and stat.S_ISFIFO(status.st_mode):
            raise ValueError("nothing reads that FIFO") from None
        raise
    os.set_blocking(descriptor, True)
    return descriptor
