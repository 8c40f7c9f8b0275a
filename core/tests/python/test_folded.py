import gzip
import os
import random
import unittest
from unittest import mock

from fakes import FakeConsole, profile, stacks
from test_files import InFolder

from pyunwind.errors import CommandError
from pyunwind.formats import FORMATS, folded, folded_reader
from pyunwind.formats.loading import read_profile
from pyunwind.model import Location

MAIN, WORK = Location("main", "a.py", 1), Location("w\u00f6rk", "a.py", 5)
GC = Location("<GC>", "", None, "gc")
CLEAN = "w;main (a.py:1);w\u00f6rk (a.py:5) 12\ntid:7;main (a.py:1);<GC> 3\n"


def export(sampled):
    return b"".join(folded.export(sampled)).decode()


class Writing(unittest.TestCase):
    def test_equal_names_merge_and_a_nameless_thread_shows_its_id(self):
        self.assertEqual(
            export(profile(("w", [MAIN, WORK], 2), ("w", [MAIN, WORK], 3), (None, [MAIN], 1))),
            "tid:102;main (a.py:1) 1\nw;main (a.py:1);w\u00f6rk (a.py:5) 5\n",
        )

    def test_a_name_cannot_forge_a_frame_or_a_line(self):
        self.assertEqual(
            export(profile(("a;b", [Location("f 9\ng", "\u00e9;\udcff", None)], 1))),
            "a\\x3bb;f 9\\x0ag (\u00e9\\x3b\\udcff) 1\n",
        )

    def test_usual_parentheses_stay_as_they_are(self):
        stack = [
            Location("f", "/a (copy)/b.py", 2),
            Location("g(void (*)())", "c.so", None, "native"),
        ]
        self.assertEqual(
            export(profile(("Thread-1 (<lambda>)", stack, 1))),
            "Thread-1 (<lambda>);f (/a (copy)/b.py:2);g(void (*)()) (c.so) 1\n",
        )


class WithFile(InFolder):
    def read(self, content):
        self.file.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_profile(str(self.file), FakeConsole())


class Reading(WithFile):
    def test_any_names_come_back_exactly(self):
        rng = random.Random(5)
        atoms = [*"a ;:()#\\\n\r\t\0\u00e9\ufeff\udcff\u2028\U000e0001", " (", ":3", " 4", "\\x3b"]
        atoms += ["x41", "\\u0041", ".py", "tid:1", "thread (1)", "P1", "T0:1", ":GC:", "<GC>"]
        atoms += ['process 1:"', "TACH", "<html>", "# austin: 1"]

        def text(least=0):
            return "".join(rng.choices(atoms, k=rng.randrange(least, 4)))

        def place():
            if rng.random() < 0.3:
                return Location(text(), rng.choice(("", text())), None, "native")
            return Location(text(), text(), rng.choice((None, 0, -1, 7)))

        def names(sampled):
            found = {}
            for (thread, *stack), samples in stacks(sampled).items():
                key = (thread, *(each[:3] for each in stack))
                found[key] = found.get(key, 0) + samples
            return found

        for _ in range(150):
            sampled = profile(
                *((text(), rng.sample([MAIN, place(), place()], 3), n + 1) for n in range(12))
            )
            self.assertEqual(names(self.read(export(sampled))), names(sampled))

    def test_kinds_come_back(self):
        stack = [
            Location("<task query>", "", None, "task"),
            Location("f", "a.py", None),
            Location("read", "libc.so.6", None, "native"),
            Location("<native frames missing>", "", None, "native"),
            GC,
        ]
        sampled = profile(("Thread-1 (work)", stack, 2))
        self.assertEqual(stacks(self.read(export(sampled))), stacks(sampled))

    def test_files_that_an_editor_saved_equal_the_clean_one(self):
        expected = {("w", MAIN, WORK): 12, (7, MAIN, GC): 3}
        for content in (
            CLEAN,
            CLEAN.rstrip(),
            CLEAN.replace("\n", "\r\n") + "\x1a",
            CLEAN.replace("\n", "\r"),
            CLEAN.replace(" ", "\xa0"),
            "\n# a comment\n" + CLEAN.replace("\n", " \t\n\n  "),
            CLEAN.replace(" 12", "\t12.0").replace(";", "; "),
            CLEAN.replace("\n", "\n\ufeff"),
            CLEAN + "w;other (a.py:2) 0\n",
            *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16-le", "utf-16-be", "utf-32-le")),
            *(f"\ufeff{CLEAN}".encode(f"utf-{n}-{end}") for n in (16, 32) for end in ("le", "be")),
        ):
            with self.subTest(content):
                self.assertEqual(stacks(self.read(content)), expected)

    def test_a_bad_byte_is_escaped_and_leaves_the_other_names_alone(self):
        line = "w;w\u00f6rk (a.py:5)".encode()
        found = self.read(line + b" 2\n" + line + b";caf\xe9 (a.py:1) 3\n")
        odd = MAIN._replace(function="caf\udce9")
        self.assertEqual(stacks(found), {("w", WORK): 2, ("w", WORK, odd): 3})
        self.assertIn(";caf\\udce9 (a.py:1) 3", export(found))

    def test_other_profilers_spellings(self):
        """As py-spy 0.4.0, Austin 3.7.0 and CPython 3.15.1 write them."""
        libc, native = (
            Location("0x7f", "libc.so.6", None, "native"),
            Location("<native>", "", None, "native"),
        )
        for content, stack in (
            ("main (a.py:1) 2\n 4", (0, MAIN)),
            ("main (a.py);main (a.py) 2", (0, *[MAIN._replace(line=None)] * 2)),
            ("0x7f (libc.so.6);main (a.py:1) 2", (0, libc, MAIN)),
            ("thread (9): my worker (1);main (a.py:1) 2", ("my worker (1)", MAIN)),
            ("thread (0x1F);main (a.py:1) 2", (31, MAIN)),
            ('process 8:"python -c a=1;b 2\nc";main (a.py:1) 2\nprocess 8:"a;b" 1', (8, MAIN)),
            ('process 7:"sh";process 8:"python";thread (9);main (a.py:1) 2', (9, MAIN)),
            ("main (C:\\x64 (1\\a.py:1) 2", (0, MAIN._replace(file="C:\\x64 (1\\a.py"))),
            ("tid:9;<native>;a.py:main:1;<GC> 2", (9, native, MAIN, GC)),
            (b"tid:9;\xed\xb3\xbf:main:1 2", (9, MAIN._replace(file="\udced\udcb3\udcbf"))),
            ("P8;T0:9;C:/a.py:main:1;:GC: 2\nP8;T0:9 5", (9, MAIN._replace(file="C:/a.py"), GC)),
            ("a;b 2", (0, native._replace(function="a"), native._replace(function="b"))),
        ):
            with self.subTest(content):
                self.assertEqual(stacks(self.read(content)), {stack: 2})

    def test_austins_microseconds_become_samples(self):
        for mode, rest in (("cpu", ""), ("full", ",0,-4096")):
            lines = "".join(f"P8;T0:8;a.py:main:1 {time}{rest}\n" for time in (5100, 1400, 8600))
            found = self.read(f"# austin: 3.7.0\n# interval: 5000\n# mode: {mode}\n\n{lines}")
            self.assertEqual((stacks(found), found.interval), ({(8, MAIN): 3}, 0.005))


