"""py-stack --own-code."""

import random
import re
import unittest

from fakes import INFO, FakeTarget, state

from pyunwind.library_code import library_name
from pyunwind.model import Location, Snapshot
from pyunwind.system.sources import Sources
from pyunwind.text import Style
from pyunwind.threads.selection import select_threads
from pyunwind.views.stack_text import StackText

NAMES = {
    "/nowhere/app.py": None,
    "/nowhere/lib/python3.12/threading.py": "threading",
    "/nowhere/lib/python3.13t/site-packages/pandas/core/apply.py": "pandas",
    "<frozen importlib._bootstrap>": "importlib",
}
LOCATIONS = [Location("f", file, 1) for file in NAMES]


def rows(frames):
    states = [state(frames=frames)]
    text = StackText(Snapshot(states, LOCATIONS, None), Sources(), Style(), own_code=True)
    return text.render(INFO, select_threads([], states, FakeTarget()), None).splitlines()[1:]


class OwnCode(unittest.TestCase):
    def test_a_library_is_named_by_its_package(self):
        self.assertEqual({file: library_name(file) for file in NAMES}, NAMES)

    def test_a_run_takes_in_its_recursion(self):
        expected = ["#0  [102 library frames in threading, pandas]", "#102 f at /nowhere/app.py:1"]
        self.assertEqual(rows([1, *[2] * 100, 1, 0]), expected)

    def test_each_row_has_the_number_of_the_frames_that_it_stands_for(self):
        rng = random.Random(3)
        for _ in range(300):
            frames = []
            for _ in range(rng.randrange(1, 5)):
                frames += rng.choices(range(4), k=rng.randrange(1, 5)) * rng.randrange(1, 5)
            shown = "\n".join(rows(frames))
            for number, count in re.findall(r"#(\d+) +\[(\d+) library", shown):
                run = frames[int(number) :][: int(count)]
                self.assertTrue(len(run) == int(count) and 0 not in run, (frames, shown))
            own = [frames[int(number)] for number in re.findall(r"#(\d+) +f at", shown)]
            self.assertEqual(set(own), {0} & set(frames), (frames, shown))
