import contextlib
import errno
import json
import os
import pstats
from unittest import mock

from fakes import INFO, FakeConsole, FakeDebugger, FakeTarget, profile
from test_commands import run
from test_files import InFolder

from pyunwind.commands import sample
from pyunwind.errors import CommandError
from pyunwind.formats import FORMATS, Format
from pyunwind.model import Location
from pyunwind.profiles import last_profile
from pyunwind.sampling.run import Outcome

MAIN, WORK = Location("main", "a.py", 1), Location("work", "a.py", 5)
PROFILE = profile(("w", [MAIN, WORK], 3), ("w", [MAIN], 1))
FOLDED = "w;main (a.py:1);work (a.py:5) 3\nw;main (a.py:1) 1\n"


def py_profile(arguments=""):
    return run(f"py-profile {arguments}", FakeConsole())


def py_sample(arguments="", debugger=None, sampled=PROFILE):
    """The command, with a stand-in for the run itself."""
    outcome = Outcome(sampled, 4, 4, 0, {}, 0, 0.5, 0.0, "count", None)
    session = contextlib.nullcontext(mock.Mock(runtime=mock.Mock(info=INFO, process=None)))
    opening = mock.patch.object(sample, "open_session", return_value=session)
    with opening, mock.patch.object(sample, "run_sampling", return_value=outcome):
        return run(f"py-sample {arguments}", debugger or FakeDebugger(FakeTarget()))


class InSession(InFolder):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.patch(mock.patch.object(last_profile, "_last", None))

    def patch(self, patch):
        patch.start()
        self.addCleanup(patch.stop)

    def add_format(self, export, **more):
        self.patch(mock.patch.dict(FORMATS, test=Format(".test", export, **more)))


class LastProfile(InSession):
    def test_only_a_run_replaces_it(self):
        with self.assertRaisesRegex(CommandError, "no profile yet"):
            py_profile()
        py_sample()
        table = py_profile()
        self.assertIn(" 75.0%   75.0%        3  work", table)
        with self.assertRaisesRegex(CommandError, "core file"):
            py_sample(debugger=FakeDebugger(FakeTarget(is_core=True)))
        self.file.write_text("t;other (b.py:1) 1\n")
        self.assertIn("other", py_profile("file"))
        self.assertEqual(py_profile(), table)
        py_sample(sampled=profile())
        for view in ("", "--tree", "--lines f"):
            self.assertIn("No Python stack", py_profile(view))
        with self.assertRaisesRegex(CommandError, "no samples to compare"):
            py_profile("--diff file")

    def test_a_failed_write_loses_nothing(self):
        for fault, cause, written in (
            (OSError(errno.ENOSPC, "No space"), "'a.test': no space", ["b.folded"]),
            (MemoryError(), "'a.test'. The debugger ran out of memory", ["b.folded"]),
            (KeyboardInterrupt(), "did not write 'a.test', 'b.folded'", []),
            (None, "Interrupted", []),  # as LLDB reports Ctrl-C
        ):
            debugger = FakeDebugger(FakeTarget())

            def export(_profile, fault=fault, debugger=debugger):
                yield b"x" * 100_000
                if fault:
                    raise fault
                debugger.is_interrupted = True
                yield b"x"

            self.add_format(export)
            last_profile._last = None
            with self.subTest(cause):
                with self.assertRaisesRegex(CommandError, f"{cause}.*\n.*`py-profile -o FILE`.$"):
                    py_sample("-o a.test -o b.folded", debugger)
                self.assertEqual(os.listdir(), written)
                self.assertIn("4 samples from 4 ticks", debugger.output)
                self.assertEqual(py_profile("-o b.folded"), "Wrote b.folded\n")
                self.assertEqual((self.folder / "b.folded").read_text(), FOLDED)
                os.remove("b.folded")

    def test_the_ctrl_c_that_ended_the_run_does_not_stop_its_files(self):
        debugger = FakeDebugger(FakeTarget())
        debugger.is_interrupted = True
        py_sample("-o file --format folded", debugger)
        self.assertEqual(self.file.read_text(), FOLDED)


