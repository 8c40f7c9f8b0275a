"""Finds what the selected threads wait for, and the deadlocks that they lead to."""

from __future__ import annotations

import functools
from typing import Callable, Iterable, List, Mapping, Optional, Sequence

from pyunwind.binding.inspector import Inspector
from pyunwind.binding.waits import read_waits
from pyunwind.debugger import TargetKind
from pyunwind.machine import NO_FUTEX_CALL, FutexCall, Machine, OsThread, RunsOn
from pyunwind.model import Wait, Waits
from pyunwind.system.core_calls import read_core_calls
from pyunwind.system.futex_calls import read_futex_calls
from pyunwind.text import plural
from pyunwind.threads.cycles import find_cycles
from pyunwind.threads.selection import PairedThread, Selection

_Source = Callable[[Sequence[int]], List[Optional[FutexCall]]]


def _is_deadlock(cycle: list[OsThread], waits: Mapping[OsThread, Wait]) -> bool:
    """importlib breaks a cycle of modules' locks by itself."""
    return not all(waits[each].kind == "import" and waits[each].name for each in cycle)


def _problem(unreadable: int) -> str | None:
    return (
        f"what {plural(unreadable, 'thread')} may wait for cannot be read" if unreadable else None
    )


def _faster_source(kind: TargetKind, is_local: bool) -> _Source | None:
    """Than a debugger's registers."""
    if kind.direct or kind.core_memory:
        return None
    if kind.core_path:
        return functools.partial(read_core_calls, kind.core_path)
    return functools.partial(read_futex_calls, kind.pid) if is_local else None


class WaitFinder:
    """`calls` keeps those of one stop."""

    def __init__(
        self,
        inspector: Inspector,
        kind: TargetKind,
        machine: Machine,
        calls: dict[OsThread, FutexCall | None],
    ) -> None:
        self._inspector = inspector
        self._machine = machine
        self._source = _faster_source(kind, inspector.runtime.process is not None)
        self._calls = {} if kind.direct else calls  # a process that runs on may revise them

    def find(
        self, selection: Selection, select_all: Callable[[], Selection], with_names: bool = True
    ) -> Waits:
        chosen = selection.os_threads()
        self._ask(chosen)
        calls = [self._calls[thread] for thread in chosen]
        if not any(call and call.address for call in calls) and not any(
            state.gil == "waits" for state, _ in selection.threads
        ):
            return Waits(problem=_problem(calls.count(None)))
        everyone = selection if selection.is_all else select_all()
        waits = self._read(everyone, with_names)
        if any(wait.owner and wait.owner not in self._calls for wait in waits.values()):
            self._ask(everyone.os_threads())
            waits = self._read(everyone, with_names)
        unreadable = sum(self._calls[each] is None and each not in waits for each in chosen)
        for thread in [thread for thread, wait in waits.items() if wait.kind is None]:
            unreadable += thread in chosen
            del waits[thread]
        self._catch_gil_waiter(everyone, waits)
        if with_names:
            self._name_mutexes(waits)
        names = {each: state.name for state, each in everyone.threads if each and state.name}
        return Waits(waits, names, self._deadlocks(chosen, waits), _problem(unreadable))

    def _ask(self, threads: Iterable[OsThread]) -> None:
        new = [thread for thread in threads if thread not in self._calls]
        if not new:
            return
        calls = self._source([thread.tid for thread in new]) if self._source else None
        if calls is None or None in calls:
            calls = self._machine.futex_calls(new)
        self._calls.update(zip(new, calls))

    def _read(self, everyone: Selection, with_names: bool) -> dict[OsThread, Wait]:
        calls = {each: self._calls.get(each) or NO_FUTEX_CALL for each in everyone.os_threads()}
        runners = {state.handle: each for state, each in everyone.threads if each}
        return read_waits(self._inspector, calls, runners, with_names)

    def _catch_gil_waiter(self, everyone: Selection, waits: dict[OsThread, Wait]) -> None:
        """A waiter for the GIL wakes every few milliseconds. That must not hide a deadlock."""
        if not isinstance(self._machine, RunsOn):
            return
        for holder in (each for state, each in everyone.threads if each and state.gil == "holds"):
            chain = [holder]
            while (wait := waits.get(chain[-1])) and wait.owner and wait.owner not in chain:
                chain.append(wait.owner)
            if len(chain) > 1:
                self._machine.catch_asleep(chain[-1])

    def _name_mutexes(self, waits: dict[OsThread, Wait]) -> None:
        addresses = {wait.address for wait in waits.values() if wait.kind == "mutex"}
        variables = {address: self._machine.variable_at(address) for address in addresses}
        for thread, wait in waits.items():
            if variable := variables.get(wait.address):
                name, offset = variable
                waits[thread] = wait._replace(name=f"{name}+{offset}" if offset else name)

    def _deadlocks(
        self, chosen: Iterable[OsThread], waits: dict[OsThread, Wait]
    ) -> list[list[OsThread]]:
        """It drops the waits of a cycle that may be made of different moments."""
        blockers = {
            thread: wait.owner
            for thread, wait in waits.items()
            if wait.owner and wait.evidence and not wait.has_timeout
        }
        deadlocks = []
        for cycle in find_cycles(blockers, chosen):
            if isinstance(self._machine, RunsOn) and not self._machine.stood_still(cycle):
                for thread in cycle:
                    del waits[thread]
            elif _is_deadlock(cycle, waits):
                deadlocks.append(cycle)
        return deadlocks


def mark_gil_waiters(selection: Selection, waits: Waits) -> Selection:
    """For the versions that do not record it."""
    waiters = {thread for thread, wait in waits.by_thread.items() if wait.kind == "gil"}
    if not waiters:
        return selection
    threads = [
        PairedThread(
            state._replace(gil="waits") if state.gil_condition and each in waiters else state, each
        )
        for state, each in selection.threads
    ]
    return selection._replace(threads=threads)
