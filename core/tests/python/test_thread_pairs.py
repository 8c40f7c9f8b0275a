import unittest

from fakes import profile

from pyunwind.model import Location
from pyunwind.profiles.profile_data import ProfileThread
from pyunwind.profiles.thread_pairs import paired_labels

START = [Location("clone", "libc.so.6", None), Location("Thread.run", "/lib/threading.py", 1)]


def run(*threads):
    """Each thread is an id, a name and the function that it runs. `main` marks the main one."""
    stacks = profile(*((None, [*START, Location(entry, "/app.py", 1)], 1) for *_, entry in threads))
    return stacks._replace(
        threads=[ProfileThread(tid, 0, name, entry == "main") for tid, name, entry in threads]
    )


class ThreadPairsTest(unittest.TestCase):
    def test_a_named_thread_lends_its_name(self):
        now = run((1, "MainThread", "main"), (2, "logger", "log"))
        before = run((8, None, "log"), (9, None, "main"))
        self.assertEqual(
            paired_labels(now, before), [["MainThread", "logger"], ["logger", "MainThread"]]
        )

    def test_a_pool_is_compared_as_a_whole(self):
        now, before = run((1, "w-0", "work"), (2, "w-1", "work")), run((8, None, "work"))
        pool = "threads that run work (app.py)"
        self.assertEqual(paired_labels(now, before), [[pool, pool], [pool]])

    def test_an_id_pairs_only_threads_that_run_the_same(self):
        now = run((1, None, "work"), (2, None, "work"), (3, None, "log"))
        before = run((2, None, "work"), (1, None, "work"), (3, None, "poll"))
        self.assertEqual(
            paired_labels(now, before),
            [["tid:1", "tid:2", "tid:3"], ["tid:2", "tid:1", "tid:3 in the baseline"]],
        )

    def test_different_names_stay_apart(self):
        self.assertEqual(
            paired_labels(run((1, "a", "work")), run((1, "b", "work"))), [["a"], ["b"]]
        )

    def test_a_file_without_threads_pairs_only_with_another(self):
        merged = run((0, None, "work"))
        self.assertEqual(paired_labels(merged, merged), [["tid:0"], ["tid:0"]])
        self.assertEqual(
            paired_labels(run((1, "a", "work")), merged), [["a"], ["tid:0 in the baseline"]]
        )