class Options(InSession):
    def test_notes_reach_text_and_json(self):
        self.add_format(lambda _: [b""], notes=lambda _: ["it holds\nlittle"])
        for text in (py_sample("-o a.test"), py_profile("-o a.test")):
            self.assertIn("Note on a.test: it holds\\x0alittle.\n", text)
        [line] = py_sample("-o a.test --json").splitlines()
        self.assertEqual(json.loads(line)["notes"], ["a.test: it holds\nlittle"])

    def test_a_difference_is_shown_or_exported(self):
        exported = []
        self.add_format(None, export_diff=lambda *pair: exported.extend(pair) or [b""])
        py_sample()
        self.file.write_text("t;/old/a.py:main:1;/old/a.py:work:9 10\n")
        self.assertRegex(py_profile("--diff file"), r"-25.0%  100.0%   75.0%  work +a.py:5")
        self.assertNotIn("%", py_profile("--diff file -o a.test"))
        self.assertEqual(exported[0], PROFILE)
        self.assertEqual(set(exported[1].locations), {MAIN, WORK._replace(line=9)})
        self.assertIn("-25.0%", py_profile("--diff file -o a.test --sort total"))

    def test_doubts_about_a_saved_profile_are_shown(self):
        py_sample("-o deep.tach", sampled=profile(("w", [WORK] * 256, 2)))
        for arguments in ("deep.tach", "deep.tach -o a.folded", "--diff deep.tach"):
            self.assertRegex(py_profile(arguments), "Warning: .*2 samples may lack outer frames")

    def test_bad_combinations_are_refused(self):
        py_sample()
        for arguments, cause in (
            ("--diff x --tree", "neither --tree nor --lines"),
            ("--diff x --lines f", "neither --tree nor --lines"),
            ("--diff x -o a.folded", "cannot hold a difference"),
            ("--tree --lines f", "not allowed with"),
            ("--tree --sort self", "Leave out --sort"),
            ("--lines ''", "no function ''"),
            ("--diff ''", "Cannot read ''"),
            ("''", "Cannot read ''"),
            ("-o a.txt", r"names no format.\n.*pstats \(.pstats\)"),
            ("--format folded", "single -o"),
        ):
            with self.subTest(arguments), self.assertRaisesRegex(CommandError, cause):
                py_profile(arguments)
        self.assertEqual(os.listdir(), [])

    def test_a_stack_far_deeper_than_pythons_limit(self):
        text = "t;" + "f (a.py:1);g (a.py:2);" * 10_000 + "h (a.py:3) 1\n"
        self.file.write_text(text)
        for arguments, expected in (
            ("-o a.folded -o a.pstats --sort total", "  0.0%  100.0%        0  f"),
            ("--tree", "199: g"),
            ("--lines g", "0.0% self, 100.0% total"),
            ("--diff a.folded", "No function's"),
        ):
            self.assertIn(expected, py_profile(f"file {arguments}"))
        self.assertEqual((self.folder / "a.folded").read_text(), text)


class Pstats(InSession):
    def stats(self, sampled):
        py_sample("-o a.pstats", sampled=sampled)
        return pstats.Stats("a.pstats")

    def test_times_and_callers_count_recursion_once(self):
        gc = Location("<GC>", "", None, "gc")
        samples = ("w", [MAIN, WORK._replace(line=6), WORK, WORK], 3), ("v", [MAIN, WORK, gc], 1)
        stats = self.stats(profile(*samples)._replace(interval=0.5))
        main, work = ("a.py", 1, "main"), ("a.py", 5, "work")
        self.assertEqual(
            stats.stats,
            {
                main: (4, 4, 0, 2, {}),
                work: (4, 4, 1.5, 2, {main: (4, 4, 0, 2), work: (3, 3, 1.5, 1.5)}),
                ("~", 0, "<GC>"): (1, 1, 0.5, 0.5, {work: (1, 1, 0.5, 0.5)}),
            },
        )
        self.assertEqual(stats.total_tt, 2)

    def test_names_stay_text(self):
        stats = self.stats(profile(("w", [Location("</script>\x1b", "<!--\udcff", None)], 1)))
        self.assertEqual(list(stats.stats), [("\\x3c!--\\udcff", 0, "\\x3c/script>\\x1b")])

    def test_a_profile_without_samples_loads(self):
        self.assertEqual(self.stats(profile()).total_tt, 0)
