"""Opens a saved profile, whose format is recognised by its content."""

from __future__ import annotations

import os
import re

from pyunwind.debugger import Console, raise_if_interrupted
from pyunwind.errors import CommandError, reason_of
from pyunwind.formats import folded_reader, tachyon
from pyunwind.profiles.profile_data import Profile
from pyunwind.system.regular_files import open_regular

_HEAD_BYTES = 4096
_READABLE = "Give a tachyon or folded file, such as sampling with `-o run.tach` writes."
_OTHER_FORMATS = (
    (rb"\x1f\x8b", "compressed with gzip, as a pprof file is"),
    (rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh[1-9]1AY|PK\x03\x04", "compressed"),
    (rb"\x7fELF", "a program or a core file"),
    (rb"MOJ[\x01-\x09]", "in Austin's binary format"),
    (rb"[{\xfb][(\xa8)\xa9][\x01\x03]", "a pstats file"),
    (rb'\s*\{\s*".{0,200}speedscope', "a speedscope file"),
    (rb'\s*\{\s*"meta"\s*:', "a gecko file"),
    (rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:', "JSON"),
    (
        rb"(?i)\s*<(?:!doctype|html|svg|\?xml)[\s>]",
        "a web page or a picture, such as a flame graph",
    ),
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
        encoding = folded_reader.text_encoding(head)
        try:
            if encoding is None:
                raise ValueError("it holds binary data, and is not a tachyon file")
            stream.seek(0)
            return folded_reader.read(stream, encoding, lambda: raise_if_interrupted(console))
        except ValueError:
            # Only now, since a thread's name can start like any of these.
            for pattern, description in _OTHER_FORMATS:
                if re.match(pattern, head, re.DOTALL):
                    raise ValueError(f"it is {description}") from None
            raise


def _is_text(head: bytes) -> bool:
    """A folded file can start with a thread called TACHOMETER."""
    return b";" in head and b"\0" not in head
