"""Gives a profile's threads the ids that the debugger shows, where the target stores others."""

from __future__ import annotations

import contextlib
import os
import re

from pyunwind.debugger import Target
from pyunwind.native.profile import Profile
from pyunwind.pairing import pair_threads


def _namespace_ids(pid: int, tid: int) -> list[int]:
    """A thread's id in each PID namespace, from ours to its own. Empty if that is not known."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/task/{tid}/status", "rb") as status:
        row = re.search(rb"\nNSpid:([\d\t ]+)", status.read())
        return [int(word) for word in row[1].split()] if row else []
    return []


class ProfileIds:
    def __init__(self, target: Target, is_local: bool) -> None:
        self._target = target
        self._pid = target.kind.pid
        self._is_nested = is_local and len(_namespace_ids(self._pid, self._pid)) > 1
        self._inner_ids: dict[int, int] = {}
        self.look()

    def look(self) -> None:
        """Notes new threads, which may be gone by the end of the run. Any thread may call it."""
        if not self._is_nested:
            return
        with contextlib.suppress(OSError):
            for tid in map(int, os.listdir(f"/proc/{self._pid}/task")):
                if tid not in self._inner_ids and (ids := _namespace_ids(self._pid, tid)):
                    self._inner_ids[tid] = ids[-1]

    def translate(self, profile: Profile, same_program: bool) -> Profile:
        self.look()
        outer_ids = {inner: outer for outer, inner in self._inner_ids.items()}
        threads = [each._replace(tid=outer_ids.get(each.tid, each.tid)) for each in profile.threads]
        live = self._target.threads() if same_program else []
        is_stale = any(each.is_main and each.tid != self._pid for each in threads)
        if live and (is_stale or not all(each.tid for each in threads)):
            threads = [
                each._replace(tid=paired.tid) if paired else each
                for each, paired in zip(threads, pair_threads(threads, live, self._target))
            ]
        return profile._replace(threads=threads)
