import os
import random
import re
import tempfile
import unittest
from pathlib import Path

from fakes import profile

from pyunwind.errors import CommandError
from pyunwind.model import Location
from pyunwind.profiles.costs import costs_of
from pyunwind.profiles.moved_files import moved_files
from pyunwind.system.origin import Origin
from pyunwind.system.sources import Sources
from pyunwind.text import Style, display_width
from pyunwind.views.call_tree import tree_lines
from pyunwind.views.difference import difference_lines
from pyunwind.views.fitting import ShortPaths
from pyunwind.views.function_lines import function_lines
from pyunwind.views.hottest import table_lines
from pyunwind.views.page import Page

MAIN, WORK = Location("main", "a.py", 1), Location("work", "a.py", 5)
IDLE = Location("idle", "b.py", 9)
PAGE = Page(Style(), None)


def of(*samples):
    return profile(*((None, stack, count) for stack, count in samples))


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
            costs = costs_of(profile(*samples)).functions
            self.assertEqual({c.location.function: (c.own, c.total) for c in costs}, expected)

    def test_table(self):
        sampled = of(([MAIN, WORK], 1), ([MAIN, WORK, WORK._replace(line=6)], 2), ([MAIN], 1))
        work, main = (
            " 75.0%   75.0%        3  work      a.py:6",
            " 25.0%  100.0%        1  main      a.py:1",
        )
        self.assertEqual(table_lines(sampled, PAGE)[1:], [work, main])
        self.assertEqual(
            table_lines(sampled, PAGE, "total", 1)[1:], [main, "[and 1 more function]"]
        )


class Tree(unittest.TestCase):
    SAMPLED = of(
        ([IDLE], 2),
        ([MAIN, IDLE], 1),
        ([MAIN, WORK], 1),
        ([MAIN._replace(line=2), WORK, WORK._replace(line=6)], 4),
        ([MAIN, WORK, WORK, IDLE], 2),
    )

    def test_lines_and_direct_recursion_merge_and_the_heaviest_comes_first(self):
        self.assertEqual(
            tree_lines(self.SAMPLED, PAGE)[1:],
            [
                "  0.0%   80.0%  main                a.py:1",
                " 50.0%   70.0%    work (recursive)  a.py:6",
                " 20.0%   20.0%      idle            b.py:9",
                " 10.0%   10.0%    idle              b.py:9",
                " 20.0%   20.0%  idle                b.py:9",
            ],
        )

    def test_a_limit_keeps_the_heaviest_calls_wherever_they_are(self):
        *rows, last = tree_lines(self.SAMPLED, PAGE, 4)[1:]
        self.assertEqual([row.split()[1] for row in rows], ["80.0%", "70.0%", "20.0%", "20.0%"])
        self.assertEqual(last, "[and 1 more call]")


class Difference(unittest.TestCase):
    def test_runs_of_different_lengths_compare_by_shares(self):
        before = of(([MAIN, WORK], 100), ([MAIN, IDLE], 200), ([MAIN], 100))
        after = of(([MAIN, WORK._replace(line=7)], 3), ([MAIN], 1))
        self.assertEqual(
            difference_lines(after, before, PAGE, "self", 9)[1:],
            [
                "+50.0%   25.0%   75.0%  work      a.py:7",
                "-50.0%   50.0%       -  idle      b.py:9",
            ],
        )
        longer = of(([MAIN, WORK], 30), ([MAIN], 10))
        self.assertEqual(
            difference_lines(longer, after, PAGE, "total", 9),
            ["No function's total share has changed."],
        )

    def test_files_are_matched_only_where_nothing_else_fits(self):
        def running(*places):
            return of(([Location(name, file, 1) for file, name in map(str.split, places)], 1))

        before = running(
            "/v1/a/util.py f", "/v1/b/util.py f", "/v1/main.py run", "cli.py <module>",
            "/v1/old/__init__.py <module>", "models.py save", "/lib/os.py walk",
        )  # fmt: skip
        after = running(
            "/v2/a/util.py f", "/v2/b/util.py f", "/v2/main.py run", "/v2/cli.py <module>",
            "/v2/new/__init__.py <module>", "/v2/a/models.py save", "/v2/b/models.py save",
            "/lib/os.py walk", "/v2/os.py walk",
        )  # fmt: skip
        self.assertEqual(
            moved_files(before, after),
            {
                "/v1/a/util.py": "/v2/a/util.py",
                "/v1/b/util.py": "/v2/b/util.py",
                "/v1/main.py": "/v2/main.py",
                "cli.py": "/v2/cli.py",
            },
        )


