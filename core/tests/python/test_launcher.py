"""The launcher's parts that need no debugger: its command lines, bad cores and refusals."""

import gzip
import os
import re
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from test_files import InFolder

from pyunwind import VERSION
from pyunwind.errors import CommandError
from pyunwind.system import procfs
from pyunwind_launcher import arguments, cores, debuggers, refusals

CORE_HEAD = b"\x7fELF\2\1".ljust(16, b"\0") + b"\4\0"
PTRACE = f"{1 << 19:x}"


class CommandLines(unittest.TestCase):
    def test_the_version_is_the_projects(self):
        text = (Path(__file__).parents[3] / "CMakeLists.txt").read_text()
        self.assertEqual(VERSION, re.search(r"project\(pyunwind VERSION (\S+)", text)[1])

    def test_words_are_files_or_threads(self):
        for line, expected in {
            "-p 7": (None, None, ["all"]),
            "worker -p 7 2": (None, None, ["worker", "2"]),
            "-p 7 -p 7": (None, None, ["all"]),
            "core": ("core", None, ["all"]),
            "core 2": ("core", None, ["2"]),
            "core name:worker": ("core", None, ["name:worker"]),
            "core --thread worker": ("core", None, ["worker"]),
            "core --json python worker": ("core", "python", ["worker"]),
            "-- -core -python -worker": ("-core", "-python", ["-worker"]),
        }.items():
            _, options = arguments.parse(["stack", *line.split()])
            self.assertEqual((options.core, options.executable, options.threads), expected)

    def test_two_dashes_start_a_program_only_for_sample_without_a_process(self):
        for line, expected in {
            "sample 5 -- python -p 7 -- x": ([], ["python", "-p", "7", "--", "x"]),
            "sample -p 7 --pid=8 -p7 -- 5": ([7, 8], None),
            "stack -p 7 -- -worker": ([7], None),
        }.items():
            _, options = arguments.parse(line.split())
            self.assertEqual((options.pids, options.program), expected)

    def test_mistakes_are_found_before_any_attach(self):
        for line, words in {
            "stacks": "no command 'stacks'",
            "stack": "nothing to read",
            "stack -p 0": "positive whole number",
            "show -p 7 -p 8": "one process at a time",
            "info -p7 -p8 --debugger gdb": "Leave out --debugger",
            "sample --debugger gdb -- python": "Leave out --debugger",
            "stack core --subprocesses": "Leave out --subprocesses",
            "sample -p 7 -- python": "both a -p and a PROGRAM",
            "stack -p 7 --plumbing": "--native",
            "sample 10": "Give -p PID",
            "sample -p 7 -o run.txt": "run.txt",
            "profile": "Give a FILE",
            "info core python more": "Unexpected argument 'more'",
        }.items():
            with self.subTest(line), self.assertRaisesRegex(CommandError, words):
                arguments.parse(line.split())


class Debuggers(InFolder):
    def test_gdb_comes_first_then_the_plain_name_then_the_newest(self):
        names = ["gdb", "gdb-multiarch", "lldb", "lldb-19", "lldb-9"]
        for name in (*names, "gdbserver", "lldb-server"):
            (self.folder / name).touch(0o755)
        with mock.patch.dict(os.environ, PATH=str(self.folder)):
            for choice, expected in ((None, names), ("lldb", names[2:]), ("lldb-9", names[4:])):
                found = debuggers.candidates(choice)
                self.assertEqual([Path(each.path).name for each in found], expected)


