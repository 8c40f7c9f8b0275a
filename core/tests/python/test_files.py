import contextlib
import ctypes
import errno
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from fakes import FakeConsole

from pyunwind.errors import CommandError
from pyunwind.formats.loading import read_profile
from pyunwind.system import corefile, regular_files, sources
from pyunwind.system.origin import Origin
from pyunwind.system.output import OutputFile


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.file = self.folder / "file"


def write(path, chunks=(b"new",)):
    with OutputFile(str(path)) as output:
        output.write(chunks)


class Output(InFolder):
    def test_the_check_alone_creates_nothing(self):
        with OutputFile(str(self.file)):
            self.assertEqual(os.listdir(self.folder), [])

    def test_a_core_is_never_replaced(self):
        for core in (b"\x7fELF\2\1", b"MDMP\x93\xa7"):
            self.file.write_bytes(core)
            with self.assertRaisesRegex(CommandError, "is a core or a program"):
                write(self.file, [b"text"])
            self.assertEqual(self.file.read_bytes(), core)

    def test_a_failed_write_leaves_the_older_file_and_nothing_else(self):
        def failing(error):
            yield b"x" * 100_000
            raise error

        self.file.write_bytes(b"old")
        with self.assertRaisesRegex(CommandError, "no space"):
            write(self.file, failing(OSError(errno.ENOSPC, "No space")))
        with self.assertRaises(KeyboardInterrupt):
            write(self.file, failing(KeyboardInterrupt()))
        self.assertEqual((self.file.read_bytes(), os.listdir(self.folder)), (b"old", ["file"]))

    def test_a_link_and_the_mode_survive_and_home_is_expanded(self):
        self.file.touch(0o600)
        (self.folder / "link").symlink_to("file")
        with mock.patch.dict(os.environ, HOME=str(self.folder)):
            write("~/link")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual(
            (self.file.read_bytes(), self.file.stat().st_mode & 0o777), (b"new", 0o600)
        )

    def test_bad_paths_are_refused_on_entry(self):
        os.mkfifo(self.folder / "fifo")
        (self.folder / "loop").symlink_to("loop")
        for name in ("", ".", "new/", "missing/file", "fifo", "loop", "x" * 300, "a\0"):
            with self.subTest(name), self.assertRaisesRegex(CommandError, "Cannot write"):
                OutputFile(f"{self.folder}/{name}").__enter__()

    def test_a_fifo_is_written_in_place(self):
        os.mkfifo(self.file)
        reader = os.open(self.file, os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        write(self.file)
        self.assertEqual(os.read(reader, 10), b"new")

    def test_redirected_stdout_keeps_what_comes_before_and_after(self):
        script = (
            "import os, test_files;"
            "os.write(1, b'<'); test_files.write('/dev/stdout'); os.write(1, b'>')"
        )
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        with self.file.open("wb") as log:
            subprocess.run([sys.executable, "-Bc", script], stdout=log, env=environment, check=True)
        self.assertEqual(self.file.read_bytes(), b"<new>")


class SourceLines(InFolder):
    def test_lines_are_split_and_decoded_as_python_does(self):
        for content, number, expected in (
            (b"a\r\n\x0c\r\t b \n", 3, "b"),
            ("a = '\u2028\x85'\nb".encode(), 2, "b"),
            (b"\xef\xbb\xbfa", 1, "a"),
            (b"#!\n# coding: latin-1\n\xe9", 3, "\u00e9"),
            (b"# coding: unknown\n\xff", 2, None),
            (b"# coding: shift_jis\n\x82\xa0", 2, "\u3042"),
            (b"x" * 999, 1, "x" * 200 + "..."),
            (b"a\n", 2, None),
            (b"a\n", 0, None),
            (b"a\n", None, None),
        ):
            with self.subTest(content[:40]):
                self.file.write_bytes(content)
                self.assertEqual(sources.Sources().line(str(self.file), number), expected)

    def test_a_cookie_that_names_no_text_encoding_is_not_obeyed(self):
        self.file.write_bytes(b"# coding: hex\n41")
        self.assertIn(sources.Sources().line(str(self.file), 2), (None, "41"))

    def test_only_regular_files_of_bounded_size_are_read(self):
        os.mkfifo(self.folder / "fifo")
        self.file.write_bytes(b"a\n")
        os.truncate(self.file, sources.MAX_FILE_BYTES + 1)
        for name in ("fifo", "file", ".", "missing", "a\0", "\ud800"):
            self.assertIsNone(sources.Sources().line(f"{self.folder}/{name}", 1))

    def test_the_memory_for_many_short_lines_counts_against_the_total(self):
        self.file.write_bytes(b"a\n" * 1000)
        with mock.patch.object(sources, "MAX_TOTAL_BYTES", 10_000):
            reader = sources.Sources()
        self.assertEqual(reader.line(str(self.file), 1), "a")
        self.assertIsNone(reader.line(f"{self.folder}/./file", 1))

    @unittest.skipUnless(sys.platform == "linux", "needs /proc")
    def test_a_relative_name_starts_at_the_targets_folder(self):
        self.file.write_bytes(b"theirs")
        with subprocess.Popen(["cat"], cwd=self.folder, stdin=subprocess.PIPE) as target:
            self.assertEqual(sources.Sources(Origin.of(target.pid)).line("file", 1), "theirs")


@unittest.skipUnless(sys.platform == "linux", "needs inotify and /proc")
class UntrustedNames(InFolder):
    def setUp(self):
        super().setUp()
        self.fifo = self.folder / "fifo"
        os.mkfifo(self.fifo)

    @contextlib.contextmanager
    def assert_fifo_stays_shut(self):
        """inotify tells of each real open's close, but on some kernels of O_PATH's open too."""
        libc, in_close_nowrite = ctypes.CDLL(None), 0x10
        with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
            libc.inotify_add_watch(events.fileno(), bytes(self.fifo), in_close_nowrite)
            yield
            self.assertIsNone(events.read(4096), "the FIFO was opened")
            os.close(os.open(self.fifo, os.O_RDONLY | os.O_NONBLOCK))
            self.assertTrue(events.read(4096), "the watch is blind")

    def read_in_every_role(self, name, before=lambda: None):
        before()
        self.assertIn(sources.Sources().line(name, 1), (None, "t;f 1"))
        before()
        self.assertIsNone(corefile.CoreGaps(name).warning)
        before()
        self.assertFalse(corefile.is_big_endian(name))
        before()
        with contextlib.suppress(CommandError):
            self.assertEqual(len(read_profile(name, FakeConsole()).counts), 1)

    def test_a_fifo_is_never_opened_even_through_links(self):
        (self.folder / "link").symlink_to("fifo")
        self.file.symlink_to("link")
        for descriptors in ("/proc/self/fd", str(self.folder / "no-proc")):
            patch = mock.patch.object(regular_files, "_DESCRIPTORS", descriptors)
            with patch, self.assert_fifo_stays_shut():
                for name in (str(self.fifo), str(self.file), f"/proc/self/root{self.file}"):
                    self.read_in_every_role(name)

    def test_a_file_that_turns_into_a_fifo_after_its_check_is_not_opened(self):
        def restore():
            self.file.unlink(missing_ok=True)
            self.file.write_text("t;f 1\n")

        def check_then_swap(mode, is_regular=regular_files.stat.S_ISREG):
            swaps.append(os.unlink(self.file) or os.symlink("fifo", self.file))
            return is_regular(mode)

        swaps = []
        swapping = mock.patch.object(regular_files.stat, "S_ISREG", check_then_swap)
        with self.assert_fifo_stays_shut(), swapping:
            self.read_in_every_role(str(self.file), before=restore)
        self.assertGreaterEqual(len(swaps), 4)

    def test_the_kernels_files_are_refused_whatever_size_they_claim(self):
        for name in ("/proc/self/status", "/proc/cmdline", "/sys/devices/system/cpu/online"):
            self.file.unlink(missing_ok=True)
            self.file.symlink_to(name)
            if self.file.exists():
                with self.subTest(name), self.assertRaisesRegex(ValueError, "empty|kernel"):
                    regular_files.open_regular(str(self.file))

    def test_no_descriptor_is_left_open(self):
        self.file.write_text("t;f 1\n")
        before = os.listdir("/proc/self/fd")
        for name in (self.file, self.fifo, self.folder):
            self.read_in_every_role(str(name))
        self.assertEqual(os.listdir("/proc/self/fd"), before)
