"""Stacks as text, with equal stacks and recursion folded."""

from __future__ import annotations

from typing import Sequence

from pyunwind.machine import CRASH_SIGNALS, OsThread
from pyunwind.model import RuntimeInfo, Snapshot, ThreadState, Waits
from pyunwind.system.sources import Sources
from pyunwind.text import Style, plural
from pyunwind.threads.selection import PairedThread, Selection
from pyunwind.views.frame_text import aside, frame_lines
from pyunwind.views.library_frames import LibraryRun, fold_libraries
from pyunwind.views.native import frame_label, native_text, signal_lines
from pyunwind.views.recursion import Item, Repeat, fold_recursion
from pyunwind.views.wait_words import WaitText, likeness
from pyunwind.views.words import PHASES, exception_note, runtime_title, warning_lines

GIL_NOTES = {"holds": "holds the GIL", "waits": "waits for the GIL"}


class StackText:
    def __init__(
        self, snapshot: Snapshot, sources: Sources | None, style: Style, own_code: bool = False
    ) -> None:
        self._own_code = own_code
        self._snapshot = snapshot
        self._sources = sources
        self._style = style
        self._waits = WaitText(snapshot.waits)
        self._frames: dict[int, str] = {}
        self._why_stateless = "no Python thread state"
        self._names_interpreters = any(state.interpreter for state in snapshot.threads)

    def render(self, info: RuntimeInfo, selection: Selection, limit: int | None) -> str:
        # A state that was not read, or not paired, may be a stateless thread's.
        if selection.unpaired or self._snapshot.problem:
            self._why_stateless = "matched to no Python thread state"
        paragraphs = [self._preamble(info, selection), *self._waits.deadlocks(self._style)]
        crashed = self._crashed_outside_python(selection)
        if crashed:
            paragraphs += self._crash(crashed, selection, limit)
            selection = selection._replace(
                threads=[thread for thread in selection.threads if thread.os_thread != crashed],
                stateless=[thread for thread in selection.stateless if thread != crashed],
            )
        for group in _group_equal_stacks(selection.threads, self._snapshot.waits):
            paragraphs.append([self._heading(group), *self.stack_lines(group[0].state, limit)])
        stateless: dict[object, list[OsThread]] = {}
        for thread in selection.stateless:
            wait = self._snapshot.waits.by_thread.get(thread)
            stateless.setdefault(likeness(wait), []).append(thread)
        paragraphs += [
            [self._stateless(selection._replace(stateless=s))] for s in stateless.values()
        ]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"

    def _crashed_outside_python(self, selection: Selection) -> OsThread | None:
        signal, locations = self._snapshot.signal, self._snapshot.locations
        if signal is None or signal.thread is None or signal.name not in CRASH_SIGNALS:
            return None
        states = [state for state, os_thread in selection.threads if os_thread == signal.thread]
        runs_python = any(locations[i].kind == "python" for state in states for i in state.frames)
        is_shown = bool(states) or signal.thread in selection.stateless
        return signal.thread if is_shown and not runs_python else None

    def _crash(self, crashed: OsThread, selection: Selection, limit: int | None) -> list[list[str]]:
        own = [thread for thread in selection.threads if thread.os_thread == crashed]
        paragraphs = [[self._heading([t]), *self.stack_lines(t.state, limit)] for t in own]
        paragraphs = paragraphs or [[self._stateless(selection._replace(stateless=[crashed]))]]
        if all(thread.state.numbers is None for thread in own):
            paragraphs[-1].append(aside(self._style, "it crashed; add --native to see where"))
        return paragraphs

    def _preamble(self, info: RuntimeInfo, selection: Selection) -> list[str]:
        parts = [runtime_title(info)]
        if info.phase != "running":
            parts.append(PHASES[info.phase])
        if selection.is_all:
            distinct = {t.os_thread or index for index, t in enumerate(selection.threads)}
            parts.append(plural(len(distinct), "thread"))
        missing = self._snapshot.problem and f"threads may be missing: {self._snapshot.problem}"
        title = [", ".join(parts)] if len(parts) > 1 else []
        title += signal_lines(self._snapshot.signal, self._style)
        if self._snapshot.collections > sum(state.gc for state in self._snapshot.threads):
            title.append("A garbage collection is in progress; its thread is not known.")
        return title + warning_lines(
            self._style, info.warning, missing, self._snapshot.waits.problem
        )

    def _heading(self, group: list[PairedThread]) -> str:
        state, os_thread = group[0]
        names = [None if t.state.name is None else f'"{t.state.name}"' for t in group]
        notes = []
        if len(group) > 1:
            title = _numbered([thread.os_thread for thread in group if thread.os_thread])
            if any(names):
                title += " " + ", ".join(name or "(no name)" for name in names)
            notes.append("the same stack" if state.frames else "the same state")
        else:
            number = os_thread.number if os_thread else "?"
            lwp = f"(LWP {os_thread.tid})" if os_thread else "(matches no debugger thread)"
            title = " ".join(filter(None, [f"Thread {number}", names[0], lwp]))
        if state.interpreter is None:
            notes.append(self._why_stateless)
        elif self._names_interpreters:
            title += f" in interpreter {state.interpreter}"
        if state.gil in GIL_NOTES:
            note = GIL_NOTES[state.gil] + self._style.plain(self._waits.gil_holder(os_thread))
            notes.append(("each " if len(group) > 1 else "") + note)
        if state.gc:
            notes.append("collects garbage")
        if state.exception:
            notes.append(self._style.plain(exception_note(state.exception)))
        if state.checked_by == "greenlet":
            notes.append("in a greenlet")
        wait = self._wait_line([thread.os_thread for thread in group if thread.os_thread])
        return self._style.heading(title) + (f": {', '.join(notes)}" if notes else "") + wait

    def _wait_line(self, threads: list[OsThread]) -> str:
        note = self._waits.note(threads) if threads else None
        return f"\n    {self._style.plain(note)}" if note else ""

    def stack_lines(self, state: ThreadState, limit: int | None) -> list[str]:
        lines: list[str] = []
        shown = self._add_frames(state, fold_recursion(state.frames[:limit]), 0, lines)
        total = len(state.frames)
        if shown < total:
            more = ("at least " if state.has_unseen_frames else "") + plural(
                total - shown, "more frame"
            )
            lines.append(aside(self._style, f"--limit leaves out {more}"))
        if state.problem is not None:
            problem = self._style.problem(f"<incomplete: {state.problem}>")
            lines.append(f"#{frame_label(state, total):<2} {problem}")
        if state.native_note:
            lines.append(aside(self._style, state.native_note))
        return lines or [aside(self._style, "no Python frames")]

    def _add_frames(
        self, state: ThreadState, items: Sequence[Item], number: int, lines: list[str]
    ) -> int:
        """Returns the number of the next frame."""
        for item in fold_libraries(items, self._snapshot.locations) if self._own_code else items:
            if isinstance(item, LibraryRun):
                lines.append(f"#{frame_label(state, number):<2} {item.text(self._style)}")
                number += item.frames
            elif isinstance(item, Repeat):
                self._add_frames(state, item.body, number, lines)
                last = number + item.frames - 1
                what = f"frames #{number} to #{last} repeat"
                if state.numbers is not None:
                    what = f"the {item.frames} frames above repeat"
                if item.frames == 1:
                    what = "the frame above repeats"
                lines.append(aside(self._style, f"{what} {item.times - 1} more times"))
                number += item.frames * item.times
            else:
                text = self._frames.get(item) or self._frame(item)
                lines.append(f"#{frame_label(state, number):<2} {text}")
                number += 1
        return number

    def _frame(self, index: int) -> str:
        location, style = self._snapshot.locations[index], self._style
        if location.kind == "native":
            return native_text(location, style)
        if location.kind == "gc":
            return style.note(location.function)
        text = self._frames[index] = "\n".join(frame_lines(location, self._sources, style))
        return text

    def _stateless(self, selection: Selection) -> str:
        threads = selection.stateless
        title = _numbered(threads) + (f" (LWP {threads[0].tid})" if len(threads) == 1 else "")
        note = self._why_stateless
        if self._snapshot.threads and not selection.is_all:
            note += "; use `all` to see the threads that have one"
        return f"{self._style.heading(title)}: {note}{self._wait_line(threads)}"


def _numbered(threads: list[OsThread]) -> str:
    numbers = ", ".join(str(thread.number) for thread in threads)
    return f"Thread {numbers}" if len(threads) == 1 else f"Threads {numbers}"


def _group_equal_stacks(threads: list[PairedThread], waits: Waits) -> list[list[PairedThread]]:
    """Compares whole stacks, whatever --limit shows. An incomplete one equals no other."""
    groups: dict[object, list[PairedThread]] = {}
    for index, thread in enumerate(threads):
        state = thread.state
        key: object = index
        if state.problem is None and thread.os_thread and not state.has_unseen_frames:
            key = (
                tuple(state.frames),
                state.numbers,
                state.native_note,
                state.interpreter,
                state.gil,
                state.checked_by,
                state.gc,
                state.exception,
                likeness(waits.by_thread.get(thread.os_thread)),
            )
        groups.setdefault(key, []).append(thread)
    return list(groups.values())
