import dataclasses
import json
import os
import tempfile
import unittest
from unittest import mock

from fakes import INFO, FakeDebugger, FakeTarget, profile

from pyunwind.binding.callbacks import Callbacks
from pyunwind.binding.runtime import version_text
from pyunwind.commands import sample
from pyunwind.commands.command import console_style
from pyunwind.commands.registry import COMMANDS
from pyunwind.commands.result import Status
from pyunwind.errors import CommandError
from pyunwind.model import Location
from pyunwind.sampling.run import Outcome

BY_NAME = {command.name: command for command in COMMANDS}


def run(line, debugger):
    name, _, arguments = line.partition(" ")
    BY_NAME[name].run(debugger, arguments)
    return debugger.output


class Options(unittest.TestCase):
    def test_help_needs_no_target(self):
        for name in BY_NAME:
            self.assertIn(f"usage: {name}", run(f"{name} --help", FakeDebugger()))

    def test_options_may_stand_between_threads(self):
        parse = BY_NAME["py-stack"].parse
        self.assertEqual(parse("1 --limit 2 'a b'").threads, ["1", "a b"])
        self.assertEqual(parse("--json -- -odd").threads, ["-odd"])

    def test_bad_input_is_refused_before_the_target_is_touched(self):
        for line, cause in (
            ("py-stack --lim 3", "unrecognized"),
            ("py-stack --limit", "expected one"),
            ("py-stack --limit 0", "positive whole number"),
            ("py-stack 'open", "no closing quotation"),
            ("py-stack -o ''", "Cannot write"),
            ("py-info \x1b", r"unrecognized arguments: \\x1b"),
            ("py-sample -5", "positive whole number"),
            ("py-sample 1.5", "positive whole number"),
            (f"py-sample {2**64}", "whole number"),
            ("py-sample --rate nan", "a number from"),
            ("py-sample --rate 0", "a number from"),
            ("py-sample --duration inf", "a number from"),
            ("py-sample -o x.txt", r"folded \(.folded\)"),
            ("py-sample --format folded", "single -o"),
            ("py-sample --format svg -o x", "invalid choice"),
            (f"py-sample -o {__file__}/x.folded", "not a directory"),
        ):
            debugger = FakeDebugger()
            with self.subTest(line):
                with self.assertRaisesRegex(CommandError, cause) as caught:
                    run(line, debugger)
                self.assertEqual(str(caught.exception).count("\n"), 1)
                self.assertEqual(debugger.targets_opened, 0)

    def test_a_core_cannot_be_sampled(self):
        with self.assertRaisesRegex(CommandError, "core file"):
            run("py-sample", FakeDebugger(FakeTarget(is_core=True)))

    def test_no_color_wins(self):
        for value, expected in (("1", "f"), ("", "\x1b[33mf\x1b[0m")):
            with mock.patch.dict(os.environ, NO_COLOR=value):
                self.assertEqual(console_style(FakeDebugger()).function("f"), expected)


class Sampling(unittest.TestCase):
    PROFILE = profile(("w", [Location("work", "a.py", 5)], 3))
    OUTCOME = Outcome(PROFILE, 4, 3, 0, {"torn": 1}, 0, 0.5, 0.0, "signal", "SIGSEGV")

    def test_the_summary_counts_drops_and_names_an_early_end(self):
        with mock.patch.object(sample, "take_samples", return_value=(INFO, self.OUTCOME)):
            text = run("py-sample", FakeDebugger())
            summary = json.loads(run("py-sample --json", FakeDebugger()))
        self.assertRegex(text, r"(?s)3 samples from 4 ticks.*25.0%.*stack changed.*signal: SIGSEGV")
        self.assertEqual((summary["rejected"], summary["ended_by"]), ({"torn": 1}, "signal"))

    def test_the_status_says_how_the_run_ended_and_the_command_prints_nothing(self):
        for ended_by, status in {
            "count": Status.SUCCESS,
            "exit": Status.SUCCESS,
            "signal": Status.INCOMPLETE,
            "error": Status.INCOMPLETE,
            "interrupt": Status.INTERRUPTED,
        }.items():
            outcome, debugger = dataclasses.replace(self.OUTCOME, ended_by=ended_by), FakeDebugger()
            with mock.patch.object(sample, "take_samples", return_value=(INFO, outcome)):
                result = sample.COMMAND.execute(debugger, sample.COMMAND.parse(""))
            self.assertEqual((result.status, debugger.output), (status, ""))
            self.assertIn("a.py:5", "".join(result.texts))

    def test_a_file_that_fails_late_costs_nothing_else(self):
        with tempfile.TemporaryDirectory() as folder:

            def sample_and_remove_a_folder(*_):
                os.rmdir(f"{folder}/gone")
                return INFO, self.OUTCOME

            os.mkdir(f"{folder}/gone")
            debugger = FakeDebugger()
            patch = mock.patch.object(sample, "take_samples", sample_and_remove_a_folder)
            with patch, self.assertRaisesRegex(CommandError, "gone/a.folded"):
                run(f"py-sample -o {folder}/gone/a.folded -o {folder}/b.folded", debugger)
            self.assertEqual(os.listdir(folder), ["b.folded"])
            self.assertIn("a.py:5", debugger.output)


class Binding(unittest.TestCase):
    def test_versions(self):
        self.assertEqual(
            [version_text(number) for number in (0x030F01F0, 0x031000C2, 0)],
            ["3.15.1", "3.16.0rc2", None],
        )

    def test_a_callback_fails_from_its_first_exception_on(self):
        target = FakeTarget()
        target.read = mock.Mock(side_effect=KeyboardInterrupt)
        callbacks = Callbacks(target, FakeDebugger())
        with self.assertRaises(KeyboardInterrupt), callbacks.guard.reraising():
            results = [callbacks.struct.memory.read(None, 8, None, 8) for _ in range(2)]
            results.append(callbacks.struct.cancelled(None))
        self.assertEqual((results, target.read.call_count), ([False, False, True], 1))

    def test_what_a_callback_raises_crosses_the_real_library(self):
        for error, message in (
            (KeyboardInterrupt, "^Interrupted.$"),
            (ZeroDivisionError, "Internal error .*ZeroDivisionError"),
            (lambda _name: [], "^No CPython"),
        ):
            target = FakeTarget(is_core=True)
            target.lookup = mock.Mock(side_effect=error)
            with self.subTest(message), self.assertRaisesRegex(CommandError, message):
                run("py-stack", FakeDebugger(target))
