"""CPython's binary profile, as `python -m profiling.sampling` writes and replays it."""

from __future__ import annotations

from pyunwind.errors import CommandError
from pyunwind.native.profile import Profile


def is_tachyon(head: bytes) -> bool:
    return head[:4] in (b"HCAT", b"TACH")


def read(path: str) -> Profile:
    raise CommandError(f"Cannot read {path!r}: it is a tachyon file.\nSave it as folded.")
