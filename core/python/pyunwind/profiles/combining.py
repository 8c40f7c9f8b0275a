"""Makes one profile of those that several processes gave during one run."""

from __future__ import annotations

import collections
from typing import Iterator, NamedTuple, Sequence

from pyunwind.model import Location
from pyunwind.profiles.costs import sample_count
from pyunwind.profiles.profile_data import NO_PARENT, CpuUse, Profile, ProfileThread, Timeline

_EQUAL_RATES = 1.25  # the most by which the rates may differ without a warning
_FEWEST_SAMPLES = 20  # that show a rate


class Part(NamedTuple):
    """A process has one for each program that it ran."""

    pid: int
    profile: Profile
    start: float = 0  # seconds into the run


class _Stretch(NamedTuple):
    timeline: Timeline
    thread: int
    nodes: dict[int, int]  # from the part's to the whole's
    start: int  # nanoseconds


class _Timeline:
    def __init__(self) -> None:
        self.stretches: dict[int, list[_Stretch]] = collections.defaultdict(list)

    def runs(self, thread: int) -> Iterator[tuple[int, int, int, int]]:
        for timeline, own_thread, nodes, start in self.stretches[thread]:
            for node, samples, first, last in timeline.runs(own_thread):
                yield nodes[node], samples, start + first, start + last


def combine(parts: Sequence[Part]) -> Profile:
    """Threads carry their pid, unless all the parts are of one process."""
    are_several = len({part.pid for part in parts}) > 1
    places: dict[Location, int] = {}
    nodes: dict[tuple[int, int], int] = {}
    threads: dict[ProfileThread, int] = {}
    counts: collections.Counter[tuple[int, int]] = collections.Counter()
    timeline = _Timeline()
    origin = min((part.start for part in parts), default=0)
    for pid, profile, start in sorted(parts, key=lambda part: part.start):
        own_places = [places.setdefault(place, len(places)) for place in profile.locations]
        own_nodes = {NO_PARENT: NO_PARENT}
        for node, (parent, place) in enumerate(profile.nodes):
            own_nodes[node] = nodes.setdefault((own_nodes[parent], own_places[place]), len(nodes))
        own_threads = []
        for index, thread in enumerate(profile.threads):
            # An exec keeps the main thread, and gives it another pthread.
            key = thread._replace(pid=pid if are_several else 0, pthread=0)
            if threads.get(key) in own_threads:  # two whose ids are not known, or were reused
                key = key._replace(pthread=len(threads) + 1)
            own_threads.append(threads.setdefault(key, len(threads)))
            if profile.timeline:
                stretch = _Stretch(profile.timeline, index, own_nodes, int((start - origin) * 1e9))
                timeline.stretches[own_threads[-1]].append(stretch)
        for index, node, samples in profile.counts:
            counts[own_threads[index], own_nodes[node]] += samples
    profiles = [part.profile for part in parts]
    versions = {profile.python_version for profile in profiles}
    interval, rate_warnings = _interval(profiles)
    warnings = [warning for profile in profiles for warning in profile.warnings]
    return Profile(
        list(places),
        list(nodes),
        list(threads),
        [(*key, samples) for key, samples in counts.items()],
        interval=interval,
        python_version=versions.pop() if len(versions) == 1 else None,
        mode=profiles[0].mode if profiles else None,
        timeline=timeline if all(profile.timeline for profile in profiles) else None,
        warnings=tuple(dict.fromkeys(warnings + rate_warnings)),
        cpu_use=_cpu_use(profiles),
    )


def _interval(profiles: list[Profile]) -> tuple[float | None, list[str]]:
    """The one that keeps the total time right, and a warning if it suits some processes badly."""
    pairs = [(each.interval, sample_count(each)) for each in profiles if each.interval]
    intervals = {interval for interval, _ in pairs}
    total = sum(samples for _, samples in pairs)
    if len(intervals) < 2 or not total:
        return min(intervals, default=None), []
    mean = sum(interval * samples for interval, samples in pairs) / total
    rates = [1 / interval for interval, samples in pairs if samples >= _FEWEST_SAMPLES]
    if not rates or max(rates) <= _EQUAL_RATES * min(rates):
        return mean, []
    return mean, [
        f"the processes were sampled at rates from {min(rates):.0f} to {max(rates):.0f} Hz, so the"
        " faster ones weigh too much in the shares; set a --rate that all can keep"
    ]


def _cpu_use(profiles: list[Profile]) -> CpuUse | None:
    uses = [profile.cpu_use for profile in profiles if profile.cpu_use]
    if not uses:
        return None
    totals = [use.process for use in uses if use.process is not None]
    return CpuUse(
        seconds=max(use.seconds for use in uses),
        stops=max(use.stops for use in uses),
        threads={tid: thread for use in uses for tid, thread in use.threads.items()},
        process=sum(totals) if len(totals) == len(profiles) else None,
    )
