"""Stacks as one line of JSON."""

from __future__ import annotations

import json
from json.encoder import encode_basestring_ascii as _quote
from typing import Iterable, Iterator

from pyunwind.model import Location, RuntimeInfo, Snapshot, Waits
from pyunwind.threads.selection import PairedThread, Selection
from pyunwind.views.frame_variables import variable_keys
from pyunwind.views.native import native_json, numbered_json, signal_json
from pyunwind.views.wait_words import wait_json


def render_json(
    info: RuntimeInfo,
    snapshot: Snapshot,
    selection: Selection,
    limit: int | None,
    more: Iterable[str] = (),
) -> Iterator[str]:
    """A thread at a time: one string of many megabytes costs more to allocate than to fill."""
    head: dict[str, object] = {
        "schema": 1,
        **snapshot.identity._asdict(),
        "python": {"version": info.version, "free_threaded": info.free_threaded},
        "phase": info.phase,
        "warning": info.warning,
        "problem": snapshot.problem,
        "gc": snapshot.collections > 0,
    }
    head["signal"] = signal_json(snapshot.signal)
    head["deadlocks"] = [[thread.tid for thread in cycle] for cycle in snapshot.waits.deadlocks]
    head["waits_problem"] = snapshot.waits.problem
    if selection.stateless and not selection.is_all:
        head["without_state"] = [{"tid": t.tid, "thread": t.number} for t in selection.stateless]
    # Frames far outnumber locations, so each location is encoded once.
    encoded = list(map(frame_json, snapshot.locations))
    yield _open_list(head, "threads")
    for index, thread in enumerate(selection.threads):
        shown = thread.state.frames[:limit]
        frames = ", ".join(numbered_json(map(encoded.__getitem__, shown), thread.state))
        opening = _open_list(_thread(thread, len(shown), snapshot.waits), "frames")
        yield f"{', ' if index else ''}{opening}{frames}]}}"
    yield "]"
    yield from more
    yield "}\n"


def _open_list(head: dict[str, object], key: str) -> str:
    """An object's text, up to the first item of a list under one more key."""
    return f'{json.dumps(head)[:-1]}, "{key}": ['


def frame_json(location: Location) -> str:
    if location.kind == "native":
        return native_json(location)
    line = "null" if location.line is None else location.line
    return (
        f'{{"kind": "{location.kind}", "function": {_quote(location.function)}, '
        f'"file": {_quote(location.file)}, "line": {line}{variable_keys(location.variables)}}}'
    )


def _thread(thread: PairedThread, shown: int, waits: Waits) -> dict[str, object]:
    state, os_thread = thread
    wait = os_thread and waits.by_thread.get(os_thread)
    return {
        "tid": os_thread.tid if os_thread else None,
        "thread": os_thread.number if os_thread else None,
        "name": state.name,
        "ident": state.pthread or None,
        "interpreter": state.interpreter,
        "gil": state.gil,
        "waits_for": wait and wait_json(wait),
        "gc": state.gc,
        "exception": state.exception and state.exception._asdict(),
        "verdict": "complete" if state.problem is None else "incomplete",
        "checked_by": state.checked_by,
        "problem": state.problem,
        **({} if state.numbers is None else {"native_problem": state.native_note}),
        "omitted_frames": len(state.frames) - shown,
    }
