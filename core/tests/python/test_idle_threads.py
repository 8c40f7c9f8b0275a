"""What the table sets apart, and the user's lines that it adds."""

import re
import unittest
from unittest import mock

from fakes import PID, FakeDebugger, FakeTarget, profile
from test_py_profile import InSession, py_profile, py_sample

from pyunwind.errors import CommandError
from pyunwind.library_code import is_library_file
from pyunwind.model import Location
from pyunwind.profiles.costs import sample_count
from pyunwind.profiles.idle_threads import split_idle
from pyunwind.profiles.profile_data import CpuUse, ThreadUse
from pyunwind.text import Style
from pyunwind.views.hottest import table_lines
from pyunwind.views.page import Page

MAIN, WORK = Location("main", "a.py", 1), Location("work", "a.py", 5)
SERVE = Location("serve", "a.py", 9)
WAIT = Location("Condition.wait", "/usr/lib/python3.11/threading.py", 320)
CONCAT = Location("concat", "/v/lib/python3.13/site-packages/pandas/concat.py", 7)
ASLEEP, BUSY = ThreadUse(0.0001, 0.001), ThreadUse(0.9, 0)


def measured(*threads, stops=0, process=1.0):
    """A second of a working main thread, and of others: each a ThreadUse and its stacks."""
    threads = [(BUSY, ([MAIN, WORK], 75), ([MAIN], 25)), *threads]
    owners = [number for number, (_, *stacks) in enumerate(threads) for _ in stacks]
    whole = profile(*((None, *stack) for _, *stacks in threads for stack in stacks))
    uses = {PID + number: use for number, (use, *_) in enumerate(threads) if use}
    return whole._replace(
        counts=[(owner, *count[1:]) for owner, count in zip(owners, whole.counts)],
        mode="wall",
        interval=0.01,
        cpu_use=CpuUse(1.0, stops, uses, process),
    )


def verdict(sampled):
    split = split_idle(sampled)
    return split.waiting.threads, split.unmoved.threads, sample_count(split.shown)


class Splitting(unittest.TestCase):
    def test_one_stack_is_a_wait_only_if_the_kernel_says_so(self):
        for use, stops, expected in (
            (ASLEEP, 0, (1, 0, 100)),
            (ThreadUse(0.05, 0.1), 1000, (1, 0, 100)),  # woken by the stops alone
            (ThreadUse(0.05, 0.1), 0, (0, 0, 200)),
            (BUSY, 1000, (0, 0, 200)),
            (ThreadUse(0.01, 0.99), 0, (0, 0, 200)),  # starved of a processor
            (BUSY._replace(is_whole=False), 0, (0, 0, 200)),
            (ASLEEP._replace(is_whole=False), 0, (0, 1, 100)),
            (None, 0, (0, 1, 100)),
        ):
            with self.subTest(use=use, stops=stops):
                self.assertEqual(verdict(measured((use, ([SERVE], 100)), stops=stops)), expected)

    def test_work_between_waits_stays(self):
        timer = ASLEEP, ([SERVE], 600), ([SERVE, WAIT], 398), ([WORK], 2)
        self.assertEqual(verdict(measured(timer)), (1, 0, 102))
        self.assertEqual(verdict(measured((ASLEEP, ([SERVE], 95), ([WORK], 5)))), (0, 0, 200))

    def test_threads_that_share_the_gil_stay(self):
        crowd = [(ThreadUse(0.009, 0), ([WORK], 100))] * 100
        self.assertEqual(verdict(measured(*crowd)), (2, 0, 9900))

    def test_what_is_never_set_apart(self):
        waiter = ASLEEP, ([SERVE], 100)
        self.assertEqual(verdict(measured(waiter)._replace(mode="gil")), (0, 0, 200))
        self.assertEqual(verdict(measured((None, ([SERVE], 30)))), (0, 0, 130))
        task = Location("Task-1", "", None, "task")
        self.assertEqual(verdict(measured((ASLEEP, ([task, SERVE], 100)))), (0, 0, 200))
        self.assertEqual(verdict(profile(("a", [SERVE], 50), ("b", [WAIT], 50))), (0, 0, 100))


