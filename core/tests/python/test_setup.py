"""`pyunwind setup`, on init files as people save them."""

import os
from unittest import mock

from fakes import FakeConsole
from test_files import InFolder

from pyunwind.commands.result import print_result
from pyunwind.errors import CommandError
from pyunwind_launcher import arguments

LINE = b"source /opt/tree/pyunwind_gdb.py"


class Setup(InFolder):
    def setUp(self):
        super().setUp()
        self.file = self.folder / ".gdbinit"
        patch = mock.patch.dict(os.environ, HOME=str(self.folder), XDG_CONFIG_HOME="")
        patch.start()
        self.addCleanup(patch.stop)

    def run_setup(self, *words, tree="/opt/tree"):
        command, options = arguments.parse(["setup", *words])
        options.plugin_folder, console = tree, FakeConsole()
        print_result(command.execute(console, options), console)
        return console.output

    def test_the_line_is_added_once_and_removal_restores_every_byte(self):
        for own in (
            b"",
            b"set a\n\n\n",
            b"set a",
            b"set a\r\nset b\r\n",
            b"set a\r\nset b",
            b"set a\r\nset b\n",
            b"# caf\xe9 \x85\n",
            b"# " + LINE + b"\n",
            b"define a\n  if 1\n  end\nend\n",
        ):
            with self.subTest(own):
                self.file.write_bytes(own)
                self.run_setup()
                added = self.file.read_bytes()
                self.assertTrue(added.startswith(own))
                self.assertTrue(added.endswith(b"\n" + LINE + (b"\r\n" if b"\r" in own else b"\n")))
                self.assertIn("already loads", self.run_setup())
                self.assertEqual(self.file.read_bytes(), added)
                self.run_setup("--remove")
                self.assertEqual(self.file.read_bytes(), own)

    def test_the_line_stays_out_of_a_block_that_is_left_open(self):
        for own in (b"python\nprint(1)\n", b"define a\n  if 1\n  end\n", b"echo a\\\n"):
            self.file.write_bytes(own)
            self.run_setup()
            self.assertTrue(self.file.read_bytes().endswith(LINE + b"\n" + own))

    def test_the_line_goes_before_what_lldb_would_join_it_to(self):
        file = self.folder / ".lldbinit"
        for own in (b"script\nprint(1)\n", b"command regex a\ns/a/b/"):
            file.write_bytes(own)
            self.run_setup()
            self.assertTrue(file.read_bytes().endswith(b'/pyunwind_lldb.py"\n' + own))
            self.run_setup("--remove")
            self.assertEqual(file.read_bytes(), own)

    def test_later_edits_are_kept(self):
        self.file.write_bytes(b"set a")
        self.run_setup()
        self.file.write_bytes(self.file.read_bytes().replace(b"\n", b"\r\n") + b"set b\r\n")
        self.run_setup(tree="/moved")
        self.assertTrue(self.file.read_bytes().endswith(b" /moved/pyunwind_gdb.py\r\nset b\r\n"))
        self.run_setup("--remove")
        self.assertEqual(self.file.read_bytes(), b"set a\r\nset b\r\n")

    def test_files_that_it_made_are_removed(self):
        self.run_setup()
        self.assertEqual(sorted(os.listdir(self.folder)), [".gdbinit", ".lldbinit"])
        self.run_setup("--remove")
        self.assertEqual(os.listdir(self.folder), [])
        self.assertEqual(self.run_setup("--remove"), "No init file loads pyunwind.\n")

    def test_the_users_own_line_is_left_alone(self):
        own = b"source ~/pyunwind_gdb.py\n"
        self.file.write_bytes(own)
        with self.assertRaisesRegex(CommandError, "loads '~/pyunwind_gdb.py', which is gone"):
            self.run_setup()
        (self.folder / "pyunwind_gdb.py").touch()
        for words in ([], ["--remove"]):
            self.assertIn("a line that setup did not write", self.run_setup(*words))
            self.assertEqual(self.file.read_bytes(), own)

    def test_links_and_modes_are_kept(self):
        real = self.folder / "dotfile"
        for link in (os.symlink, os.link):
            real.write_bytes(b"set a\n")
            real.chmod(0o640)
            link(real, self.file)
            self.run_setup()
            self.assertIn(LINE, real.read_bytes())
            self.assertTrue(self.file.samefile(real))
            self.assertEqual(real.stat().st_mode & 0o777, 0o640)
            self.file.unlink()

    def test_it_changes_the_file_that_the_debugger_reads(self):
        self.file.touch()
        for variable, folder in (("", ".config"), (str(self.folder / "xdg"), "xdg")):
            os.environ["XDG_CONFIG_HOME"] = variable
            file = self.folder / folder / "gdb/gdbinit"
            file.parent.mkdir(parents=True)
            file.touch()
            self.assertEqual(self.run_setup("--debugger", "gdb"), f"{file} now loads pyunwind.\n")
        self.assertEqual(self.run_setup("--remove").count("no longer"), 2)
        (self.folder / ".lldbinit-lldb").touch()
        self.assertIn(".lldbinit-lldb now loads", self.run_setup())
        self.assertEqual(self.file.read_bytes(), b"")

    def test_a_file_that_gdb_cannot_read_is_left_and_the_other_is_done(self):
        for encoding, words in (("utf-16", "UTF-16"), ("utf-8-sig", "byte-order mark")):
            self.file.write_text("set a\n", encoding)
            with self.assertRaisesRegex(CommandError, f"{words}.*\n.*yourself: source /opt"):
                self.run_setup()
            self.assertEqual(self.file.read_text(encoding), "set a\n")
            (self.folder / ".lldbinit").unlink()

    def test_a_path_cannot_become_a_command(self):
        for tree in ("/a\nshell b", "/a`b`"):
            with self.assertRaisesRegex(CommandError, "Move pyunwind"):
                self.run_setup(tree=tree)
        self.assertEqual(os.listdir(self.folder), [])