class BadFiles(WithFile):
    def assert_refused(self, path, cause):
        with self.assertRaisesRegex(CommandError, f"^Cannot read .*{cause}.*\n.+$"):
            read_profile(str(path), FakeConsole())

    def test_the_error_names_the_cause(self):
        for content, cause in (
            (b"", "is empty"),
            (b"\xef\xbb\xbf\n\n", "no samples"),
            (CLEAN[:-9].encode(), "cut short, in line 2"),
            (CLEAN[:20].encode(), "cut short, in line 1"),
            (CLEAN.encode("utf-16")[:-1], "utf-16 text is cut short"),
            (CLEAN.replace("12", "-12").encode(), "line 1 ends in '-12'"),
            (CLEAN.replace("12", "1,200").encode(), "line 1 ends in '1,200'"),
            (CLEAN.replace("12", "9" * 5000).encode(), "line 1 ends in '9{40}'"),
            (CLEAN.replace("12", "1 200").encode(), "line 1 ends in two numbers"),
            (CLEAN.encode() * 99 + b"w;\0\0\0 1\n", "line 199 holds binary data"),
            (b"# austin: 3.7.0\n# mode: memory\nP1;T0:1;a.py:f:1 8\n", "memory, not of time"),
            (b"Dear reader,\n", "not a tachyon or folded file"),
            (b"apples 3\npears 4\n", "not a tachyon or folded file"),
            (bytes(range(256)), "not a tachyon or folded file"),
            (gzip.compress(CLEAN.encode()), "not a tachyon or folded file"),
            (b'{"schema": 1}\n', "not a tachyon or folded file"),
        ):
            with self.subTest(content[:60]):
                self.file.write_bytes(content)
                self.assert_refused(self.file, cause)

    def test_our_other_formats_are_refused(self):
        for name in FORMATS.keys() - {"folded", "tachyon"}:
            with self.subTest(name):
                self.file.write_bytes(b"".join(FORMATS[name].export(profile(("w", [MAIN], 1)))))
                self.assert_refused(self.file, "not a tachyon or folded file")

    def test_only_regular_files_are_opened(self):
        os.mkfifo(self.file)
        for path, cause in (
            (self.file, "a FIFO"),
            (self.folder, "a folder"),
            ("/dev/zero", "a device"),
            (self.folder / "missing", "no such file"),
            ("a\0", "null"),
        ):
            with self.subTest(path):
                self.assert_refused(path, cause)

    def test_memory_is_bounded(self):
        for limit, content, cause in (
            ("MAX_LINE", f"{CLEAN}{'a' * 10_001}", "line 3 is longer"),
            ("MAX_FRAMES", f"{'a;' * 10_001}b 1", "over 10,000 frames"),
            ("MAX_MEMORY", f"{'a;' * 100}b 1", "stacks need over"),
            ("MAX_MEMORY", f"{'a' * 10_000};b 1", "stacks need over"),
        ):
            with self.subTest(cause), mock.patch.object(folded_reader, limit, 10_000):
                self.file.write_bytes(content.encode())
                self.assert_refused(self.file, cause)

    def test_damage_anywhere_is_read_or_refused(self):
        rng = random.Random(6)
        outcomes = set()
        for _ in range(300):
            content = bytearray(CLEAN.encode(rng.choice(("utf-8", "utf-16"))))
            content[rng.randrange(len(content))] = rng.randrange(256)
            try:
                outcomes.add(bool(self.read(content[: rng.randrange(200)]).counts))
            except CommandError as error:
                outcomes.add(str(error).split()[0])
        self.assertEqual(outcomes, {True, "Cannot"})