class Cores(InFolder):
    def assert_refused(self, words, executable=None):
        with self.assertRaisesRegex(CommandError, words):
            cores.open_core(str(self.file), executable)

    def test_what_is_no_core_is_named(self):
        self.assert_refused("no such file")
        os.mkfifo(self.file)
        self.assert_refused("a FIFO")
        self.file.unlink()
        for data, words in {
            b"": "it is empty",
            b"text": "is not a core file",
            CORE_HEAD[:16] + b"\2\0": "is a program",
            gzip.compress(b"text"): "does not unpack to a core",
            gzip.compress(b""): "does not unpack to a core",
        }.items():
            self.file.write_bytes(data)
            self.assert_refused(words)
        self.file.write_bytes(CORE_HEAD)
        self.assert_refused("not an ELF executable", str(self.file))
        self.assert_refused("For a thread, use --thread", "no such worker")

    def test_unpacking_keeps_every_byte_in_a_file_without_a_name(self):
        data = CORE_HEAD + bytes(3 << 20) + b"middle" + bytes(1 << 20)
        self.file.write_bytes(gzip.compress(data, 1))
        with mock.patch.dict(os.environ, TMPDIR=str(self.folder)):
            core = cores.open_core(str(self.file), None)
        self.addCleanup(os.close, core.descriptor)
        self.assertEqual(os.listdir(self.folder), ["file"])
        self.assertEqual(os.pread(core.descriptor, 2 * len(data), 0), data)

    def test_unpacking_names_what_it_lacks(self):
        self.file.write_bytes(gzip.compress(CORE_HEAD))
        with mock.patch.dict(os.environ, PATH=str(self.folder)):
            self.assert_refused("Install gzip")
        with mock.patch.dict(os.environ, TMPDIR=str(self.folder / "missing")):
            self.assert_refused("Set TMPDIR")


class Refusals(unittest.TestCase):
    """All that the kernel would tell is made up here."""

    def explain(self, scope=0, user=1000, own=(), other=()):
        pid = os.getppid()
        ids = f"{user} {user} {user} {user}"
        common = {"Name": "app", "Tgid": str(pid), "State": "S", "VmSize": "1", "CapBnd": PTRACE}
        common.update(Uid=ids, Gid=ids)
        statuses = {pid: {**common, **dict(other)}, os.getpid(): {**common, **dict(own)}}
        system = dict.fromkeys(("getuid", "geteuid", "getgid"), lambda: user)
        with tempfile.NamedTemporaryFile("w", buffering=1) as file:
            print(scope, file=file)
            with mock.patch.object(refusals, "YAMA_SCOPE", file.name), mock.patch.object(
                procfs, "status", lambda pid, _tid=None: statuses[pid]
            ), mock.patch.multiple(os, readlink=str, **system):
                return refusals.explain_refusal(pid, "ptrace: Operation not permitted.")

    def test_yama(self):
        for scope in (1, 2):
            self.assertRegex(self.explain(scope), f"scope is {scope}.*\n.*sudo.*ptrace_scope=0")

    def test_nothing_but_a_reboot_lifts_scope_3(self):
        for own in ({}, {"CapEff": PTRACE}):
            message = self.explain(3, own=own)
            self.assertRegex(message, "scope is 3.*\n.*reboot")
            self.assertNotRegex(message, "sudo|sysctl")

    def test_sudo_is_advised_only_where_it_gives_the_capability(self):
        for message in (self.explain(1, user=0), self.explain(1, own={"CapBnd": "0"})):
            self.assertRegex(message, "Yama.*\n.*--cap-add SYS_PTRACE")
            self.assertNotIn("sudo", message)

    def test_the_owner_can_attach_only_without_yama(self):
        other = {"Uid": "0 0 0 0"}
        self.assertRegex(self.explain(0, other=other), "belongs to root.\n.*sudo, or as root.$")
        self.assertRegex(self.explain(1, other=other), "belongs to root.\n.*with sudo.$")

    def test_groups_and_capabilities(self):
        self.assertIn("another group", self.explain(other={"Gid": "5 5 5 5"}))
        self.assertIn("more capabilities", self.explain(other={"CapPrm": "400"}))

    def test_yama_is_not_blamed_where_it_does_not_apply(self):
        message = self.explain(2, user=0, own={"CapEff": PTRACE})
        self.assertRegex(message, "Operation not permitted.*\n.*seccomp")
        self.assertNotRegex(message, "Yama|sudo")
