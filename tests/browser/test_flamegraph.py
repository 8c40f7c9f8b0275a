"""Works the flame graph's page with real clicks and keys, in one Chromium."""

import collections
import colorsys
import itertools
import math
import os
import random
import shutil
import tempfile
import unittest
from pathlib import Path

from chromium import Chromium
from fakes import profile
from flame_page import FlamePage

from pyunwind.formats import FORMATS, tachyon
from pyunwind.model import Location
from pyunwind.profiles.profile_data import NO_PARENT, Profile, ProfileThread

FLAMEGRAPH = FORMATS["flamegraph"]
PINK, RED, BLUE = 320, 6, 215


def stack(names, line=1):
    return [Location(name, f"app/{name}.py", line) for name in names.split()]


def contrast(colour, luminance):
    """WCAG's ratio, with a plain gamma, between a colour of FlamePage and a luminance."""
    hue, lightness, saturation = colour
    parts = colorsys.hls_to_rgb(hue / 360, lightness, saturation)
    own = sum(weight * part**2.2 for weight, part in zip((0.2126, 0.7152, 0.0722), parts))
    return (max(own, luminance) + 0.05) / (min(own, luminance) + 0.05)


SHOP = profile(
    ("MainThread", stack("main parse read"), 40),
    ("MainThread", stack("main parse", line=2), 10),
    ("MainThread", stack("main render render"), 30),
    ("worker", stack("serve read"), 20),
)
SHOP_ROWS = [
    [("all threads", 100)],
    [("main", 80), ("serve", 20)],
    [("parse", 50), ("render", 30), ("read", 20)],
    [("read", 40), ("render", 30)],
]


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        program = shutil.which(os.environ.get("PYUNWIND_CHROMIUM", "chromium"))
        assert program, "Chromium is not installed; tools/test installs it."
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.files = (Path(folder.name, f"{number}.html") for number in itertools.count())
        cls.browser = Chromium(program, folder.name)
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.browser.resize(1024, 600)
        self.browser.prefer("light")

    def tearDown(self):
        """No page throws, breaks its own policy, or asks for anything but itself."""
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        self.assertEqual(self.browser.seen("Log.entryAdded"), [])
        requests = self.browser.seen("Network.requestWillBeSent")
        self.assertEqual([request["request"]["url"] for request in requests], [self.file.as_uri()])

    def open(self, shown, baseline=None):
        parts = FLAMEGRAPH.export_diff(shown, baseline) if baseline else FLAMEGRAPH.export(shown)
        self.file = next(self.files)  # to open one again is to reload it, which keeps the zoom
        self.file.write_bytes(b"".join(parts))
        return FlamePage(self.browser, self.file)

    def assert_hue(self, page, name, hue):
        self.assertAlmostEqual(page.colour(name)[0], hue, delta=12, msg=name)

    def test_boxes_and_tooltips(self):
        page = self.open(SHOP._replace(python_version="3.15.1", mode="wall"))
        self.assertEqual(page.rows(), SHOP_ROWS)
        self.assertEqual(page.text("title"), "CPython 3.15.1, wall mode")
        self.assertEqual(page.text("summary"), "100 samples")
        self.assertEqual([page.text("widths"), page.text("empty"), page.tooltip()], [None] * 3)
        self.assertEqual(
            page.hover("parse"),
            [
                "parse",
                "app/parse.py",
                "Total: 50 samples (50.0%)",
                "Self: 10 samples (10.0%)",
                "Hottest line: 1, with 40 samples (40.0%)",
            ],
        )
        self.browser.move(500, 400)
        page.settle()
        self.assertIsNone(page.tooltip())

        page.click("lines")
        self.assertEqual(page.rows()[1], [("main", 70), ("serve", 20), ("main", 10)])
        self.assertEqual(page.hover("parse")[1], "app/parse.py:1")

    def test_a_narrow_dense_screen(self):
        page = self.open(SHOP)
        colour = page.colour("serve")
        self.browser.resize(424, 600, scale=2)
        page.settle("innerWidth === 424 && devicePixelRatio === 2")
        self.assertEqual(page.rows(), SHOP_ROWS)
        self.assertEqual(page.colour("serve"), colour)
        self.assertEqual(page.hover("serve")[0], "serve")
        self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 424)

    def test_zoom(self):
        page = self.open(SHOP)
        zoomed = [[("all threads", 100)], [("main", 100)], [("parse", 100)], [("read", 80)]]
        page.click_box("parse")
        self.assertEqual(page.rows(), zoomed)
        self.assertEqual(page.hover("read")[2], "Total: 40 samples (40.0%)")
        page.click_box("main")
        self.assertEqual([name for name, _ in page.rows()[2]], ["parse", "render"])
        page.click("reset")
        self.assertEqual(page.rows(), SHOP_ROWS)

        page.click_box("parse")
        page.choose_next("thread")
        self.assertEqual(page.rows(), [[("MainThread", 100)], *zoomed[1:]], "the zoom stays")

    def test_keys(self):
        page = self.open(SHOP)
        for key, name in [
            ("Down", "all threads"),
            ("Up", "all threads"),
            ("Down", "main"),
            ("Down", "parse"),
            ("Right", "render"),
            ("Right", "read"),
            ("Right", "read"),
            ("Down", "read"),
            ("Left", "render"),
        ]:
            page.press(f"Arrow{key}")
            self.assertEqual(page.tooltip()[0], name)
        self.assertIn("render. app/render.py. Total: 30 samples", page.text("announcer"))
        page.press("Enter")
        self.assertEqual(page.rows()[2:], [[("render", 100)], [("render", 100)]])
        page.press("ArrowUp", "ArrowRight", "ArrowDown")
        self.assertEqual(page.tooltip()[0], "render", "it stays on what is shown")
        page.press("Backspace")
        self.assertEqual((page.rows()[1], len(page.rows()[2])), ([("main", 100)], 2))
        page.press("Escape")
        self.assertEqual(page.rows(), SHOP_ROWS)

        page.tab_to("inverted")
        page.press(" ")
        self.assertEqual(page.rows()[1][0], ("read", 60))
        page.tab_to("scroller")
        self.assertEqual(page.tooltip()[0], "all threads")

    def test_search(self):
        page = self.open(SHOP)
        page.press("/", *"RENDER")
        self.assertEqual(page.text("matches"), "Found in 30 samples (30.0%)", "recursion is once")
        self.assert_hue(page, "render", PINK)
        self.assertEqual(page.colour("parse")[2], 0)
        page.press("Enter")
        self.assertEqual(page.rows()[2], [("render", 100)])

        page.press("/", *"p/read.", "Enter")
        self.assertEqual(page.text("matches"), "Found in 60 samples (60.0%)")
        page.press("/", *"parse")
        self.assertEqual(page.text("matches"), "Found in 50 samples (50.0%)", "with its callees")
        page.press("Enter", "/", *".*(", "Enter")
        self.assertEqual(page.text("matches"), "Found in 0 samples (0.0%)")
        page.press("Escape")
        self.assertEqual((page.text("matches"), page.focused()), ("", "scroller"))
        self.assertGreater(page.colour("parse")[2], 0.5)

    def test_threads_and_the_inverted_view(self):
        page = self.open(SHOP)
        self.assertEqual(page.threads(), ["All threads", "MainThread", "worker"])
        page.click("inverted")
        self.assertEqual(
            page.rows()[1:],
            [
                [("read", 60), ("render", 30), ("parse", 10)],
                [("parse", 40), ("serve", 20), ("render", 30), ("main", 10)],
                [("main", 40), ("main", 30)],
            ],
        )
        self.assertEqual(
            page.hover("read")[2:],
            ["Self: 60 samples (60.0%)", "Hottest line: 1, with 60 samples (60.0%)"],
        )
        self.assertEqual(page.hover("serve")[2], "On this path: 20 samples (20.0%)")
        page.choose_next("thread")
        page.choose_next("thread")
        self.assertEqual(page.rows(), [[("worker", 100)], [("read", 100)], [("serve", 100)]])
        self.assertEqual(page.text("summary"), "20 samples")

    def test_each_box_counts_the_samples_that_start_with_its_path(self):
        every_box = """(() => {
          const boxes = [...chart.tree.children(chart.tree.root)];
          for (const box of boxes) boxes.push(...chart.tree.children(box));
          return boxes.map(box => [Tree.path(box).map(frame => frame.name).join(""), box.total]);
        })()"""
        rng = random.Random(6)
        sides = [
            [(rng.choices("abc", k=rng.randrange(7)), rng.randint(1, 9)) for _ in range(150)]
            for _ in range(2)
        ]
        page = self.open(
            *(
                profile(*(("t", stack(" ".join(names), n % 2), n) for names, n in side))
                for side in sides
            )
        )
        for direction in (1, -1):
            expected = collections.defaultdict(lambda: [0, 0])
            for index, side in enumerate(sides):
                for names, samples in side:
                    for depth in range(len(names)):
                        expected["".join(names[::direction][: depth + 1])][index] += samples
            shown = [[path, total] for path, total in expected.items() if total[0]]
            self.assertEqual(sorted(self.browser.evaluate(every_box)), sorted(shown))
            page.click("inverted")

    def test_kinds_of_frame_differ_in_light_and_dark(self):
        frames = [
            Location("<task fetch>", "", None, "task"),
            Location("fetch", "app.py", 3),
            Location("inflate", "libz.so.1", None, "native"),
            Location("<GC>", "", None, "gc"),
        ]
        page = self.open(profile(("t", frames, 1)))
        self.assertEqual(
            page.text("legend").split("\n"), ["Python", "native", "garbage collection", "task"]
        )
        self.assertEqual(
            [page.hover(frame.function)[1] for frame in frames],
            ["task", "app.py", "libz.so.1 (native)", "garbage collection"],
        )
        for show_scheme, label_luminance in ((page.settle, 0.01), (page.turn_dark, 1)):
            show_scheme()
            colours = sorted(page.colour(frame.function) for frame in frames)
            for (hue, *_), (next_hue, *_) in zip(colours, colours[1:]):
                self.assertGreater(next_hue - hue, 40)
            for colour in colours:
                self.assertGreater(contrast(colour, label_luminance), 4.5)

    def test_a_difference(self):
        baseline = profile(
            ("MainThread", stack("main parse read", line=7), 20),
            ("MainThread", stack("main render"), 100),
            ("MainThread", stack("main gone"), 40),
            ("old", stack("serve"), 40),
        )
        page = self.open(SHOP, baseline)
        self.assertEqual(page.rows(), SHOP_ROWS)
        self.assertEqual(page.text("summary"), "100 samples; baseline: 200 samples")
        self.assertEqual(page.text("legend").split("\n"), ["share grew", "share shrank"])
        self.assert_hue(page, "parse", RED)
        self.assert_hue(page, "render", BLUE)
        self.assertEqual(page.colour("main")[2], 0, "half the samples, but the same share")
        self.assertEqual(
            page.hover("parse")[2:5],
            [
                "Total: 50 samples (50.0%); baseline: 20 samples (10.0%)",
                "Self: 10 samples (10.0%); baseline: 0 samples (0.0%)",
                "Change: +40.0 points",
            ],
        )
        page.choose_next("widths")
        self.assertEqual(page.rows()[2], [("render", 50), ("gone", 20), ("parse", 10)])
        self.assertEqual(
            page.hover("gone")[-2:],
            ["Change: -20.0 points", "Hottest line: 1, with 40 samples (20.0%) in the baseline"],
        )

        for _ in range(2):
            page.choose_next("thread")
        unpaired = "Not compared: no thread of %s is paired with this one"
        self.assertEqual(page.text("summary"), "20 samples. " + unpaired % "the baseline")
        self.assertEqual((page.rows(), page.text("empty")), ([], "There are no samples to show."))
        page.choose_next("thread")
        tooltip = page.hover("serve")
        self.assertEqual(tooltip[2], "Total: 40 samples (100.0%) in the baseline")
        self.assertEqual(tooltip[-1], unpaired % "this profile")

    def test_two_tachyon_files_pair_their_threads(self):
        def saved(first_tid, *samples):
            run = profile(*samples)
            threads = [each._replace(tid=first_tid + n) for n, each in enumerate(run.threads)]
            file = next(self.files).with_suffix(".tach")
            file.write_bytes(b"".join(tachyon.export(run._replace(threads=threads))))
            return tachyon.read(str(file))

        start = [Location("Thread.run", "/lib/threading.py", 9)]
        main, serve, log = stack("main"), start + stack("serve"), start + stack("log")
        page = self.open(
            saved(10, ("a", main, 1), ("b", serve, 2), ("c", serve, 3), ("d", log, 4)),
            saved(20, ("a", main, 6), ("b", start + stack("gone"), 7), ("c", serve, 8)),
        )
        summaries = {}
        for label in page.threads()[1:]:
            page.choose_next("thread")
            summaries[label] = page.text("summary").partition(":")[::2]
        self.assertEqual(
            summaries,
            {
                "main thread": ("1 sample; baseline", " 6 samples"),
                "threads that run serve (serve.py)": ("5 samples; baseline", " 8 samples"),
                "tid:13": (
                    "4 samples. Not compared",
                    " no thread of the baseline is paired with this one",
                ),
                "tid:21 in the baseline": (
                    "7 samples in the baseline. Not compared",
                    " no thread of this profile is paired with this one",
                ),
            },
        )

    def test_code_that_only_moved_is_no_change(self):
        def run(shift, slow):
            lines = [
                ("main parse", 1, 30),
                ("main parse", 2, 20),
                ("main slow", 3, slow),
                ("main fast", 4, 50 - slow),
            ]
            return profile(*(("t", stack(names, line + shift), n) for names, line, n in lines))

        page = self.open(run(1, 40), run(0, 10))
        page.click("lines")
        for _ in ("plain", "inverted"):
            self.assertEqual(page.colour("parse")[2], 0)
            self.assert_hue(page, "slow", RED)
            self.assert_hue(page, "fast", BLUE)
            tooltip = page.hover("parse")
            self.assertEqual(tooltip[1:3], ["app/parse.py:2", "This line: 30 samples (30.0%)"])
            self.assertIn("(function): 50 samples (50.0%); baseline: 50 samples", tooltip[3])
            self.assertEqual(tooltip[-1], "Change (function): 0.0 points")
            page.click("inverted")
        page.press("/", *"parse.py")
        self.assertIn("; baseline: 50 samples", page.text("matches"))
        page.press(*":3")
        self.assertEqual(page.text("matches"), "Found in 20 samples (20.0%)")

    def test_a_frame_without_lines_gives_its_own_width_in_a_difference(self):
        native = Location("inflate", "libz.so.1", None, "native")
        run = profile(*(("t", [*stack("main", n), native], n) for n in (1, 3)))
        page = self.open(run, run)
        page.click("lines")
        self.assertEqual(page.hover("inflate")[2], "This box: 3 samples (75.0%)")

    def test_a_small_change_is_plain_to_see(self):
        def run(*counts):
            names = ("same", "small", "large", "rest")
            return profile(*(("t", stack(name), n) for name, n in zip(names, counts)))

        page = self.open(run(200, 210, 400, 190), run(200, 200, 200, 400))
        for show_scheme in (page.settle, page.turn_dark):
            show_scheme()
            same, small, large = (
                colorsys.hls_to_rgb(hue / 360, *rest)
                for hue, *rest in map(page.colour, ("same", "small", "large"))
            )
            self.assertGreater(math.dist(same, small), 0.25)
            self.assertGreater(math.dist(small, large), 0.2)

    def test_lines_keep_the_zoom(self):
        page = self.open(SHOP)
        page.click_box("parse")
        zoomed = page.rows()
        page.click("lines")
        by_line = [*zoomed[:2], [("parse", 80), ("parse", 20)], [("read", 80)]]
        self.assertEqual(page.rows(), by_line, "all its lines, whichever line called it")
        page.tab_to("scroller")
        page.press("ArrowRight", "ArrowRight")
        self.assertEqual(page.tooltip()[1], "app/parse.py:2")
        page.press("Enter")
        self.assertEqual(page.rows(), zoomed[:3])
        page.click("lines")
        self.assertEqual(page.rows(), zoomed)
        page.click("lines")
        self.assertEqual(page.rows(), zoomed[:3])
        page.click_box("main")
        self.assertEqual(page.rows()[1], [("main", 88), ("main", 12)])
        page.press("Escape")
        self.assertEqual(page.rows()[1], [("main", 70), ("serve", 20), ("main", 10)])

    def test_the_zoom_outlasts_a_view_that_lacks_it(self):
        page = self.open(SHOP)
        page.click_box("parse")
        page.click("lines")
        zoomed = page.rows()
        page.click("inverted")
        page.click("inverted")
        self.assertEqual(page.rows(), zoomed)
        page.choose_next("thread")
        page.choose_next("thread")
        self.assertEqual(page.rows(), [[("worker", 100)], [("serve", 100)], [("read", 100)]])
        page.press("ArrowUp")
        self.assertEqual(page.rows()[1:], zoomed[1:])

    def test_back_and_forward(self):
        page = self.open(SHOP)
        views = [page.rows()]
        for act in (
            lambda: page.click_box("main"),
            lambda: (page.click_box("parse"), page.click_box("parse")),
            lambda: page.click("inverted"),
            lambda: page.press("/", *"serve", "Enter"),
            lambda: page.click("reset"),
        ):
            act()
            views.append(page.rows())
        for view in views[-2::-1]:
            page.travel(-1)
            self.assertEqual(page.rows(), view)
        for view in views[1:]:
            page.travel(1)
            self.assertEqual(page.rows(), view)
        page.travel(-1)
        self.assertEqual(FlamePage(self.browser, self.file).rows(), views[-2], "after a reload")

    def test_the_keys_tooltip_covers_no_box(self):
        names = " ".join(f"f{n}x" for n in range(80))
        page = self.open(profile(("t", stack(names), 1)))
        for keys in (["ArrowDown", "ArrowDown"], ["ArrowDown"] * 19):
            page.press(*keys, "Enter")
            self.assertGreaterEqual(page.edges("tooltip")["top"], page.edges("canvas")["bottom"])
            shown = [name for [(name, _)] in page.rows()]
            self.assertIn(page.tooltip()[0], shown[:-10], "its callees are in view")

    def test_scrolling_ends_at_the_last_box(self):
        def chain(name, depth):
            return stack(f"{name} " + "walk " * depth + f"{name}_end")

        page = self.open(
            profile(
                ("t", chain("deep", 300), 50_000),
                ("t", chain("rare", 900), 1),  # too narrow to draw
                ("t", chain("middle", 60), 30_000),
                ("t", chain("flat", 0), 20_000),
            )
        )
        for top, end in (("", "_end"), ("_end", "")):
            for name in ("deep", "middle", "flat"):
                if name != "deep":
                    page.click_box(name + top)
                page.scroll_to_end()
                self.assertEqual(page.rows()[-1][0][0], name + end)
                self.assertGreaterEqual(len(page.rows()), 3 if name == "flat" else 20)
                page.press("Escape")
            page.click("inverted")

    def test_names_stay_text(self):
        as_they_are = [
            "</script><script>document.title = 'ran'</script>",
            "<!--<script>",
            "<img src=x onerror=\"document.title = 'ran'\">",
            "]]>&lt;'\"\\",
            "$script ${data} $data",
            "__proto__",
            "constructor",
            "All threads",
            "名前😀",
        ]
        names = {name: name for name in as_they_are} | {
            "a\u2028\u2029b": r"a\u2028\u2029b",
            "\udc80\ud800": r"\udc80\ud800",
            "\0\r\n\x1b[2J\x85": r"\x00\x0d\x0a\x1b[2J\x85",
            "\u202eyp.live\u2066": r"\u202eyp.live\u2066",
        }
        hostile = profile(*((name, [Location(name, name, 1)], 1) for name in names))
        page = self.open(hostile._replace(python_version=as_they_are[0]), hostile)
        self.assertEqual(page.threads(), ["All threads", *names.values()])
        self.assertEqual(page.text("title"), f"CPython {as_they_are[0]}")
        for shown in names.values():
            total = "Total: 1 sample (7.7%); baseline: 1 sample (7.7%)"
            self.assertEqual(page.hover(shown)[:3], [shown, shown, total])
        for shown in names.values():
            page.choose_next("thread")
            self.assertEqual(page.rows(), [[(shown, 100)]] * 2)
        self.assertEqual(
            self.browser.evaluate("[document.title, document.scripts.length]"),
            ["pyunwind flame graph", 2],
        )

    def test_a_huge_name_leaves_its_end_and_the_figures_in_the_window(self):
        name, path = "f" * 20_000 + ".method", "/folder" * 3000 + "/file.py"
        page = self.open(profile(("t", [Location(name, path, 1)], 1)))
        for point_at_it in (lambda: page.press("ArrowDown", "ArrowDown"), lambda: page.hover(name)):
            point_at_it()
            self.assertRegex(page.tooltip()[0], r"^f+…f+\.method$")
            self.assertRegex(page.tooltip()[1], r"^/folder.*….*/file\.py$")
            self.assertEqual(page.tooltip()[2], "Total: 1 sample (100.0%)")
            edges = page.edges("tooltip")
            self.assertTrue(0 < edges["bottom"] <= 600 and edges["right"] <= 1024, edges)

    def test_the_policy_refuses_other_scripts_and_styles(self):
        self.open(SHOP)
        added = "<script>document.title = 'ran'</script><style>body { display: none }</style>"
        self.file.write_text(self.file.read_text().replace("</body>", f"{added}</body>"))
        page = FlamePage(self.browser, self.file)
        self.assertEqual(self.browser.evaluate("document.title"), "pyunwind flame graph")
        self.assertEqual(page.rows(), SHOP_ROWS)
        self.assertEqual(len(self.browser.seen("Log.entryAdded")), 2)
        self.open(SHOP)

    def test_no_samples_and_no_frames(self):
        page = self.open(profile())
        page.press("ArrowDown", "Enter", "Backspace", "/", "x", "Enter")
        page.click("inverted")
        self.assertEqual((page.rows(), page.text("empty")), ([], "There are no samples to show."))

        page = self.open(profile((None, [], 3), (None, stack("main"), 1)))
        self.assertEqual(page.threads(), ["All threads", "tid:100", "tid:101"])
        self.assertEqual(page.rows(), [[("all threads", 100)], [("main", 25)]])
        self.assertEqual(page.hover("all threads")[-1], "Without frames: 3 samples (75.0%)")

    def test_50000_stacks_draw_at_most_a_box_a_pixel(self):
        page = self.open(profile(*(("t", stack(f"main f{n}x leaf"), 1) for n in range(50_000))))
        width = self.browser.evaluate("chart.scroller.clientWidth")
        self.assertEqual([len(row) for row in page.rows()], [1, 1, width, width])
        page.press("/", *"f31337x", "Enter")
        self.assertEqual(page.rows()[2:], [[("f31337x", 100)], [("leaf", 100)]])
        self.assertEqual(page.tooltip()[2], "Total: 1 sample (<0.1%)")
        page.click("inverted")
        self.assertEqual([len(row) for row in page.rows()], [1, 1, width, width])

    def test_a_stack_100000_deep(self):
        depth = 100_000
        nodes = [(NO_PARENT, 0), *((n, 1) for n in range(depth - 2)), (depth - 2, 2)]
        thread = ProfileThread(1, 0, "t", True)
        page = self.open(Profile(stack("main walk leaf"), nodes, [thread], [(0, depth - 1, 1)]))
        page.press("End")
        page.settle("chart.scroller.scrollTop > 0")
        self.assertEqual(page.rows()[-2:], [[("walk", 100)], [("leaf", 100)]])
        self.assertLess(len(page.rows()), 30)
        self.assertEqual(page.hover("leaf")[3], "Self: 1 sample (100.0%)")
        page.click("inverted")
        self.assertEqual(page.rows()[1], [("leaf", 100)])
        page.press("/", *"main", "Enter")
        self.assertEqual((page.rows()[-1], page.tooltip()[0]), ([("main", 100)], "main"))

    def test_the_inverted_view_builds_only_what_is_in_view(self):
        """Whole, this one has 200 million boxes."""
        depth = 20_000
        nodes = [(n - 1 if n else NO_PARENT, n) for n in range(depth)]
        places = stack(" ".join(f"f{n}" for n in range(depth)))
        counts = [(0, n, 1) for n in range(depth)]
        page = self.open(Profile(places, nodes, [ProfileThread(1, 0, "t", True)], counts))
        page.click("inverted")
        page.press("/", *"f19999", "Enter")
        self.assertEqual(page.rows()[1:3], [[("f19999", 100)], [("f19998", 100)]])
