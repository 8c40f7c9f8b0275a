"""Stacks as one line of JSON."""

from __future__ import annotations

import json
from json.encoder import encode_basestring_ascii as _quote

from pyunwind.model import Location, RuntimeInfo, Snapshot
from pyunwind.selection import PairedThread, Selection


def render_json(
    info: RuntimeInfo, snapshot: Snapshot, selection: Selection, limit: int | None
) -> str:
    head: dict[str, object] = {
        "schema": 1,
        "python": {"version": info.version, "free_threaded": info.free_threaded},
        "phase": info.phase,
        "warning": info.warning,
        "problem": snapshot.problem,
    }
    if selection.stateless and not selection.is_all:
        head["without_state"] = [{"tid": t.tid, "thread": t.number} for t in selection.stateless]
    # Frames far outnumber locations, so each location is encoded once and the text is joined.
    frames = list(map(_frame, snapshot.locations))
    threads = [_thread(thread, frames, limit) for thread in selection.threads]
    return _with_list(head, "threads", threads) + "\n"


def _with_list(head: dict[str, object], key: str, encoded_items: list[str]) -> str:
    return f'{json.dumps(head)[:-1]}, "{key}": [{", ".join(encoded_items)}]}}'


def _frame(location: Location) -> str:
    line = "null" if location.line is None else location.line
    return (
        f'{{"kind": "{location.kind}", "function": {_quote(location.function)}, '
        f'"file": {_quote(location.file)}, "line": {line}}}'
    )


def _thread(thread: PairedThread, frames: list[str], limit: int | None) -> str:
    state, os_thread = thread
    shown = state.frames[:limit]
    head: dict[str, object] = {
        "tid": os_thread.tid if os_thread else None,
        "thread": os_thread.number if os_thread else None,
        "name": state.name,
        "interpreter": state.interpreter,
        "gil": state.gil,
        "verdict": "complete" if state.problem is None else "incomplete",
        "checked_by": state.checked_by,
        "problem": state.problem,
        "omitted_frames": len(state.frames) - len(shown),
    }
    return _with_list(head, "frames", [frames[index] for index in shown])
