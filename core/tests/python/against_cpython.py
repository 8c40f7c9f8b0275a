"""The tachyon format against CPython's own reader and writer. It runs on 3.15 or later."""

import collections
import itertools
import os
import random
import subprocess
import sys
import unittest

import _remote_debugging as cpython
from tachyon_bytes import every_kind
from tachyon_samples import (
    PLACES,
    FileTest,
    history_of,
    profile_of,
    random_history,
    random_stacks,
    without_empty,
    without_times,
)

from pyunwind.formats import tachyon
from pyunwind.model import Location

START = 5_000_000
BUSY = """
import threading, time
def dive(depth):
    return sum(map(dive, [depth - 1])) if depth else [[] for _ in range(300)] and 0
threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
while time.process_time() < 0.4:
    dive(9)
"""


def spelled(place):
    return place.file or "~", -1 if place.line is None else place.line, place.function


def spelled_history(history):
    return {
        ids: [(time, tuple(map(spelled, stack))) for time, stack in samples]
        for ids, samples in history.items()
    }


class Replay(dict):
    """The history that CPython reads in a file."""

    def __init__(self, path):
        with cpython.BinaryReader(path) as reader:
            self.info = reader.get_info()
            reader.replay(self, None)
            self.stats = reader.get_stats()

    def collect(self, interpreters, times):
        for interpreter, threads in interpreters:
            for tid, _, frames in threads:
                stack = tuple(
                    (file, where[0] if where else -1, function)
                    for file, where, function, _ in reversed(frames)
                )
                samples = self.setdefault((tid, interpreter), [])
                samples += [(time - self.info["start_time_us"], stack) for time in times]


def write_with_cpython(path, history, compression):
    frames = {}
    for place in PLACES:
        file, line, function = spelled(place)
        where = cpython.LocationInfo((line, line, -1, -1))
        frames[place] = cpython.FrameInfo((file, where, function, None))
    ticks = collections.defaultdict(list)
    for index, ((tid, interpreter), samples) in enumerate(history.items()):
        status = cpython.THREAD_STATUS_ON_CPU | cpython.THREAD_STATUS_MAIN_THREAD * (index == 0)
        for time, stack in samples:
            thread = cpython.ThreadInfo((tid, status, [frames[place] for place in reversed(stack)]))
            ticks[time].append(cpython.InterpreterInfo((interpreter, [thread])))
    writer = cpython.BinaryWriter(path, 1000, START, compression=compression)
    for time in sorted(ticks):
        writer.write_sample(ticks[time], START + time)
    writer.set_stats(1.0, 1000.0, 0.0, 0.0)
    writer.finalize()


def workloads(rng, ticks):
    """The stacks of each thread."""
    few = list(random_stacks(rng, 12, 1))
    yield "one sample", [[(PLACES[0],)]]
    yield "still", [[few[-1]] * ticks]
    yield "periodic", [list(itertools.islice(itertools.cycle(few), ticks))]
    yield "a few hot stacks", [rng.choices(few, k=ticks)]
    yield "wandering", [list(random_stacks(rng, ticks))]
    yield "one busy of eight", [rng.choices(few, k=ticks), *([each] * ticks for each in few[:7])]
    yield "four busy", [rng.choices(few, k=ticks) for _ in range(4)]
    yield "eight periodic", [[few[(n + tick) % 12] for tick in range(ticks)] for n in range(8)]
    yield "four in step", [rng.choices(few, k=ticks)] * 4


def profiler(*arguments):
    command = [sys.executable, "-m", "profiling.sampling", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


class AgainstCPython(FileTest):
    def setUp(self):
        super().setUp()
        self.theirs = str(self.folder / "theirs.tach")

    def test_it_reads_our_files_sample_for_sample(self):
        records = collections.Counter()
        for seed in range(100):
            history = random_history(random.Random(seed))
            replay = Replay(self.write(profile_of(history)))
            self.assertEqual(replay, spelled_history(history), f"seed {seed}")
            records.update(replay.stats)
        for kind in ("repeat", "full", "suffix", "pop_push"):
            self.assertGreater(records[f"{kind}_records"], 0)
        facts = [
            replay.info[key] for key in ("python_version", "sample_interval_us", "sample_rate")
        ]
        self.assertEqual(facts, [(3, 12, 4), 1000, 1000.0])

    def test_it_reads_a_long_run_and_a_cut_stack(self):
        deep = tuple(PLACES * 2)
        replay = Replay(self.write(profile_of({(7, 0): [(n, deep) for n in range(40_000)]})))
        wanted = tuple(map(spelled, (Location("<truncated>", "", None), *deep[-255:])))
        self.assertEqual([time for time, _ in replay[7, 0]], list(range(40_000)))
        self.assertEqual([stack for _, stack in replay[7, 0][::9999]], [wanted] * 5)

    def test_we_read_its_files_sample_for_sample(self):
        for seed, compression in itertools.product(range(50), (0, 1)):
            history = random_history(random.Random(seed))
            write_with_cpython(self.theirs, history, compression)
            self.assertEqual(history_of(tachyon.read(self.theirs)), without_empty(history), seed)

    def test_we_agree_on_both_byte_orders(self):
        for order, is_compressed in itertools.product("<>", (False, True)):
            ours = spelled_history(history_of(self.read_bytes(every_kind(order, is_compressed))))
            self.assertEqual(ours, without_empty(Replay(str(self.path))))

    def test_our_files_are_no_larger(self):
        rng = random.Random(1)
        cases = [*workloads(rng, 20), *workloads(rng, 4000)]
        for (name, threads), jitter in itertools.product(cases, (0, 100)):
            times = [1000 * tick + rng.randint(0, jitter) for tick in range(len(threads[0]))]
            history = {(4242 + n, 0): list(zip(times, each)) for n, each in enumerate(threads)}
            write_with_cpython(self.theirs, history, 1)
            sizes = os.path.getsize(self.write(profile_of(history))), os.path.getsize(self.theirs)
            with self.subTest(name, jitter=jitter, ticks=len(times)):
                self.assertLessEqual(*sizes)

    def test_a_real_profile_passes_through_us_and_replays_the_same(self):
        script = self.folder / "busy.py"
        script.write_text(BUSY)
        profiler("run", "--binary", "-a", "--native", "--opcodes", "-o", self.theirs, script)
        profile = tachyon.read(self.theirs)
        wanted = without_times(without_empty(Replay(self.theirs)))
        self.assertIn("dive", [place.function for place in profile.locations])
        self.assertEqual(without_times(spelled_history(history_of(profile))), wanted)

        ours = self.write(profile)
        self.assertLessEqual(os.path.getsize(ours), os.path.getsize(self.theirs))
        collapsed = []
        for path in (ours, self.theirs):
            profiler("replay", "--collapsed", "-o", f"{path}.txt", path)
            with open(f"{path}.txt", encoding="utf-8") as lines:
                collapsed.append(sorted(lines))
        self.assertEqual(*collapsed)
        profiler("replay", "--heatmap", "-o", self.folder / "heat", ours)
        self.assertIn("busy.py", (self.folder / "heat/index.html").read_text(encoding="utf-8"))


if __name__ == "__main__":
    unittest.main()
