import errno
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from pyunwind import sources
from pyunwind.errors import CommandError
from pyunwind.output import OutputFile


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
            (b"#!\n# \xe9 coding: latin-1\n\xe9", 3, "\u00e9"),
            (b"# coding: unknown\n\xff", 2, "\\xff"),
            (b"# \x82\xa0 coding: shift_jis\n\x82\xa0", 2, "\u3042"),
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

    @unittest.skipUnless(sys.platform == "linux", "needs /proc")
    def test_a_relative_name_starts_at_the_targets_folder(self):
        self.file.write_bytes(b"theirs")
        with subprocess.Popen(["cat"], cwd=self.folder, stdin=subprocess.PIPE) as target:
            self.assertEqual(sources.Sources(target.pid).line("file", 1), "theirs")
