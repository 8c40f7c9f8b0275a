"""Sets apart the threads that only waited, so that they do not dilute a view's shares."""

from __future__ import annotations

import collections
from typing import Counter, NamedTuple

from pyunwind.profiles.costs import sample_count
from pyunwind.profiles.profile_data import NO_PARENT, CpuUse, Profile, ThreadUse

_FEWEST_SAMPLES = 10
_LEAST_WAIT = 0.1  # of a thread's samples, for one stack to count as a wait
_ALL_WAITS = 0.99  # and for its waits together; a timer may wake it now and then
_IDLE_CPU = 0.02  # of one processor, for all the waiting threads together
_STOP_SECONDS = 100e-6  # the processor time that a debugger's stop may cost a sleeping thread
_IDLE_READY = 0.5  # of the run; a busy machine starves a thread, but leaves it ready to run

Stacks = Counter[int]  # samples by node


class Idle(NamedTuple):
    threads: int
    stacks: Stacks


class Split(NamedTuple):
    shown: Profile
    waiting: Idle  # the kernel says that these hardly ran
    unmoved: Idle  # these kept one stack, which a long call into C does too
    did_all_wait: bool = False  # then none is set apart


def _nobody() -> Idle:
    return Idle(0, collections.Counter())


def unsplit(profile: Profile) -> Split:
    return Split(profile, _nobody(), _nobody())


def _work(use: ThreadUse, run: CpuUse) -> float:
    """The share of a processor that it used for itself. The run's two ends count as stops."""
    if use.running + use.ready > _IDLE_READY * run.seconds:
        return 1
    return max(use.running - (run.stops + 2) * _STOP_SECONDS, 0) / run.seconds


def _waits(profile: Profile, stacks: Stacks) -> Stacks:
    """The few stacks that hold nearly all of a thread's samples, if there are such."""
    total = sum(stacks.values())
    waits = {node: count for node, count in stacks.items() if count >= _LEAST_WAIT * total}
    # The waits of tasks are there because the user asked for them.
    kinds = {profile.locations[place].kind for node in waits for place in profile.stack(node)}
    is_all = sum(waits.values()) >= _ALL_WAITS * total and "task" not in kinds
    return collections.Counter(waits if is_all else {})


def split_idle(profile: Profile) -> Split:
    """Where every thread is idle, the waits are the answer, and all are shown."""
    if profile.mode not in ("wall", None):
        return unsplit(profile)
    threads: dict[int, Stacks] = collections.defaultdict(collections.Counter)
    for thread, node, samples in profile.counts:
        if samples and node != NO_PARENT:
            threads[thread][node] += samples
    longest = max((sum(stacks.values()) for stacks in threads.values()), default=0)
    run = profile.cpu_use
    uses = {each: run.threads.get(profile.threads[each].tid) for each in threads} if run else {}
    work = {each: _work(use, run) for each, use in uses.items() if use and run}
    waiting: dict[int, Stacks] = {}
    unmoved: dict[int, Stacks] = {}
    # One budget for all, since each of many threads that share the GIL also runs very little.
    budget = _IDLE_CPU
    for thread in sorted(threads, key=lambda each: work.get(each, 0)):
        stacks, use = threads[thread], uses.get(thread)
        samples = sum(stacks.values())
        if samples < _FEWEST_SAMPLES or work.get(thread, 0) > budget:
            continue
        waits = _waits(profile, stacks)
        if waits and use and use.is_whole and samples >= _LEAST_WAIT * longest:
            waiting[thread] = waits
            budget -= work[thread]
        elif len(waits) == 1 and samples >= _ALL_WAITS * longest:
            unmoved[thread] = waits
    idle = {**waiting, **unmoved}
    if len(idle) in (0, len(threads)):
        return unsplit(profile)._replace(did_all_wait=bool(waiting) and not unmoved)
    counts = [count for count in profile.counts if count[1] not in idle.get(count[0], ())]
    shown = profile._replace(counts=counts, timeline=None)
    return Split(shown, _summed(waiting), _summed(unmoved))


def _summed(threads: dict[int, Stacks]) -> Idle:
    stacks: Stacks = collections.Counter()
    for each in threads.values():
        stacks.update(each)
    return Idle(len(threads), stacks)


def running_share(profile: Profile) -> float | None:
    """The most of its samples that can have been running or ready to, where that is known."""
    run, samples = profile.cpu_use, sample_count(profile)
    if profile.mode != "wall" or not (run and profile.interval and samples >= _FEWEST_SAMPLES):
        return None
    if any(place.kind == "task" for place in profile.locations):  # they outnumber the ticks
        return None
    return None if run.process is None else run.process / (samples * profile.interval)