class Lines(unittest.TestCase):
    SOURCE = (
        "class Pool:\n    @cached\n    def take(self):\n"
        + "        pass\n" * 9
        + "        if self:\n\n\t\t\tself.take()  # \x1b\n        return 1\n"
    )

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = folder.name
        Path(self.folder, "pool.py").write_text(self.SOURCE)

    def show(self, word, *samples, limit=None):
        sources = Sources(Origin(0, None, self.folder))
        return function_lines(of(*samples), PAGE, word, sources, "self", limit)

    def test_source_with_shares_in_which_recursion_counts_once(self):
        call, end, none = (Location("Pool.take", "pool.py", line) for line in (15, 16, None))
        samples = ([call, call, end], 6), ([call, call], 1), ([none], 1), ([IDLE], 2)
        self.assertEqual(
            self.show("take", *samples),
            [
                "Pool.take in pool.py: 80.0% self, 80.0% total",
                "",
                "  self   total  samples  line",
                "                            3  def take(self):",
                "                          ...",
                "                           12      pass",
                "                           13      if self:",
                "                           14",
                " 10.0%   70.0%        1    15          self.take()  # \\x1b",
                " 60.0%   60.0%        6    16      return 1",
                " 10.0%   10.0%        1  none",
            ],
        )
        self.assertEqual(self.show("take", *samples, limit=1)[-1], "[and 2 more lines]")

    def test_a_frame_at_its_decorator_has_its_source(self):
        rows = self.show("take", ([Location("Pool.take", "pool.py", 2)], 1))
        self.assertEqual(rows[-1], "100.0%  100.0%        1     2  @cached")

    def test_a_missing_or_changed_source_is_not_shown(self):
        for place, doubt in (
            (Location("f", "gone.py", 5), "cannot be read"),
            (Location("f", "pool.py", 5), "does not match"),
            (Location("take", "pool.py", 2**31), "does not match"),
        ):
            with self.subTest(place):
                *_, row, warning = self.show(place.function, ([place], 1))
                self.assertEqual(row.split(), ["100.0%", "100.0%", "1", str(place.line)])
                self.assertIn(doubt, warning)

    def test_every_choice_for_an_ambiguous_name_selects_its_own_function(self):
        places = [
            Location("run", "/x/a/job.py", 1),
            Location("run", "/x/b/job.py", 1),
            Location("run", "b/job.py", 1),
            Location("run", "/x/\n.py", 1),
            Location("Task.run", "/x/a/job.py", 1),
        ]
        with self.assertRaisesRegex(CommandError, "'run' names 4 functions") as caught:
            self.show("run", (places, 1))
        choices = str(caught.exception).split("one of: ")[1][:-1].replace("'", "").split(", ")
        titles = {self.show(word, (places, 1))[0].split(":")[0] for word in [*choices, "Task.run"]}
        self.assertEqual(titles, {Style().plain(f"{p.function} in {p.file}") for p in places})

    def test_an_unknown_name_gets_suggestions(self):
        samples = [Location("Pool.acquire", "a.py", 1), MAIN], 1
        for word, advice in (
            ("aquire", "mean Pool.acquire"),
            ("POOL", "mean Pool"),
            ("zz", "main"),
        ):
            with self.subTest(word), self.assertRaisesRegex(
                CommandError, f"no function.*\n.*{advice}"
            ):
                self.show(word, samples)

    def test_a_process_with_a_reused_id_does_not_supply_the_source(self):
        origin = Origin(os.getpid(), b"another start", self.folder)
        self.assertEqual(Sources(origin).line("pool.py", 1), "class Pool:")


class Fitting(unittest.TestCase):
    def test_a_short_path_fits_no_other_file(self):
        rng = random.Random(3)
        parts = ["a", "library", "packages", "version-1", "version-2"]
        shortened = 0
        for _ in range(200):
            files = {
                rng.choice(("", "/")) + "/".join([*rng.choices(parts, k=rng.randrange(6)), "x.py"])
                for _ in range(5)
            }
            paths = ShortPaths(files)
            for file in files:
                for form in paths.forms(file)[1:]:
                    pattern = re.escape(form).replace(re.escape(".../"), "(.*/)?")
                    self.assertEqual([f for f in files if re.fullmatch(pattern, f)], [file], form)
                    shortened += 1
        self.assertGreater(shortened, 500)

    def test_paths_lose_only_what_the_width_demands(self):
        files = [f"/opt/{name}/lib/site-packages/package/util.py" for name in ("old", "new")]
        files.append("/srv/application/source/handlers/orders.py")
        sampled = of(*(([Location("f", file, 1)], 3 - n) for n, file in enumerate(files)))
        self.assertEqual(
            [row.split()[-1] for row in table_lines(sampled, Page(Style(), 70))[1:]],
            [".../old/.../util.py:1", ".../new/.../util.py:1", ".../source/handlers/orders.py:1"],
        )

    def test_a_frozen_module_keeps_the_end_that_tells_it_apart(self):
        files = "<frozen importlib._bootstrap>", "<frozen importlib.util>", "<frozen other.util>"
        self.assertEqual(
            [ShortPaths(files).forms(file)[-1] for file in files], ["<..._bootstrap>", *files[1:]]
        )

    def test_every_view_fits(self):
        rng = random.Random(4)

        def word():
            return "".join(rng.choices("ab\u754c\u0301\x1b", k=rng.choice((1, 9, 90))))

        for width in (40, 41, 57, 80, 132):
            places = [Location(word(), f"/{word()}/{word()}/{word()}", 1) for _ in range(9)]
            first, second = (
                of(*((rng.choices(places, k=70), 10**n) for n in range(9))) for _ in range(2)
            )
            page = Page(Style(), width)
            name = f"{places[0].file}:{places[0].function}"
            for line in (
                *table_lines(first, page),
                *tree_lines(first, page),
                *difference_lines(first, second, page, "self", 9),
                *function_lines(first, page, name, Sources(), "self", None),
            ):
                self.assertLess(display_width(line), width, line)
                self.assertTrue(line.isprintable(), line)
