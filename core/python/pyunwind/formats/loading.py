"""Opens a saved profile, whose format is recognised by its content."""

from __future__ import annotations

import os

from pyunwind.debugger import Console, raise_if_interrupted
from pyunwind.errors import CommandError, reason_of
from pyunwind.formats import folded_reader, tachyon
from pyunwind.profiles.profile_data import Profile
from pyunwind.system.regular_files import open_regular

_HEAD_BYTES = 4096
_READABLE = (
    "Give an uncompressed tachyon or folded file, such as `py-sample -o run.tach` writes;"
    " the other formats cannot be read back."
)


def read_profile(name: str, console: Console) -> Profile:
    try:
        return _read(os.path.expanduser(name), console)
    except folded_reader.NotFolded as error:
        if error.is_foreign:
            cause, advice = f"it is not a tachyon or folded file ({error})", _READABLE
        else:
            cause, advice = str(error), "Mend it, or save the profile again."
    except OSError as error:
        cause, advice = reason_of(error), "Check the file's name and permissions."
    except ValueError as error:
        cause, advice = reason_of(error), _READABLE
    raise CommandError(f"Cannot read {name!r}: {cause}.\n{advice}")


def _read(path: str, console: Console) -> Profile:
    with open_regular(path) as stream:
        head = stream.read(_HEAD_BYTES)
        if tachyon.is_tachyon(head) and not _is_text(head):
            return tachyon.read(path, lambda: raise_if_interrupted(console))
        stream.seek(0)
        return folded_reader.read(stream, lambda: raise_if_interrupted(console))


def _is_text(head: bytes) -> bool:
    """A folded file can start with a thread called TACHOMETER."""
    return b";" in head and b"\0" not in head
