"""Arranges tasks under those that await them. Nothing recurses: a chain can be very long."""

from __future__ import annotations

from typing import Hashable, Iterable, Iterator, Sequence

from pyunwind.model import Task


class TaskTree:
    """Each task has one place. Any other task that awaits it has a link to it."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = tasks
        self._awaited: list[list[int]] = [[] for _ in tasks]
        for index, task in enumerate(tasks):
            for awaiter in task.awaited_by:
                self._awaited[awaiter].append(index)
        self.roots: list[int] = []
        self.children: list[list[int]] = [[] for _ in tasks]
        self.links: list[list[int]] = [[] for _ in tasks]
        # Those that a wait or a cycle names.
        self.named = {task.wait.holder for task in tasks if task.wait}
        self.named.update(task.next_in_cycle for task in tasks)
        self._shapes: dict[Hashable, int] = {}
        self._shape_of: dict[int, int] = {}
        for index, task in enumerate(tasks):
            if not task.awaited_by:
                self._grow(index)
        for index in range(len(tasks)):
            if index not in self._shape_of:
                self._grow(self._cycle_above(index))

    def _cycle_above(self, index: int) -> int:
        seen = set()
        while index not in seen:
            seen.add(index)
            index = self._tasks[index].awaited_by[0]
        return index

    def _grow(self, root: int) -> None:
        self.roots.append(root)
        path, on_path, pending = [root], {root}, [iter(self._awaited[root])]
        while path:
            parent, child = path[-1], next(pending[-1], None)
            if child is None:
                self._shape_of[parent] = self._shape(parent)
                on_path.remove(path.pop())
                pending.pop()
            elif child in on_path or child in self._shape_of:
                self.links[parent].append(child)
            else:
                self.children[parent].append(child)
                on_path.add(child)
                path.append(child)
                pending.append(iter(self._awaited[child]))

    def _shape(self, index: int) -> int:
        """Equal for tasks that can share an entry. One that is named elsewhere has its own."""
        task = self._tasks[index]
        key: Hashable = index
        if task.problem is None and len(task.awaited_by) < 2 and index not in self.named:
            below = tuple(sorted(self._shape_of[child] for child in self.children[index]))
            place = task.kind, task.nursery, task.pthread, task.interpreter, task.is_running
            key = task.frames, task.wait, place, below, tuple(self.links[index])
        return self._shapes.setdefault(key, len(self._shapes))

    def _fold(self, indexes: Iterable[int], depth: int) -> list[tuple[list[int], int]]:
        groups: dict[int, list[int]] = {}
        for index in sorted(indexes, key=lambda index: self._tasks[index].nursery or 0):
            groups.setdefault(self._shape_of[index], []).append(index)
        return [(group, depth) for group in reversed(groups.values())]

    def entries(self) -> Iterator[tuple[list[int], int]]:
        """Groups of equal tasks with their depth, each before the tasks that it awaits."""
        pending = self._fold(self.roots, 0)
        while pending:
            group, depth = pending.pop()
            yield group, depth
            pending += self._fold((c for index in group for c in self.children[index]), depth + 1)
