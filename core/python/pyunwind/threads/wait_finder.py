"""Finds what the selected threads wait for, and the deadlocks that they lead to."""

from __future__ import annotations

from typing import Callable, Iterable, Mapping

from pyunwind.binding.inspector import Inspector
from pyunwind.binding.waits import read_waits
from pyunwind.machine import NO_FUTEX_CALL, FutexCall, Machine, OsThread, RunsOn
from pyunwind.model import Wait, Waits
from pyunwind.system.futex_calls import read_futex_calls
from pyunwind.text import plural
from pyunwind.threads.cycles import find_cycles
from pyunwind.threads.selection import PairedThread, Selection


def _is_deadlock(cycle: list[OsThread], waits: Mapping[OsThread, Wait]) -> bool:
    """importlib breaks a cycle of modules' locks by itself."""
    return not all(waits[each].kind == "import" and waits[each].name for each in cycle)


def _problem(unreadable: int) -> str | None:
    return (
        f"what {plural(unreadable, 'thread')} may wait for cannot be read" if unreadable else None
    )


class WaitFinder:
    """`held_pid` is that of a local process which a debugger holds, whose files in /proc are much
    faster to read than its registers."""

    def __init__(self, inspector: Inspector, machine: Machine, held_pid: int | None) -> None:
        self._inspector = inspector
        self._machine = machine
        self._held_pid = held_pid
        self._calls: dict[OsThread, FutexCall | None] = {}

    def find(
        self, selection: Selection, select_all: Callable[[], Selection], with_names: bool = True
    ) -> Waits:
        chosen = selection.os_threads()
        self._ask(chosen)
        if not any(call and call != NO_FUTEX_CALL for call in self._calls.values()) and not any(
            state.gil == "waits" for state, _ in selection.threads
        ):
            return Waits(problem=_problem(sum(call is None for call in self._calls.values())))
        everyone = selection if selection.is_all else select_all()
        waits = self._read(everyone, with_names)
        if any(wait.owner and wait.owner not in self._calls for wait in waits.values()):
            self._ask(everyone.os_threads())
            waits = self._read(everyone, with_names)
        unreadable = sum(self._calls[each] is None and each not in waits for each in chosen)
        for thread in [thread for thread, wait in waits.items() if wait.kind is None]:
            unreadable += thread in chosen
            del waits[thread]
        names = {each: state.name for state, each in everyone.threads if each and state.name}
        return Waits(waits, names, self._deadlocks(chosen, waits), _problem(unreadable))

    def _ask(self, threads: Iterable[OsThread]) -> None:
        new = [thread for thread in threads if thread not in self._calls]
        calls = read_futex_calls(self._held_pid, [t.tid for t in new]) if self._held_pid else None
        if calls is None or None in calls:
            calls = self._machine.futex_calls(new)
        self._calls.update(zip(new, calls))

    def _read(self, everyone: Selection, with_names: bool) -> dict[OsThread, Wait]:
        calls = {each: self._calls.get(each) or NO_FUTEX_CALL for each in everyone.os_threads()}
        runners = {state.handle: each for state, each in everyone.threads if each}
        return read_waits(self._inspector, calls, runners, with_names)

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
