"""The locks that tasks wait for, and the cycles of their waits, in words and as JSON."""

from __future__ import annotations

from collections import Counter
from typing import Sequence

from pyunwind.model import Task, TaskWait
from pyunwind.text import Style, plural
from pyunwind.threads.cycles import find_cycles
from pyunwind.views.deadlocks import deadlock_lines
from pyunwind.views.wait_words import object_words, short_place

_MAX_CYCLES = 10
_MAX_LINKS = 8
_DOUBTS = {
    "may-end": "a timeout or a cancellation may end that",
    "unknown": "whether a timeout will end that is not known",
}


def task_name(task: Task) -> str:
    return hex(task.address) if task.name is None else f'"{task.name}"'


def task_cycles(tasks: Sequence[Task]) -> list[list[int]]:
    blockers = {
        index: task.next_in_cycle
        for index, task in enumerate(tasks)
        if task.next_in_cycle is not None
    }
    return find_cycles(blockers, blockers)


def deadlocks_json(tasks: Sequence[Task]) -> list[list[str]]:
    cycles = [cycle for cycle in task_cycles(tasks) if tasks[cycle[0]].cycle_end == "deadlock"]
    return [[hex(tasks[index].address) for index in cycle] for cycle in cycles]


def task_wait_json(wait: TaskWait | None, tasks: Sequence[Task]) -> dict[str, object] | None:
    if wait is None:
        return None
    holder, place = (wait.holder, wait.taken_at) if wait.ownership == "inferred" else (None, None)
    return {
        "kind": "lock",
        "address": hex(wait.address),
        "name": wait.name,
        "held_by": None if holder is None else hex(tasks[holder].address),
        "evidence": None if holder is None else "inferred",
        "owner": wait.ownership if holder is None else "known",
        "taken_at": place and {"function": place.function, "file": place.file, "line": place.line},
    }


class TaskWaitText:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = tasks
        self._uses = Counter(task.name for task in tasks)

    def is_ambiguous(self, index: int) -> bool:
        name = self._tasks[index].name
        return name is not None and self._uses[name] > 1

    def label(self, index: int) -> str:
        task = self._tasks[index]
        return task_name(task) + (f" at {task.address:#x}" if self.is_ambiguous(index) else "")

    def note(self, group: Sequence[int]) -> str | None:
        """For the heading of tasks whose waits are equal."""
        wait = self._tasks[group[0]].wait
        if wait is None:
            return None
        address = None if wait.has_global_name else hex(wait.address)
        verb = "each waits" if len(group) > 1 else "waits"
        return f"{verb} for {object_words('lock', wait.name, address)}{self._holder(wait, group)}"

    def _holder(self, wait: TaskWait, waiters: Sequence[int]) -> str:
        if wait.ownership is None:
            return ", which is changing hands"
        if wait.holder is None or wait.taken_at is None:
            return ", which has no known owner"
        place, label = short_place(wait.taken_at), self.label(wait.holder)
        if wait.ownership == "doubtful":
            return (
                f", which has no known owner ({label} took it at {place}, but may have released it)"
            )
        return f", held by {'itself' if [wait.holder] == waiters else label} since {place}"

    def cycles(self, style: Style) -> list[str]:
        cycles = task_cycles(self._tasks)
        dead = [cycle for cycle in cycles if self._tasks[cycle[0]].cycle_end == "deadlock"]
        others = [cycle for cycle in cycles if self._tasks[cycle[0]].cycle_end != "deadlock"]
        lines = [line for cycle in dead[:_MAX_CYCLES] for line in self._deadlock(cycle, style)]
        if len(dead) > _MAX_CYCLES:
            more = plural(len(dead) - _MAX_CYCLES, "more deadlock")
            lines.append(style.problem(f"And {more}: --json lists them all."))
        lines += [style.note(self._open_cycle(cycle)) for cycle in others[:_MAX_CYCLES]]
        if len(others) > _MAX_CYCLES:
            lines.append(style.note(f"And {plural(len(others) - _MAX_CYCLES, 'more such cycle')}."))
        return lines

    def _labels(self, cycle: list[int], rest: str) -> list[str]:
        labels = [self.label(index) for index in cycle[:_MAX_LINKS]]
        return labels + [f"{len(cycle) - _MAX_LINKS} {rest}"] * (len(cycle) > _MAX_LINKS)

    def _open_cycle(self, cycle: list[int]) -> str:
        *others, last = self._labels(cycle, "more")
        doubt = _DOUBTS[self._tasks[cycle[0]].cycle_end or "unknown"]
        if not others:
            return f"{last} waits for itself, but {doubt}."
        return f"{', '.join(others)} and {last} wait for each other, but {doubt}."

    def _deadlock(self, cycle: list[int], style: Style) -> list[str]:
        first, *rest = self._labels(cycle, "more in turn")
        if not any(self._tasks[index].wait for index in cycle):
            awaits = ", which awaits ".join([*rest, first])
            return [style.problem(f"Deadlock: {first} awaits {awaits}.")]
        links = [self._link(*pair) for pair in zip(cycle[:_MAX_LINKS], [*cycle[1:], cycle[0]])]
        if len(cycle) > _MAX_LINKS + 1:
            links.append(f"{first}, through {plural(len(cycle) - _MAX_LINKS - 1, 'more task')}")
        elif len(cycle) > _MAX_LINKS:
            links.append(self._link(cycle[-1], cycle[0]))
        return deadlock_lines(first, links, style)

    def _link(self, waiter: int, blocker: int) -> str:
        wait = self._tasks[waiter].wait
        if wait is None:
            return f"the end of {self.label(blocker)}"
        what = wait.name
        if not wait.has_global_name:
            what = object_words("lock", wait.name, hex(wait.address))
        return f"{what}, held by {'itself' if blocker == waiter else self.label(blocker)}"
