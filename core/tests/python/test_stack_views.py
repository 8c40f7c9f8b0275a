import json
import random
import unittest

from fakes import INFO, PID, FakeTarget, state

from pyunwind.model import Location, Snapshot
from pyunwind.system.sources import Sources
from pyunwind.text import Style
from pyunwind.threads.selection import select_threads
from pyunwind.views.recursion import Repeat, fold_recursion
from pyunwind.views.stack_json import render_json
from pyunwind.views.stack_text import StackText

HOSTILE = '\u00e9\x1b[2J\n\u202e\udc80\x9b"\\'
LOCATIONS = [
    Location("a", "<app>", 1),
    Location("b", "<app>", 2),
    Location("c", "<app>", None),
    Location(HOSTILE, HOSTILE, 4),
]


def render(states, *, limit=None, words=("all",), info=INFO, problem=None, style=None, threads=3):
    snapshot = Snapshot(states, LOCATIONS, problem)
    selection = select_threads(words, states, FakeTarget(range(PID, PID + threads)))
    text = StackText(snapshot, Sources(), style or Style()).render(info, selection, limit)
    return text, "".join(render_json(info, snapshot, selection, limit))


def unfold(items):
    frames = []
    for item in items:
        frames += unfold(item.body) * item.times if isinstance(item, Repeat) else [item]
    return frames


class Recursion(unittest.TestCase):
    def test_folding_loses_nothing(self):
        rng = random.Random(1)
        for _ in range(300):
            frames = []
            for _ in range(rng.randrange(6)):
                frames += rng.choices(range(3), k=rng.randrange(1, 6)) * rng.randrange(1, 6)
            frames *= rng.randrange(1, 5)
            self.assertEqual(unfold(fold_recursion(frames)), frames)

    def test_a_cycle_that_holds_a_repeat_folds_too(self):
        expected = [Repeat((Repeat((0,), 1, 500), 1), 501, 200)]
        self.assertEqual(fold_recursion(([0] * 500 + [1]) * 200), expected)


class Text(unittest.TestCase):
    def test_layout(self):
        deep = [0] * 997 + [0, 1] * 5 + [2]
        states = [state(frames=[2], name="Main", gil="holds"), state(101, deep), state(102, deep)]
        self.assertEqual(
            render(states, threads=4)[0].splitlines(),
            [
                "CPython 3.15.1, 3 threads",
                "",
                'Thread 1 "Main" (LWP 100): holds the GIL',
                "#0  c at <app>",
                "",
                "Threads 2, 3: the same stack",
                "#0  a at <app>:1",
                "    [the frame above repeats 997 more times]",
                "#998 b at <app>:2",
                "#999 a at <app>:1",
                "    [frames #998 to #999 repeat 3 more times]",
                "#1006 b at <app>:2",
                "#1007 c at <app>",
                "",
                "Thread 4 (LWP 103): no Python thread state",
            ],
        )

    def test_only_whole_equal_stacks_are_called_the_same(self):
        cut = [state(tid, [0], problem="a cycle") for tid in (PID, 101)]
        self.assertNotIn("same", render(cut)[0])
        self.assertNotIn("same", render([state(PID, [0, 1]), state(101, [0, 2])], limit=1)[0])

    def test_a_problem_shows_under_a_limit(self):
        text, line = render([state(frames=[0, 1, 2], problem="a cycle")], limit=1)
        self.assertIn("2 more frames]\n#3  <incomplete: a cycle>", text)
        (thread,) = json.loads(line)["threads"]
        self.assertEqual((thread["verdict"], thread["omitted_frames"]), ("incomplete", 2))
        self.assertEqual(len(thread["frames"]), 1)

    def test_doubts_show_for_a_single_thread_too(self):
        info = INFO._replace(phase="finalizing", warning="another binary")
        text, line = render([state()], words=["2"], info=info, problem="a broken list")
        for doubt in ("shutting down", "another binary", "a broken list", "matched to no"):
            self.assertIn(doubt, text)
        document = json.loads(line)
        self.assertEqual(
            [document[key] for key in ("phase", "warning", "problem", "without_state", "threads")],
            ["finalizing", "another binary", "a broken list", [{"tid": 101, "thread": 2}], []],
        )

    def test_each_interpreter_is_labelled(self):
        text, _ = render([state(frames=[0]), state(frames=[0], interpreter=2)], words=["1"])
        self.assertRegex(text, r"(?s)Thread 1 .* in interpreter 0.*Thread 1 .* in interpreter 2")

    def test_target_text_is_escaped_in_text_and_exact_in_json(self):
        states = [state(frames=[3], name=HOSTILE, problem=HOSTILE)]
        text, line = render(states)
        self.assertEqual(text.count('\u00e9\\x1b[2J\\x0a\\u202e\\udc80\\x9b"\\'), 4)
        self.assertTrue(render(states, style=Style(encoding="ascii"))[0].isascii())
        self.assertTrue(line.isascii() and line[:-1].isprintable())
        frame = {"kind": "python", "function": HOSTILE, "file": HOSTILE, "line": 4}
        self.assertEqual(json.loads(line)["threads"][0]["frames"], [frame])

    def test_colour_keeps_file_and_line_in_one_piece(self):
        text, _ = render([state(frames=[0])], style=Style(colour=True))
        self.assertIn("\x1b[32m<app>:1\x1b[0m", text)
