"""The debuggers and interpreters that a test can ask for, and where they are."""

import os
import re
import shutil
import sysconfig
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
ENVIRONMENTS = CACHE / "pyunwind/envs"
ARM64_ROOT = CACHE / "pyunwind/arm64"
SYSTEM_PYTHONS = {
    "system": "/usr/bin/python3",
    "debug": "/usr/bin/python3-dbg",
    "arm64": str(ARM64_ROOT / "usr/bin/python3"),
}
UNPACKED_DEBUGGERS = ("lldb-14", "lldb-22")  # by tools/fetch-lldb
CPYTHON_TESTS = Path(sysconfig.get_path("stdlib")) / "test"
NEEDED_FILES = {
    "profile-readers": ENVIRONMENTS / "readers/npm-packages",  # tools/fetch-readers writes it last
    "cpython-tests": CPYTHON_TESTS / "test_generators.py",
    "git-checkout": CHECKOUT / ".git",
    "dpkg-dev": Path("/usr/bin/dpkg-shlibdeps"),
    "gdb": Path("/usr/bin/gdb"),
    "mpirun": Path("/usr/bin/mpirun"),
    "mpi4py": Path("/usr/lib/python3/dist-packages/mpi4py"),
    "pkg-config": Path("/usr/bin/pkg-config"),
}


def _read_groups():
    groups = {}
    for line in (CHECKOUT / "tools/environments.txt").read_text().splitlines():
        if line.strip() and not line.startswith("#"):
            name, group = line.split()[:2]
            groups.setdefault(group, []).append(name)
    return groups


GROUPS = _read_groups()
# A supported interpreter goes by its minor version, such as 3.13t, and its folder by its release.
_FOLDERS = {re.sub(r"\.\d+(t?)$", r"\1", folder): folder for folder in GROUPS["supported"]}
GROUPS["supported"] = list(_FOLDERS)
GROUPS["oldest"] = GROUPS["supported"][:1]
GROUPS["newest"] = GROUPS["supported"][-1:]
# The interpreters and debuggers of a plain tools/test.
SMALL = {*GROUPS["oldest"], *GROUPS["newest"], "system", "gdb", "lldb"}


def expand(words):
    """Replaces each group by its members."""
    return list(dict.fromkeys(name for word in words for name in GROUPS.get(word, [word])))


def default_python():
    """The newest interpreter, or the system's where the environments have not been made."""
    [newest] = GROUPS["newest"]
    return newest if find_python(newest) else "system"


def find_python(name):
    folder = ENVIRONMENTS / _FOLDERS.get(name, name)
    return shutil.which(SYSTEM_PYTHONS.get(name) or str(folder / "bin/python"))


def release(name):
    """The full version of an interpreter that is named by its version."""
    return _FOLDERS.get(name, name).rstrip("t")


def debugger_kind(name):
    return name.partition("-")[0]


def find_debugger(name):
    """`gdb` and `lldb` are the system's; a name such as `gdb-18` is an environment's."""
    if name in UNPACKED_DEBUGGERS:
        return shutil.which(str(CACHE / "pyunwind" / name / "bin/lldb"))
    if any(name in members for members in GROUPS.values()):
        return shutil.which(str(ENVIRONMENTS / name / "bin" / debugger_kind(name)))
    return shutil.which(name)


def find_missing(needs):
    """The first of a test's `NEEDS:` that is not installed."""
    for name in needs:
        if not (NEEDED_FILES[name].exists() if name in NEEDED_FILES else find_python(name)):
            return name
    return None


def this_debugger():
    return os.environ["PYUNWIND_TEST_DEBUGGER"]


def this_python():
    return os.environ["PYUNWIND_TEST_PYTHON"]


def prefix():
    return Path(os.environ["PYUNWIND_TEST_PREFIX"])


def scale():
    """How many times its usual work a test of endurance does."""
    return int(os.environ.get("PYUNWIND_TEST_SCALE", "1"))
