import gzip
import json
import unittest

from fakes import profile
from test_folded import WithFile, export

from pyunwind.formats import FORMATS
from pyunwind.model import Location
from pyunwind.profiles.combining import Part, combine
from pyunwind.profiles.thread_pairs import paired_labels

MAIN, WORK, WAIT = (Location(name, "a.py", 1) for name in ("main", "work", "wait"))
MILLISECOND = 10**6


class EndToEnd:
    def __init__(self, counts):
        self._counts = counts

    def runs(self, thread):
        return [(node, n, 0, (n - 1) * MILLISECOND) for at, node, n in self._counts if at == thread]


def part(pid, *samples, start=0, interval=0.001):
    own = profile(*samples)
    threads = [each._replace(tid=pid + at) for at, each in enumerate(own.threads)]
    own = own._replace(threads=threads, interval=interval, timeline=EndToEnd(own.counts))
    return Part(pid, own, start)


def two_processes(first=10, second=20):
    return combine(
        [
            part(second, ("MainThread", [MAIN, WORK], 3), start=5.5),
            part(first, ("MainThread", [MAIN, WAIT], 2), (None, [MAIN, WORK], 1), start=5),
        ]
    )


def written(name, sampled):
    return b"".join(FORMATS[name].export(sampled))


class Combining(unittest.TestCase):
    def test_one_process_is_written_as_it_is_alone(self):
        only = part(10, ("MainThread", [MAIN, WAIT], 2), (None, [MAIN, WORK], 1), start=5)
        for name in FORMATS:
            with self.subTest(name):
                self.assertEqual(written(name, combine([only])), written(name, only.profile))

    def test_the_main_thread_goes_on_after_an_exec(self):
        both = combine([part(10, ("m", [MAIN], 2)), part(10, ("m", [WORK], 3), start=1)])
        runs = [(both.locations[both.nodes[n][1]], *rest) for n, *rest in both.timeline.runs(0)]
        self.assertEqual(
            runs, [(MAIN, 2, 0, MILLISECOND), (WORK, 3, 1000 * MILLISECOND, 1002 * MILLISECOND)]
        )

    def test_threads_without_ids_stay_apart(self):
        pid, own, _ = part(10, ("a", [MAIN], 1), (None, [WORK], 1), (None, [WAIT], 1))
        own = own._replace(threads=[each._replace(tid=0) for each in own.threads])
        self.assertEqual(len(combine([Part(pid, own)]).threads), 3)

    def test_unequal_rates_keep_the_total_time_and_bring_a_warning(self):
        both = combine([part(10, ("m", [MAIN], 100)), part(20, ("m", [WORK], 25), interval=0.004)])
        self.assertAlmostEqual(both.interval * 125, 0.2)
        self.assertRegex(both.warnings[0], "from 250 to 1000 Hz")
        self.assertEqual(two_processes().warnings, ())

    def test_a_comparison_pairs_threads_across_process_ids(self):
        labels = paired_labels(two_processes(), two_processes(30, 40))
        self.assertEqual(labels[0], labels[1])


class Formats(WithFile):
    def test_folded_names_the_process_and_reads_back(self):
        text = export(two_processes())
        self.assertEqual(
            text,
            "process 10;MainThread;main (a.py:1);wait (a.py:1) 2\n"
            "process 10;tid:11;main (a.py:1);work (a.py:1) 1\n"
            "process 20;MainThread;main (a.py:1);work (a.py:1) 3\n",
        )
        again = self.read(text)
        self.assertEqual([each.pid for each in again.threads], [10, 10, 20])
        self.assertEqual(export(again), text)

    def test_a_thread_cannot_pose_as_a_process(self):
        [thread] = self.read(export(profile(("process 7", [MAIN, WORK], 1)))).threads
        self.assertEqual((thread.name, thread.pid), ("process 7", 0))

    def test_viewers_get_a_track_for_each_thread_of_each_process(self):
        both = two_processes()
        names = ["process 10: MainThread", "process 10: tid:11", "process 20: MainThread"]
        tracks = json.loads(written("speedscope", both))["profiles"]
        self.assertEqual([each["name"] for each in tracks], names)
        tracks = json.loads(written("gecko", both))["threads"]
        self.assertEqual([(t["pid"], t["tid"]) for t in tracks], [(10, 10), (10, 11), (20, 20)])
        self.assertEqual(tracks[2]["samples"]["data"][-1][1], 502)
        for data in (written("flamegraph", both), gzip.decompress(written("pprof", both))):
            self.assertEqual([name for name in names if name.encode() in data], names)

    def test_formats_without_processes_say_so(self):
        both = two_processes()
        for name in ("pstats", "tachyon"):
            self.assertRegex(" ".join(FORMATS[name].notes(both)), "process")
        again = self.read(written("tachyon", both))
        found = {(again.threads[thread].tid, samples) for thread, _, samples in again.counts}
        self.assertEqual(found, {(10, 2), (11, 1), (20, 3)})
