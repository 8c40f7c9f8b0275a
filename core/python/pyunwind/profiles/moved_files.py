"""Finds a baseline's files in a later profile, whose code may have run from another folder."""

from __future__ import annotations

import collections

from pyunwind.profiles.profile_data import Profile

_MAX_PARTS = 8


def _functions_by_file(profile: Profile) -> dict[str, set[str]]:
    functions = collections.defaultdict(set)
    for place in profile.locations:
        functions[place.file].add(place.function)
    return functions


def _by_ending(files: set[str], parts: int) -> dict[tuple[str, ...], list[str]]:
    groups = collections.defaultdict(list)
    for file in files:
        groups[tuple(file.rsplit("/", parts)[-parts:])].append(file)
    return groups


def moved_files(baseline: Profile, profile: Profile) -> dict[str, str]:
    """Pairs files that only one side has, where just those two have the same end of a path."""
    before, after = _functions_by_file(baseline), _functions_by_file(profile)
    gone, new = set(before) - set(after), set(after) - set(before)
    moved = {}
    for parts in range(_MAX_PARTS, 0, -1):
        successors = _by_ending(new, parts)
        for ending, (old, *rivals) in _by_ending(gone, parts).items():
            if rivals or len(successors[ending]) != 1:
                continue
            [file] = successors[ending]
            # Unrelated files share names such as __init__.py, and functions such as <module>.
            has_evidence = any(not name.startswith("<") for name in before[old] & after[file])
            if parts > 1 or has_evidence or ending[0] in (old, file):
                moved[old] = file
                gone.remove(old)
                new.remove(file)
    return moved


def with_files_moved(baseline: Profile, moved: dict[str, str]) -> Profile:
    places = [each._replace(file=moved.get(each.file, each.file)) for each in baseline.locations]
    return baseline._replace(locations=places)
