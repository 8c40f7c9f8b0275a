import os
import subprocess
import sys
import tempfile
import time
import unittest
import zipfile
from pathlib import Path
from unittest import mock

from pyunwind.model import Location
from pyunwind.source_paths import SourcePaths
from pyunwind.system import sources
from pyunwind.system.origin import Origin
from pyunwind.system.sources import Sources


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


class Finding(InFolder):
    def test_a_rule_fits_whole_folder_names(self):
        paths = SourcePaths(source_map=(("/app/", "/a"), ("/", "/b"), (".", "/c")))
        self.assertEqual(list(paths.mapped("/app/x.py")), ["/a/x.py", "/b/app/x.py"])
        self.assertEqual(list(paths.mapped("/apple/x.py")), ["/b/apple/x.py"])
        self.assertEqual(list(paths.mapped("x.py")), ["/c/x.py"])

    def test_a_rule_comes_before_the_sysroot_and_that_before_our_own_file(self):
        name = str(self.write("app/x.py", "ours"))
        self.write(f"root{name}", "sysroot")
        self.write("copy/x.py", "rule")
        rules = tuple((f"{self.folder}/app", f"{self.folder}/{new}") for new in ("gone", "copy"))
        for paths, expected in (
            (SourcePaths(f"{self.folder}/root", rules), "rule"),
            (SourcePaths(f"{self.folder}/root", rules[:1]), "sysroot"),
            (SourcePaths(f"{self.folder}/gone"), "ours"),
        ):
            self.assertEqual(Sources(None, paths).line(name, 1), expected)

    def test_links_stay_within_the_root_of_a_process(self):
        outside = self.write("x.py", "host")
        self.write(f"root{outside}", "container")
        self.write("root/x.py", "top")
        root = self.folder / "root"
        for link, to in (("file", outside), ("up", "../.."), ("loop", "/loop")):
            (root / link).symlink_to(to)
        with mock.patch.object(Origin, "root", return_value=str(root)):
            reader = Sources(Origin(1, 1, "/up"))
            found = [reader.line(name, 1) for name in ("/file", "/up/x.py", "x.py", "/loop")]
        self.assertEqual(found, ["container", "top", "top", None])

    def test_our_file_does_not_stand_in_for_that_of_a_container_that_has_gone(self):
        name = str(self.write("x.py", "host"))
        self.assertIsNone(Sources(Origin(0, None, "/", shares_root=False)).line(name, 1))

    def test_a_zip_gives_only_sound_members_of_bounded_size(self):
        with zipfile.ZipFile(self.folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("p/m.py", "member")
            archive.writestr("large.py", "a\n" * 100)
        self.write("b.zip", "no archive")
        names = ("a.zip/p/m.py", "a.zip/large.py", "a.zip/gone.py", "b.zip/m.py")
        with mock.patch.object(sources, "MAX_FILE_BYTES", 100):
            found = [Sources().line(f"{self.folder}/{name}", 1) for name in names]
        self.assertEqual(found, ["member", None, None, None])


class Age(InFolder):
    def is_doubted(self, path, start):
        reader = Sources(Origin(0, None, "/", start))
        return reader.may_have_changed(Location("<module>", str(path), 1))

    def test_a_file_is_doubted_only_if_newer_than_the_process(self):
        path = self.write("x.py", "run()")
        os.utime(path, (0, 0))  # as an installer does
        self.assertTrue(self.is_doubted(path, time.time() - 60))
        self.assertFalse(self.is_doubted(path, time.time() + 60))

    def test_a_new_hard_link_is_no_change_but_a_new_symbolic_link_is(self):
        path = self.write("release/x.py", "run()")
        os.utime(path, (0, 0))
        os.link(path, self.folder / "twin.py")
        (self.folder / "current").symlink_to("release")
        self.assertFalse(self.is_doubted(path, time.time() - 60))
        self.assertTrue(self.is_doubted(self.folder / "current/x.py", time.time() - 60))

    @unittest.skipUnless(sys.platform == "linux", "needs /proc")
    def test_a_forked_worker_has_the_code_of_its_parent(self):
        program = "import os; os.fork() or print(os.getpid(), flush=True); os.read(0, 1)"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        before = time.time()
        with subprocess.Popen([sys.executable, "-c", program], **pipes) as parent:
            worker = int(parent.stdout.readline())
            starts = [Origin.of(pid).loaded_after for pid in (parent.pid, worker)]
        self.assertTrue(before - 0.1 < starts[0] < time.time() + 0.1)
        self.assertAlmostEqual(*starts, delta=0.005)
