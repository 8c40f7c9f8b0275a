"""The futex call that each thread was in at one moment, which tells what it waits for.

To ask every thread while the process is held would prolong that. So a thread is asked before and
after, and its answer counts if it is the same. That is no proof, as a thread may wake in between
and come back. The threads of a deadlock get one: within the hold, they are asleep before and after
the copy, and have not been switched out in between.
"""

from __future__ import annotations

import time
from typing import Callable, Iterable

from pyunwind.machine import NO_FUTEX_CALL, FutexCall
from pyunwind.system import procfs
from pyunwind.system.futex_calls import RUNNING, read_futex_calls

_MOST_HELD_SECONDS = 0.0002
_MOST_SECONDS_TO_STOP = 0.5
_MOST_SECONDS_TO_SLEEP = 0.02  # the process runs meanwhile
_NAP_SECONDS = 0.0001


class SystemCalls:
    """Each hold comes between `before_hold` and `after_hold`, and each copy of memory in it between
    `before_copy` and `after_copy`."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._calls: dict[int, FutexCall | None] = {}
        self._restless: list[int] = []
        self._asked_in_hold: set[int] = set()
        self._sleepers: set[int] = set()  # those that have been seen in a futex call
        self._suspects: set[int] = set()
        self._switches: dict[int, tuple[str, str] | None] = {}
        self._chances = 3  # for `catch_asleep`
        self._still: set[int] = set()
        self.lacks_proof = False  # another copy has been asked for since the last

    def ask_all(self) -> None:
        tids = procfs.thread_ids(self._pid)
        self._calls = dict(zip(tids, read_futex_calls(self._pid, tids)))
        self._sleepers.update(tid for tid, call in self._calls.items() if call and call.address)

    def before_hold(self) -> None:
        self.ask_all()
        self._ask_until_asleep(list(self._suspects), _MOST_SECONDS_TO_SLEEP)
        # A wait for the GIL has a timeout. The threads that were running come first.
        self._restless = [tid for tid, call in self._calls.items() if call == RUNNING]
        self._restless += [tid for tid, call in self._calls.items() if call and call.timeout]

    def before_copy(self, stopped_among: Callable[[Iterable[int]], list[int]]) -> None:
        self._asked_in_hold.clear()
        self._still.clear()
        self.lacks_proof = False
        self._ask_stopped(stopped_among(self._calls))
        deadline = time.monotonic() + _MOST_HELD_SECONDS
        for tid in self._restless:
            if tid not in self._asked_in_hold:
                self._ask([tid])
            if time.monotonic() > deadline:
                break
        self._switches = {tid: self._count_switches(tid) for tid in self._suspects}
        self._ask(self._suspects)

    def after_copy(self) -> None:
        suspects = list(self._switches)
        self._still = {
            tid
            for tid, call in zip(suspects, read_futex_calls(self._pid, suspects))
            if call
            and call.address
            and call == self._calls[tid]
            and self._switches[tid] is not None
            and self._switches[tid] == self._count_switches(tid)
        }

    def after_hold(self) -> None:
        asked = self._asked_in_hold
        tids = [t for t, call in self._calls.items() if call and call.address and t not in asked]
        for tid, call in zip(tids, read_futex_calls(self._pid, tids)):
            if call != self._calls[tid]:
                self._calls[tid] = NO_FUTEX_CALL

    def call_of(self, tid: int) -> FutexCall | None:
        call = self._calls.get(tid, NO_FUTEX_CALL)
        return NO_FUTEX_CALL if call == RUNNING else call

    def stood_still(self, tids: Iterable[int]) -> bool:
        """If that is not known, the next copy finds out."""
        asked = set(tids)
        self._suspects |= asked
        self.lacks_proof |= not asked <= self._still
        return asked <= self._still

    def catch_asleep(self, tid: int) -> None:
        if self._calls.get(tid) == RUNNING and self._chances:
            self._chances -= 1
            self._suspects.add(tid)
            self.lacks_proof = True

    def _ask_until_asleep(self, tids: list[int], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while tids := [tid for tid in tids if self._calls.get(tid) == RUNNING]:
            if time.monotonic() > deadline:
                break
            time.sleep(_NAP_SECONDS)
            self._ask(tids)

    def _ask_stopped(self, tids: list[int]) -> None:
        """A stop wakes a sleeper, which seems to run until it has stopped, and again afterwards."""
        self._ask(tids)
        self._ask_until_asleep([t for t in tids if t in self._sleepers], _MOST_SECONDS_TO_STOP)

    def _ask(self, tids: Iterable[int]) -> None:
        tids = list(tids)
        self._calls.update(zip(tids, read_futex_calls(self._pid, tids)))
        self._asked_in_hold.update(tids)

    def _count_switches(self, tid: int) -> tuple[str, str] | None:
        status = procfs.status(self._pid, tid)
        if "voluntary_ctxt_switches" not in status:
            return None
        return status["voluntary_ctxt_switches"], status["nonvoluntary_ctxt_switches"]
