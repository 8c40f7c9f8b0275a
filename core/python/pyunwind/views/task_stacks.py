"""Tasks as a tree of text, or as JSON."""

from __future__ import annotations

import json
from typing import Iterator, Sequence

from pyunwind.machine import OsThread
from pyunwind.model import Task, Tasks
from pyunwind.system.sources import Sources
from pyunwind.text import Style, plural
from pyunwind.threads.parked_greenlets import GREENLET_NOTES
from pyunwind.threads.selection import PairedThread
from pyunwind.views.frame_text import aside, frame_lines
from pyunwind.views.library_frames import LibraryRun, fold_libraries
from pyunwind.views.stack_json import frame_json
from pyunwind.views.task_tree import TaskTree
from pyunwind.views.task_waits import TaskWaitText, deadlocks_json, task_name, task_wait_json
from pyunwind.views.words import warning_lines

_MAX_INDENT = 12
_MAX_NAMES = 3
_TITLES = {"asyncio": "asyncio task", "trio": "trio task", "greenlet": "parked greenlet"}


def _by_pthread(hosts: Sequence[PairedThread]) -> dict[int, OsThread]:
    return {state.pthread: os_thread for state, os_thread in hosts if os_thread}


def tasks_json(found: Tasks, hosts: Sequence[PairedThread], limit: int | None) -> Iterator[str]:
    """The members that --tasks adds to the document."""
    threads = _by_pthread(hosts)
    encoded = list(map(frame_json, found.locations))
    entries = []
    for task in found.tasks:
        thread, shown = threads.get(task.pthread), task.frames[:limit]
        head = {
            "id": hex(task.address),
            "kind": task.kind,
            "name": task.name,
            "tid": thread.tid if thread else None,
            "thread": thread.number if thread else None,
            "interpreter": task.interpreter,
            "running": task.is_running,
            "awaited_by": [hex(found.tasks[index].address) for index in task.awaited_by],
            "nursery": task.nursery,
            "waits_for": task_wait_json(task.wait, found.tasks),
            "verdict": "complete" if task.problem is None else "incomplete",
            "problem": task.problem,
            "omitted_frames": len(task.frames) - len(shown),
        }
        frames = ", ".join(map(encoded.__getitem__, shown))
        entries.append(f'{json.dumps(head)[:-1]}, "frames": [{frames}]}}')
    yield f', "task_deadlocks": {json.dumps(deadlocks_json(found.tasks))}'
    yield f', "tasks_problem": {json.dumps(found.problem)}, "tasks": [{", ".join(entries)}]'


def greenlets_json(sign: str | None) -> list[str]:
    """This and the next stand in for the tasks, without --tasks."""
    return [f', "greenlets": "{sign}"'] if sign else []


def greenlets_text(sign: str | None, style: Style) -> list[str]:
    return ["\n", style.note(f"{GREENLET_NOTES[sign].capitalize()}."), "\n"] if sign else []


class TaskText:
    def __init__(
        self,
        found: Tasks,
        hosts: Sequence[PairedThread],
        sources: Sources,
        style: Style,
        own_code: bool = False,
    ) -> None:
        self._own_code = own_code
        self._found = found
        self._waits = TaskWaitText(found.tasks)
        self._threads = _by_pthread(hosts)
        self._sources = sources
        self._style = style

    def render(self, limit: int | None) -> str:
        tree = TaskTree(self._found.tasks)
        lines = [line for kind in self._shown_kinds() for line in self._section(kind, tree, limit)]
        return "\n".join(lines) + "\n"

    def _shown_kinds(self) -> list[str]:
        """A library that is merely loaded is named only if there is nothing else to show."""
        found = self._found
        with_tasks = {task.kind for task in found.tasks}
        shown = [kind for kind in _TITLES if kind in with_tasks or found.kinds.get(kind)]
        return shown or list(found.kinds) or ["asyncio"]

    def _section(self, kind: str, tree: TaskTree, limit: int | None) -> list[str]:
        found, style = self._found, self._style
        count, problem = sum(task.kind == kind for task in found.tasks), found.kinds.get(kind)
        title = plural(count, _TITLES[kind])
        if problem and not count:
            title = f"An unknown number of {_TITLES[kind]}s"
        lines = ["", style.heading(title)]
        lines += warning_lines(style, problem and f"tasks may be missing: {problem}")
        if kind == "asyncio" and found.wait_problem:
            lines += warning_lines(
                style, f"awaiters and waits may be missing: {found.wait_problem}"
            )
        if kind == "asyncio":
            lines += self._waits.cycles(style)
        for group, depth in tree.entries():
            task = found.tasks[group[0]]
            if task.kind != kind:
                continue
            entry = [
                self._heading(group, depth, group[0] in tree.named),
                *self._frames(task, limit),
            ]
            if tree.links[group[0]]:
                names = self._names(tree.links[group[0]])
                entry.append(aside(self._style, f"awaits {names}, shown elsewhere"))
            if not depth:
                lines.append("")
            lines += ["    " * min(depth, _MAX_INDENT) + line for line in entry]
        return lines

    def _names(self, indexes: Sequence[int]) -> str:
        if len({task_name(self._found.tasks[index]) for index in indexes}) == 1:
            indexes = indexes[:1]
        names = ", ".join(task_name(self._found.tasks[index]) for index in indexes[:_MAX_NAMES])
        more = len(indexes) - _MAX_NAMES
        return f"{names} and {more} more" if more > 0 else names

    def _heading(self, group: list[int], depth: int, is_named: bool) -> str:
        task = self._found.tasks[group[0]]
        noun = "greenlet" if task.kind == "greenlet" else "task"
        title = noun if len(group) == 1 else plural(len(group), noun)
        if not depth:
            title = title.capitalize()
        elif task.nursery:
            title = f"nursery {task.nursery} has {title}"
        else:
            title = f"awaits {title}"
        title += f" {self._waits.label(group[0]) if is_named else self._names(group)}"
        if depth > _MAX_INDENT:
            title += f" at depth {depth}"
        if not depth and task.pthread in self._threads:
            title += f" in thread {self._threads[task.pthread].number}"
        note = "running" if task.is_running else self._waits.note(group)
        return self._style.heading(title) + self._style.plain(f": {note}" if note else "")

    def _frames(self, task: Task, limit: int | None) -> Iterator[str]:
        style, shown = self._style, task.frames[:limit]
        if task.problem is not None:
            yield style.problem(f"<incomplete: {task.problem}>")
        elif not task.frames and task.kind == "greenlet":
            yield aside(style, "no Python frames")
        number, locations = 0, self._found.locations
        for item in fold_libraries(shown, locations) if self._own_code else shown:
            if isinstance(item, LibraryRun):
                yield f"#{number:<2} {item.text(style)}"
                number += item.frames
            elif isinstance(item, int):
                first, *rest = frame_lines(locations[item], self._sources, style)
                yield f"#{number:<2} {first}"
                yield from rest
                number += 1
        if len(shown) < len(task.frames):
            left_out = plural(len(task.frames) - len(shown), "more frame")
            yield aside(self._style, f"--limit leaves out {left_out}")
