"""A flame graph: one HTML page that holds its data, style and script, and needs no network."""

from __future__ import annotations

import base64
import hashlib
import string
from pathlib import Path
from typing import Iterator

from pyunwind.formats.samples import as_json, title
from pyunwind.profiles.profile_data import NO_PARENT, Profile
from pyunwind.profiles.thread_pairs import paired_labels, thread_label
from pyunwind.text import escape

_PAGE = Path(__file__).with_name("flamegraph_page")
_SCRIPTS = ("tree.js", "figures.js", "painter.js", "chart.js", "cursor.js", "page.js")


def export(profile: Profile) -> Iterator[bytes]:
    return _page([profile], [list(map(thread_label, profile.threads))])


def export_diff(profile: Profile, baseline: Profile) -> Iterator[bytes]:
    """Colours each frame by how its share of the samples differs from that in the baseline."""
    return _page([profile, baseline], paired_labels(profile, baseline))


def _page(profiles: list[Profile], thread_labels: list[list[str]]) -> Iterator[bytes]:
    style = _read("page.css")
    script = "\n".join(map(_read, _SCRIPTS))
    parts = {
        "style": style,
        "style_hash": _hash(style),
        "script": script,
        "script_hash": _hash(script),
    }
    before, after = _read("page.html").split("$data")
    yield string.Template(before).substitute(parts).encode()
    # Only a "<" can end a script element, or open a comment in it.
    yield as_json(list(map(_describe, profiles, thread_labels))).replace(b"<", b"\\u003c")
    yield string.Template(after).substitute(parts).encode()


def _describe(profile: Profile, thread_labels: list[str]) -> dict[str, object]:
    """What tree.js reads. It is flat, so that no depth of stack makes either side recurse."""
    files: dict[str, int] = {}
    locations = [
        (escape(place.function), files.setdefault(place.file, len(files)), place.line, place.kind)
        for place in profile.locations
    ]
    return {
        "title": title(profile),
        "files": list(map(escape, files)),
        "locations": locations,
        "parents": [-1 if parent == NO_PARENT else parent for parent, _ in profile.nodes],
        "places": [location for _, location in profile.nodes],
        "threads": _threads(profile, thread_labels),
    }


def _threads(profile: Profile, labels: list[str]) -> list[tuple[str, list[int], list[int]]]:
    """Each thread's label, nodes and their samples. The main thread is the first.

    The page merges the threads that have one label, and compares them between two runs.
    """
    rows: list[tuple[str, list[int], list[int]]] = [(escape(label), [], []) for label in labels]
    for index, node, samples in profile.counts:
        rows[index][1].append(-1 if node == NO_PARENT else node)
        rows[index][2].append(samples)
    order = sorted(range(len(rows)), key=lambda index: not profile.threads[index].is_main)
    return [rows[index] for index in order if any(rows[index][2])]


def _read(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
