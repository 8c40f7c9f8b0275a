"""The stacks of several processes, each shown once, as text or as JSON."""

from __future__ import annotations

import json
from collections import Counter
from typing import Iterable, Iterator, Sequence

from pyunwind.model import Snapshot, ThreadState
from pyunwind.text import Style, plural
from pyunwind.threads.stack_groups import Deadlock, Member, Process, SharedWait, Stack, StackGroups
from pyunwind.views.deadlocks import deadlock_lines
from pyunwind.views.frame_text import aside
from pyunwind.views.stack_json import frame_json
from pyunwind.views.stack_text import GIL_NOTES, StackText
from pyunwind.views.wait_words import deadlock_link, wait_json, wait_note
from pyunwind.views.words import exception_note, warning_lines

_MOST_IN_FULL = 4
_MOST_IN_A_LIST = 12


def _processes(count: int) -> str:
    return "1 process" if count == 1 else f"{count:,} processes"


def _some(words: Sequence[str]) -> str:
    more = len(words) - _MOST_IN_A_LIST
    return ", ".join(words[:_MOST_IN_A_LIST]) + (f" and {more:,} more" if more > 0 else "")


def _runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and the last of each run of consecutive numbers."""
    runs: list[tuple[int, int]] = []
    for number in sorted(set(numbers)):
        runs.append((runs.pop()[0] if runs and runs[-1][1] == number - 1 else number, number))
    return runs


def _ranks(runs: Sequence[tuple[int, int]]) -> str:
    noun = "rank" if runs[0][0] == runs[-1][1] else "ranks"
    return f"{noun} {_some([str(a) if a == b else f'{a}-{b}' for a, b in runs])}"


def _missing_ranks(processes: Sequence[Process]) -> list[tuple[int, int]]:
    """The gaps between the ranks. Nothing tells of those beyond the first and the last."""
    runs = _runs(each.identity.rank for each in processes if each.identity.rank is not None)
    return [(before[1] + 1, after[0] - 1) for before, after in zip(runs, runs[1:])]


def _state(stack: Stack) -> ThreadState:
    frames = stack.frames
    blank = ThreadState(0, 0, None, None, False, None, None, stack.problem, frames.indexes)
    return blank._replace(numbers=frames.numbers, native_note=stack.native_problem)


def _deadlock_lines(deadlock: Deadlock, style: Style) -> list[str]:
    links = [deadlock_link(*each, with_address=False) for each in deadlock.waits]
    return deadlock_lines(deadlock.first, links or ["threads that the dump leaves out"], style)


def _wait_json(shared: SharedWait) -> dict[str, object]:
    shown = wait_json(shared.wait)
    del shown["address"]
    return {**shown, "held_by": shared.owner}


class MergedText:
    def __init__(
        self, groups: StackGroups, style: Style, limit: int | None = None, own_code: bool = False
    ) -> None:
        self._groups, self._style, self._limit, self._own_code = groups, style, limit, own_code
        self._snapshot = Snapshot([], groups.locations, None)
        self._names_hosts = len({each.identity.host for each in groups.processes}) > 1

    def render(self) -> Iterator[str]:
        yield "\n".join(self._preamble()) + "\n"
        for deadlock, indexes in self._groups.deadlocks.items():
            where = self._list([self._groups.processes[index] for index in indexes])
            lines = ["", *_deadlock_lines(deadlock, self._style), f"  {self._style.plain(where)}"]
            yield "\n".join(lines) + "\n"
        for stack, members in self._groups.rarest_first():
            lines = ["", *self._heading(stack, members), *self._frames(stack, members[0])]
            yield "\n".join(lines) + "\n"

    def _preamble(self) -> list[str]:
        processes = self._groups.processes
        hosts = {each.identity.host for each in processes} - {None}
        title = _processes(len(processes))
        if hosts:
            title += f" on {hosts.pop() if len(hosts) == 1 else plural(len(hosts), 'host')}"
        (usual, _), *others = Counter(each.python for each in processes).most_common()
        warnings = [
            f"{self._list([each for each in processes if each.python == python])}: CPython {python}"
            for python, _ in others
        ]
        for note, indexes in self._groups.notes.items():
            warnings.append(f"{self._list([processes[index] for index in indexes])}: {note}")
        if missing := _missing_ranks(processes):
            warnings.append(f"there is no document of {_ranks(missing)}")
        title = self._style.plain(f"CPython {usual}, {title}")
        return [title, *warning_lines(self._style, *warnings)]

    def _process(self, process: Process) -> str:
        pid, host, rank = process.identity
        name = process.origin if pid is None else f"process {pid}"
        if host is None and pid is not None and process.origin:
            name += f" of {process.origin}"
        elif host and self._names_hosts:
            name += f" on {host}"
        return name if rank is None else f"rank {rank}, {name}"

    def _list(self, processes: Sequence[Process]) -> str:
        ranks = [each.identity.rank for each in processes if each.identity.rank is not None]
        others = [self._process(each) for each in processes if each.identity.rank is None]
        others[1:] = [name.replace("process ", "", 1) for name in others[1:]]
        return "; ".join(filter(None, [_ranks(_runs(ranks)) if ranks else "", _some(others)]))

    def _member(self, kind: str, member: Member) -> str:
        words = [self._process(self._groups.processes[member.process]) + ":", kind]
        if kind == "thread":
            words.append(str(member.number or "?"))
        if member.name is not None:
            words.append(f'"{member.name}"')
        if kind == "thread" and member.tid is not None:
            words.append(f"(LWP {member.tid})")
        return " ".join(words) + (f", {GIL_NOTES[member.gil]}" if member.gil in GIL_NOTES else "")

    def _heading(self, stack: Stack, members: list[Member]) -> list[str]:
        style, indexes = self._style, dict.fromkeys(member.process for member in members)
        title = _processes(len(indexes))
        if len(members) > len(indexes) or stack.kind != "thread":
            title += f", {plural(len(members), stack.kind)}"
        notes = [exception_note(stack.exception)] if stack.exception else []
        if len(members) > 1 and (stack.omitted or stack.problem):
            notes.append("the same as far as they were read")
        if len(members) <= _MOST_IN_FULL:
            rows = [self._member(stack.kind, member) for member in members]
        else:
            rows = [self._list([self._groups.processes[index] for index in indexes])]
            names = dict.fromkeys(f'"{each.name}"' for each in members if each.name is not None)
            if names:
                rows.append(f"named {_some(list(names))}")
        if stack.waits_for:
            rows.append(f"  {wait_note(*stack.waits_for, len(members), None)}")
        heading = style.heading(title) + style.plain(f": {', '.join(notes)}" if notes else "")
        return [heading, *(f"  {style.plain(row)}" for row in rows)]

    def _frames(self, stack: Stack, first: Member) -> list[str]:
        sources = self._groups.processes[first.process].sources
        text = StackText(self._snapshot, sources, self._style, self._own_code)
        lines = text.stack_lines(_state(stack), self._limit)
        if stack.omitted:
            more = plural(stack.omitted, "more frame")
            lines.append(aside(self._style, f"the dump's --limit left out {more}"))
        return lines


def merged_json(groups: StackGroups, skipped: Sequence[str], limit: int | None) -> Iterator[str]:
    processes = [
        {**each.identity._asdict(), "python": each.python, "source": each.origin}
        for each in groups.processes
    ]
    head = {
        "schema": 1,
        "processes": processes,
        "warnings": [{"text": text, "processes": about} for text, about in groups.notes.items()],
        "deadlocks": [
            {"waits": list(map(_wait_json, deadlock.waits)), "processes": about}
            for deadlock, about in groups.deadlocks.items()
        ],
        "missing_ranks": _missing_ranks(groups.processes),
        "skipped": skipped,
    }
    # A native frame's address differs from process to process.
    frames = [json.loads(frame_json(location)) for location in groups.locations]
    for frame in frames:
        frame.pop("pc", None)
    yield f'{json.dumps(head)[:-1]}, "stacks": ['
    for index, (stack, members) in enumerate(groups.rarest_first()):
        shown = stack.frames.indexes[:limit]
        entry = {
            "kind": stack.kind,
            "members": [
                {"process": each.process, "tid": each.tid, "thread": each.number, "name": each.name}
                for each in members
            ],
            "exception": stack.exception and stack.exception._asdict(),
            "waits_for": stack.waits_for and _wait_json(stack.waits_for),
            "problem": stack.problem,
            "native_problem": stack.native_problem,
            "omitted_frames": stack.omitted + len(stack.frames.indexes) - len(shown),
            "frames": [frames[each] for each in shown],
        }
        yield f"{', ' if index else ''}{json.dumps(entry)}"
    yield "]}\n"
