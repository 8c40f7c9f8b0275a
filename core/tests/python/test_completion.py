"""What Tab offers, and how it is quoted."""

import os
import random
import shlex
import tempfile
import unittest
from pathlib import Path

from fakes import FakeDebugger, FakeTarget

from pyunwind.commands import info, profile, sample, stack
from pyunwind.commands.completion import complete, letters_of, options_of
from pyunwind.commands.quoting import quoted, read_unfinished
from pyunwind.commands.registry import COMMANDS, Command
from pyunwind.formats import FORMATS


def offered(module, line, target=None):
    typed = read_unfinished(line)
    return complete(module.COMMAND, FakeDebugger(target), typed.before, typed.word)


class Options(unittest.TestCase):
    def test_names_and_values(self):
        for module, line, expected in [
            (stack, "all --l", ["--limit", "--locals"]),
            (stack, "--limit ", []),
            (stack, "-- --l", []),
            (sample, "10 --mode ", ["cpu", "exception", "gil", "wall"]),
            (sample, "--mode=c", ["--mode=cpu"]),
            (sample, "--rate ", ["max"]),
            (sample, "--format ", sorted(FORMATS)),
            (profile, "--lines --sort --sort t", ["total"]),
            (info, "", ["--help", "-h"]),
        ]:
            with self.subTest(line):
                self.assertEqual(offered(module, line), expected)

    def test_where_no_argument_can_be_offered_the_options_are(self):
        self.assertIn("--duration", offered(sample, ""))
        self.assertIn("--tree", offered(profile, "saved.tach "))

    def test_a_new_option_needs_no_other_change(self):
        def add_options(parser):
            parser.add_argument("--shade", choices=["dark", "light"])

        command = Command("py-new", "", "", "", add_options, print)
        self.assertEqual(complete(command, FakeDebugger(), [], "--s"), ["--shade"])
        self.assertEqual(complete(command, FakeDebugger(), ["--shade"], "d"), ["dark"])

    def test_every_letter_has_the_long_name_that_lldb_needs(self):
        for command in COMMANDS:
            letters = {name[1] for name in options_of(command) if len(name) == 2}
            self.assertEqual(letters, set(letters_of(command).values()))

    def test_a_target_that_cannot_be_read_still_has_numbers(self):
        self.assertEqual(offered(stack, "", FakeTarget(tids=(5, 6))), ["1", "2", "all"])
        self.assertEqual(offered(sample, "--thread ", None), ["all"])


class Files(unittest.TestCase):
    def test_only_names_that_stay_text_are_offered(self):
        with tempfile.TemporaryDirectory() as folder:
            os.mkdir(f"{folder}/a folder")
            for name in ("a's", ".hidden", "a\x1b[2J", "a\nrun", "a`1`", "a\udcff", "a ", "b"):
                Path(folder, name).touch()
            os.symlink("loop", f"{folder}/loop")
            for start, names in [
                ("", ["a folder/", "a's", "b", "loop"]),
                ("a\\ ", ["a folder/"]),
                (".", [".hidden"]),
                ("missing/", []),
                ("b/", []),
            ]:
                expected = [f"{folder}/{name}" for name in names]
                for module, option in ((stack, "-o"), (profile, ""), (profile, "--diff")):
                    line = f"{option} {shlex.quote(folder)}/{start}"
                    self.assertEqual(offered(module, line), expected)


class Quoting(unittest.TestCase):
    def test_any_start_of_a_word_can_be_finished_in_any_quote(self):
        rng = random.Random(7)
        for _ in range(500):
            word = "".join(rng.choices("ax '\"\\$#é", k=rng.randint(1, 8)))
            cut, quote = rng.randint(0, len(word)), rng.choice(["", "'", '"'])
            line = f"'one word' {quote}{quoted(word[:cut], quote)}"
            self.assertEqual(read_unfinished(line), (["one word"], word[:cut], quote), line)
            line += quoted(word[cut:], quote) + quote
            self.assertEqual(shlex.split(line), ["one word", word], line)

    def test_half_an_escape_is_not_completed(self):
        self.assertIsNone(read_unfinished("a\\"))
        self.assertIsNone(read_unfinished('"a\\'))
