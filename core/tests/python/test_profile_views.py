import random
import unittest

from fakes import profile

from pyunwind.formats import folded
from pyunwind.model import Location
from pyunwind.text import Style
from pyunwind.views.hottest import function_costs, table_lines

MAIN, WORK = Location("main", "a.py", 1), Location("work", "a.py", 5)


class Hottest(unittest.TestCase):
    def test_costs_equal_a_plain_count_over_stacks(self):
        rng = random.Random(2)
        locations = [Location(name, "a.py", line) for name in "fghk" for line in (1, 2)]
        for _ in range(100):
            samples = [
                (None, rng.choices(locations, k=rng.randrange(1, 7)), rng.randrange(1, 9))
                for _ in range(rng.randrange(8))
            ]
            stacks = [[f.function for f in stack] for _, stack, n in samples for _ in range(n)]
            expected = {
                name: (sum(s[-1] == name for s in stacks), sum(name in s for s in stacks))
                for stack in stacks
                for name in stack
            }
            costs = function_costs(profile(*samples))
            self.assertEqual({c.location.function: (c.own, c.total) for c in costs}, expected)

    def test_table(self):
        samples = (None, [MAIN, WORK], 1), (None, [MAIN, WORK, WORK._replace(line=6)], 2)
        self.assertEqual(
            table_lines(profile(*samples, (None, [MAIN], 1)), Style())[1:],
            [
                " 75.0%   75.0%        3  work      a.py:6",
                " 25.0%  100.0%        1  main      a.py:1",
            ],
        )


class Folded(unittest.TestCase):
    def export(self, *samples):
        return b"".join(folded.export(profile(*samples))).decode()

    def test_equal_names_merge_and_a_nameless_thread_shows_its_id(self):
        self.assertEqual(
            self.export(("w", [MAIN, WORK], 2), ("w", [MAIN, WORK], 3), (None, [MAIN], 1)),
            "tid:102;main (a.py:1) 1\nw;main (a.py:1);work (a.py:5) 5\n",
        )

    def test_a_name_cannot_forge_a_frame_or_a_line(self):
        self.assertEqual(
            self.export(("a;b", [Location("f 9\ng", "\u00e9;\udcff", None)], 1)),
            "a\\x3bb;f 9\\x0ag (\u00e9\\x3b\\udcff) 1\n",
        )
