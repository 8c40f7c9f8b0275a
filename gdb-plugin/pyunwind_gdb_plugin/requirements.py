"""What pyunwind needs of GDB. This file must load in any GDB, so it is also valid Python 2.7."""

# ruff: noqa: UP031 (Python 2 has no f-strings)
import re
import sys

import gdb

OLDEST_GDB = 10
OLDEST_PYTHON = (3, 8)
# The commands themselves cannot be imported where this list is needed.
COMMAND_NAMES = (
    "py-stack",
    "py-frame",
    "py-source",
    "py-show",
    "py-set",
    "py-break",
    "py-next",
    "py-step",
    "py-finish",
    "py-sample",
    "py-profile",
    "py-info",
)


def shortfall():  # type: () -> str
    """How this GDB falls short, or nothing. The launcher completes its own sentence with it."""
    # A vendor may put its name first, as in "Red Hat Enterprise Linux 10.2-13.el9".
    release = re.search(r"(\d+)\.\d+", gdb.VERSION)
    if release and int(release.group(1)) < OLDEST_GDB:
        return "it is release " + release.group(0)
    if sys.version_info[:2] < OLDEST_PYTHON:
        return "it embeds Python %d.%d" % sys.version_info[:2]
    return ""


class _Unavailable(gdb.Command):  # type: ignore[misc]
    """A command of pyunwind that needs a newer GDB. Run it for the details."""

    def invoke(self, _argument, _from_tty):  # type: (str, bool) -> None
        self.dont_repeat()
        raise gdb.GdbError(
            "pyunwind cannot run in this GDB: %s.\n"
            "Use GDB %d or later, built with Python %d.%d or later."
            % (shortfall(), OLDEST_GDB, OLDEST_PYTHON[0], OLDEST_PYTHON[1])
        )


def register_unavailable_commands():  # type: () -> None
    for name in COMMAND_NAMES:
        _Unavailable(name, gdb.COMMAND_STACK)
