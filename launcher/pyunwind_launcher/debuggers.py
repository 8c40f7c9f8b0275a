"""Finds a debugger, and says how to start it bare. No word from the user is in its commands."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from typing import NamedTuple

from pyunwind.errors import CommandError
from pyunwind_launcher.job import JOB_VARIABLE, TREE_VARIABLE, Job

KINDS = ("gdb", "lldb")
INSTALL = (
    "Install GDB 10 or LLDB 14 or later, built with Python 3.8 or later,"
    " or name one with --debugger PATH."
)
_NAME = re.compile(r"(gdb|lldb)(?:-multiarch|-?(\d+)(?:\.\d+)*)?")
_GDB_SETTINGS = ("auto-load off", "debuginfod enabled off", "confirm off", "width 0")
_LLDB_SETTINGS = (
    "symbols.enable-external-lookup false",
    "target.load-script-from-symbol-file false",
    "target.load-cwd-lldbinit false",
    "target.preload-symbols false",
    "plugin.jit-loader.gdb.enable off",
)
# LLDB puts the current folder on the path. The driver moves to the user's only after this.
# Python 2 must be able to parse it, or an old GDB could not say that it is too old.
_START = (
    "import os, sys; "
    f"sys.path[:] = [os.environ['{TREE_VARIABLE}']] + list(filter(os.path.isabs, sys.path)); "
    "{2}from pyunwind_{0}_plugin.backend import main; main({1})"
)
_CHECK_GDB = (
    "from pyunwind_gdb_plugin.requirements import shortfall; "
    "shortfall() and sys.exit(shortfall()); "
)
# LLDB 14 lacks this setting, and a `settings set` that fails would end the batch.
_LOAD_ON_DEMAND = (
    "_ = lldb.SBDebugger.SetInternalVariable("
    "'symbols.load-on-demand', 'true', lldb.debugger.GetInstanceName()); "
)


class Program(NamedTuple):
    kind: str
    path: str

    def command_line(self, needs_unwinding: bool, executable: str | None) -> list[str]:
        if self.kind == "lldb":
            words = [word for each in _LLDB_SETTINGS for word in ("-O", f"settings set {each}")]
            first = "" if needs_unwinding else _LOAD_ON_DEMAND
            start = f"script {_START.format('lldb', 'lldb.debugger', first)}"
            return [self.path, "--no-lldbinit", "--batch", "--source-quietly", *words, "-o", start]
        words = [word for each in _GDB_SETTINGS for word in ("-iex", f"set {each}")]
        words += [] if needs_unwinding else ["--readnever"]  # which also skips .eh_frame
        words += [f"--se={executable}"] if executable else []  # no command can take every name
        start = f"python {_START.format('gdb', '', _CHECK_GDB)}"
        return [self.path, "-nx", "-batch", *words, "-ex", start]


def environment(program: str, tree: str, job: Job) -> dict[str, str]:
    """The user's PYTHON variables are meant for another Python than the debugger's."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name == "PYTHONDONTWRITEBYTECODE" or not name.startswith(("PYTHON", "DEBUGINFOD_"))
    }
    # LLDB takes its standard library from beside the first python3 on PATH, even another build's.
    folders = (os.path.dirname(path) for path in (os.path.realpath(program), program))
    own = [folder for folder in folders if os.path.exists(os.path.join(folder, "python3"))]
    kept["PATH"] = os.pathsep.join(own + os.get_exec_path())
    return {**kept, "PYTHONNOUSERSITE": "1", TREE_VARIABLE: tree, JOB_VARIABLE: job.encode()}


def _installed() -> list[Program]:
    """GDB, which starts sooner, comes first; then the plain name, then the newest release."""
    found: dict[str, tuple[tuple[int, bool, int], Program]] = {}
    # A relative entry would run a program from whatever folder the core is in.
    for folder in filter(os.path.isabs, os.get_exec_path()):
        with contextlib.suppress(OSError):
            for match in filter(None, map(_NAME.fullmatch, os.listdir(folder))):
                name, kind, release = match[0], match[1], int(match[2] or 0)
                if path := shutil.which(os.path.join(folder, name)):
                    rank = (KINDS.index(kind), name != kind, -release)
                    found.setdefault(os.path.realpath(path), (rank, Program(kind, path)))
    return [program for _, program in sorted(found.values(), key=lambda entry: entry[0])]


def candidates(choice: str | None) -> list[Program]:
    """In the order in which to try them, since one may lack Python."""
    if choice is None or choice in KINDS:
        programs = [each for each in _installed() if choice in (None, each.kind)]
        if not programs:
            raise CommandError(f"There is no {choice or 'gdb or lldb'} on PATH.\n{INSTALL}")
        return programs
    path = shutil.which(os.path.expanduser(choice))
    kind = re.search("|".join(KINDS), os.path.basename(choice))
    if not path or not kind:
        cause = "has neither gdb nor lldb in its name" if path else "is not an executable program"
        raise CommandError(f"{choice!r} {cause}.\nGive --debugger gdb, lldb, or the path of one.")
    return [Program(kind[0], os.path.abspath(path))]
