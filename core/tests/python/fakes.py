"""Stand-ins for a debugger, and builders of the values that the library returns."""

import collections
import contextlib

from pyunwind.debugger import Console, Debugger, Stamp, TargetKind
from pyunwind.machine import OsThread
from pyunwind.model import RuntimeInfo, ThreadState
from pyunwind.profiles.profile_data import NO_PARENT, Profile, ProfileThread
from pyunwind.source_paths import SourcePaths

PID = 100
INFO = RuntimeInfo(0x1000, "3.15.1", False, "running", "symbol", "table", "checks", "names", None)


def state(tid=PID, frames=(), **changes):
    default = ThreadState(tid, 0, 0, None, tid == PID, "released", "base-frame", None, frames)
    return default._replace(**changes)


def profile(*samples):
    """Each sample is a thread's name, its locations from the outermost, and a count."""
    locations, nodes, counts = {}, {}, []
    for thread, (_, stack, count) in enumerate(samples):
        node = NO_PARENT
        for location in stack:
            index = locations.setdefault(location, len(locations))
            node = nodes.setdefault((node, index), len(nodes))
        counts.append((thread, node, count))
    threads = [ProfileThread(PID + i, 0, sample[0], i == 0) for i, sample in enumerate(samples)]
    return Profile(list(locations), list(nodes), threads, counts)


def stacks(profile):
    """The samples of each thread's name, or else its id, and locations from the outermost."""
    found = collections.Counter()
    for thread, node, samples in profile.counts:
        stack = [profile.locations[index] for index in profile.stack(node)]
        found[(profile.threads[thread].name or profile.threads[thread].tid, *stack[::-1])] += (
            samples
        )
    return dict(found)


class FakeTarget:
    def __init__(self, tids=(PID,), pointers=None, is_core=False):
        self.kind = TargetKind(is_core, False, PID, 8, False)
        self._threads = [OsThread(number, tid) for number, tid in enumerate(tids, 1)]
        self._pointers = pointers

    def threads(self):
        return self._threads

    def selected_thread(self):
        return self._threads[-1]

    def thread_pointer(self, thread):
        return self._pointers[thread.number - 1] if self._pointers else None

    def stamp(self):
        return Stamp(self, exists=lambda: False)

    def read(self, address, size):
        return None

    def lookup(self, name):
        return []

    def regions(self):
        return []


class FakeConsole(Console):
    """All that py-profile may use."""

    def __init__(self, width=None):
        self.output = ""
        self.is_interrupted = False
        self._width = width

    def write(self, text):
        self.output += text

    def wants_colour(self):
        return False

    def terminal_width(self):
        return self._width

    def source_paths(self):
        return SourcePaths()

    def interrupted(self):
        return self.is_interrupted


class FakeDebugger(FakeConsole, Debugger):
    def __init__(self, target=None):
        super().__init__()
        self.targets_opened = 0
        self._target = target

    def wants_colour(self):
        return True

    @contextlib.contextmanager
    def target(self):
        self.targets_opened += 1
        yield self._target
