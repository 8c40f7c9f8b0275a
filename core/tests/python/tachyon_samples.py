"""Profiles as plain lists of samples, for the tests of the tachyon format.

A history maps (tid, interpreter) to (microseconds, stack) pairs. A stack is a tuple of Locations,
outermost first.
"""

import collections
import itertools
import tempfile
import unittest
from pathlib import Path

from pyunwind.formats import tachyon
from pyunwind.model import Location
from pyunwind.profiles.profile_data import NO_PARENT, Profile, ProfileThread

PLACES = [
    *(Location(f"Job.step{n % 50}", f"/app/part{n % 7}.py", 1 + 3 * n) for n in range(200)),
    Location("größe;\n<b>", "/app/\U0001f40d.py", 2**31 - 1),
    Location("lineless", "/app/part0.py", None),
    Location("<GC>", "", None, "gc"),
    Location("<task fetch>", "", None, "task"),
]


class ListedRuns(dict):
    def runs(self, thread):
        return iter(self[thread])


def profile_of(history, interval=0.001):
    """The first thread is the main one."""
    locations, nodes, counts, timeline = {}, {}, collections.Counter(), ListedRuns()
    for thread, samples in enumerate(history.values()):
        timeline[thread] = []
        for stack, group in itertools.groupby(samples, key=lambda sample: sample[1]):
            times = [1000 * time for time, _ in group]
            node = NO_PARENT
            for place in stack:
                key = node, locations.setdefault(place, len(locations))
                node = nodes.setdefault(key, len(nodes))
            counts[thread, node] += len(times)
            timeline[thread].append((node, len(times), times[0], times[-1]))
    threads = [ProfileThread(*ids, None, index == 0) for index, ids in enumerate(history)]
    rows = [(*key, samples) for key, samples in counts.items()]
    return Profile(list(locations), list(nodes), threads, rows, interval, "3.12.4", "cpu", timeline)


def stack_of(profile, node):
    return tuple(profile.locations[index] for index in profile.stack(node))[::-1]


def history_of(profile):
    """Also checks that the counts agree with the order."""
    history, counts = {}, collections.Counter()
    for index, thread in enumerate(profile.threads):
        for node, samples, first, last in profile.timeline.runs(index):
            counts[index, node] += samples
            stack = stack_of(profile, node)
            history.setdefault(thread[:2], []).extend(
                ((first + (last - first) * n // max(samples - 1, 1)) // 1000, stack)
                for n in range(samples)
            )
    assert counts == {(thread, node): samples for thread, node, samples in profile.counts}
    return history


def without_empty(history):
    kept = {ids: [each for each in samples if each[1]] for ids, samples in history.items()}
    return {ids: samples for ids, samples in kept.items() if samples}


def without_times(history):
    return {ids: [stack for _, stack in samples] for ids, samples in history.items()}


def random_stacks(rng, count, restlessness=0.5, places=PLACES):
    stack = ()
    for _ in range(count):
        if rng.random() < restlessness:
            kept = max(0, len(stack) - rng.choice((0, 1, 1, 2, 5, 300)))
            stack = (*stack[:kept], *rng.choices(places, k=rng.choice((0, 1, 1, 3, 20))))[:256]
        yield stack


def random_history(rng):
    """Among its threads are one that starts empty, one that turns empty, and one that stays so."""

    def some():
        return [(PLACES[0],), *random_stacks(rng, rng.randrange(30), rng.random())]

    def none():
        return [()] * rng.randint(1, 5)

    threads = [some(), none() + some(), some() + none(), none(), some() + none() + some()]
    rng.shuffle(threads)
    ids = [(4242, 0), (4242, 1), (2**64 - 1, 0), (7, 2**32 - 1), (8, 0)]
    return {
        key: list(zip(itertools.count(rng.randrange(5) * 1000, 1000), stacks))
        for key, stacks in zip(ids, threads)
    }


class FileTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.path = self.folder / "ours.tach"

    def write(self, profile):
        self.path.write_bytes(b"".join(tachyon.export(profile)))
        return str(self.path)

    def read_bytes(self, data):
        self.path.write_bytes(data)
        return tachyon.read(str(self.path))
