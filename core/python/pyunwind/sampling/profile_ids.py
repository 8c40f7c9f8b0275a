"""Gives a profile's threads the ids that the debugger shows, where the target stores others."""

from __future__ import annotations

from pyunwind.debugger import Target
from pyunwind.profiles.profile_data import Profile
from pyunwind.system import procfs
from pyunwind.threads.pairing import pair_threads


class ProfileIds:
    def __init__(self, target: Target, is_local: bool) -> None:
        self._target = target
        self._pid = target.kind.pid
        self._is_nested = is_local and procfs.is_nested(self._pid)
        self._inner_ids: dict[int, int] = {}
        self.look()

    def look(self) -> None:
        """Notes new threads, which may be gone by the end of the run. Any thread may call it."""
        if not self._is_nested:
            return
        for tid in procfs.thread_ids(self._pid):
            if tid not in self._inner_ids and (ids := procfs.namespace_ids(self._pid, tid)):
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
