"""Native frames and signals, as text and as JSON."""

from __future__ import annotations

import json
from typing import Iterable

from pyunwind.machine import Signal
from pyunwind.model import Location, ThreadState
from pyunwind.text import Style


def frame_label(state: ThreadState, position: int) -> str:
    """With --native, a frame has the debugger's number, which several can share."""
    if state.numbers is None:
        return str(position)
    number = state.numbers[position] if position < len(state.numbers) else None
    return "?" if number is None else str(number)


def native_text(location: Location, style: Style) -> str:
    from pyunwind.views.cpp_names import short_name  # whose patterns take time to compile

    text = style.plain(short_name(location.function) or f"{location.pc or 0:#x}")
    if location.source:
        file, line = location.source
        text += f" at {style.place(f'{file}:{line}')}"
    return f"{text} {style.note(f'in {location.file}')}" if location.file else text


def native_json(location: Location) -> str:
    names = {"function": location.function or None, "module": location.file or None}
    file, line = location.source or (None, None)
    place = {"pc": f"{location.pc or 0:#x}", "file": file, "line": line}
    return json.dumps({"kind": "native", **names, **place})


def numbered_json(frames: Iterable[str], state: ThreadState) -> Iterable[str]:
    if state.numbers is None:
        return frames
    pairs = zip(frames, state.numbers)
    return (f'{frame[:-1]}, "frame": {json.dumps(number)}}}' for frame, number in pairs)


def signal_lines(signal: Signal | None, style: Style) -> list[str]:
    if signal is None:
        return []
    receiver = f"Thread {signal.thread.number}" if signal.thread else "The process"
    return [style.problem(f"{receiver} received {signal.name}")]


def signal_json(signal: Signal | None) -> dict[str, object] | None:
    if signal is None:
        return None
    number, tid = signal.thread or (None, None)
    return {"name": signal.name, "tid": tid, "thread": number}
