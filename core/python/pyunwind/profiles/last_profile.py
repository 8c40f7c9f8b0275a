"""The latest run's profile. It outlives its target, and loading the plugin again keeps it."""

from __future__ import annotations

from typing import NamedTuple

from pyunwind.errors import CommandError
from pyunwind.profiles.profile_data import Profile
from pyunwind.system.origin import Origin


class LastProfile(NamedTuple):
    profile: Profile
    origin: Origin | None


_last: LastProfile | None = None


def keep(profile: Profile, origin: Origin | None) -> None:
    global _last
    _last = LastProfile(profile, origin)


def get() -> LastProfile:
    if _last is None:
        raise CommandError(
            "There is no profile yet.\nTake one with `py-sample`, or give py-profile a saved file."
        )
    return _last