class Commands(InSession):
    SERVICE = measured(*[(ASLEEP, ([SERVE, WAIT], 100))] * 2)

    def test_both_commands_show_the_same_views(self):
        for view, expected in (
            ("", "75.0%   75.0%       75  work"),
            ("--tree", "75.0%   75.0%    work"),
            ("--lines work", "75.0% self"),
            ("--sort total --limit 1", "[and 1 more function]"),
            ("--idle", "25.0%   25.0%       75  work"),
        ):
            shown = py_sample(view, sampled=self.SERVICE).rpartition("\n\n")[0]
            shown = re.sub("\x1b.*?m", "", shown)
            self.assertEqual(py_profile(view).rpartition("\n\n")[0], shown)
            self.assertIn(expected, shown)

    def test_the_line_on_waiting_threads(self):
        text = py_sample("-o p.folded", sampled=self.SERVICE)
        self.assertIn("2 threads waited in serve (a.py:9). The shares leave out those 200", text)
        self.assertNotIn("Condition.wait", text)
        self.assertNotIn("--mode cpu", text)
        self.assertNotIn("waited", py_profile("--idle"))
        self.assertIn("0.0% self, 66.7% total", py_profile("--lines serve"))
        saved = py_profile("p.folded")
        self.assertIn("2 threads stayed at one line in serve (a.py:9)", saved)
        self.assertIn("300 samples", saved)

    def test_cpu_mode_is_advised_where_waits_remain(self):
        pool = [(ThreadUse(0.1, 0), ([SERVE, WAIT], 90), ([WORK], 10))] * 4
        self.assertIn("--mode cpu", py_sample(sampled=measured(*pool, process=1.3)))
        self.assertNotIn("--mode cpu", py_sample(sampled=measured(*pool, process=4.0)))

    def test_where_every_thread_waited_the_waits_are_shown(self):
        text = py_sample(sampled=self.SERVICE._replace(counts=self.SERVICE.counts[2:]))
        self.assertRegex(text, "(?s)Condition.wait.*Every thread waited")
        self.assertNotIn("--mode cpu", text)

    def test_a_mistyped_function_does_not_cost_the_run(self):
        debugger = mock.Mock(wraps=FakeDebugger(FakeTarget()))
        with self.assertRaisesRegex(CommandError, "Did you mean work"):
            py_sample("--lines wrok -o p.folded", debugger)
        self.assertIn("75.0%", "".join(call[0][0] for call in debugger.write.call_args_list))
        self.assertIn("work", py_profile("p.folded"))

    def test_json_has_no_view(self):
        with self.assertRaisesRegex(CommandError, "--json"):
            py_sample("--json --tree")


class OwnCode(unittest.TestCase):
    def test_paths(self):
        for file in (
            WAIT.file,
            CONCAT.file,
            "/usr/lib/python3/dist-packages/yaml/__init__.py",
            "/usr/lib64/python3.14t/json/decoder.py",
            "/opt/lib/python313.zip/os.py",
            "/src/cpython/Lib/os.py",
            "<frozen importlib._bootstrap>",
        ):
            self.assertTrue(is_library_file(file), file)
        for file in ("a.py", "<string>", "/app/lib/util.py", "/my-site-packages/a.py", "/Lib/a.py"):
            self.assertFalse(is_library_file(file), file)

    def test_a_library_row_names_the_nearest_own_line(self):
        def rows(*samples, sort="self"):
            sampled = profile(*((None, *sample) for sample in samples))
            lines = table_lines(sampled, Page(Style(), None), sort, 1)
            return [" ".join(line.split()) for line in lines[2:] if "from" in line]

        self.assertEqual(rows(([MAIN, WORK, WAIT, CONCAT], 9)), ["from work a.py:5"])
        mixed = ([MAIN, CONCAT], 3), ([WORK, CONCAT], 1), ([WORK, CONCAT, WAIT], 2)
        self.assertEqual(rows(*mixed), ["75% from main a.py:1"])
        self.assertEqual(
            rows(*mixed, ([WORK, CONCAT, SERVE], 4), sort="total"), ["70% from work a.py:5"]
        )
        self.assertEqual(rows(([MAIN, CONCAT, WORK], 9)), [])
        self.assertEqual(rows(([WAIT, CONCAT], 9)), [])
        self.assertEqual(rows(([Location("<module>", "/v/bin/gunicorn", 11), CONCAT], 9)), [])
        self.assertEqual(len(rows(([Location("main", "/v/bin/tool", 11), CONCAT], 9))), 1)
