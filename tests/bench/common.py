"""What the benchmarks share. They drive debuggers and targets with the lit tests' harness."""

import argparse
import contextlib
import fnmatch
import io
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(CHECKOUT / "tests/lit"))

from harness import matrix, usage  # noqa: E402, F401 (the benchmarks take it from here)
from harness.session import Session  # noqa: E402
from harness.target import Target  # noqa: E402

SHELL = "shell"  # in the place of a debugger's name
POLICIES = {"nonblocking": "--nonblocking", "default": "", "blocking": "--blocking"}


def parse_options(description, python=None, sections=()):
    parser = argparse.ArgumentParser(description=description)
    if sections:
        parser.add_argument("--sections", nargs="+", choices=sections, help="default: all")
    parser.add_argument("--prefix", type=Path, default=CHECKOUT / "build")
    parser.add_argument("--python", default=python or matrix.default_python())
    parser.add_argument("--debuggers", nargs="*", default=["gdb", "lldb-19"])
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    check_installed(parser, options.debuggers, [options.python])
    os.environ["PYUNWIND_TEST_PREFIX"] = str(options.prefix.resolve())
    use_python(options.python)
    return options


def check_installed(parser, debuggers, pythons):
    for name in debuggers:
        if not matrix.find_debugger(name):
            parser.error(f"{name} is not installed; choose others with --debuggers")
    for name in pythons:
        if not matrix.find_python(name):
            parser.error(f"there is no interpreter {name}; see tools/environments.txt")


def use_python(name):
    os.environ["PYUNWIND_TEST_PYTHON"] = name


def policy_flags(options, *usual):
    """The flag of each policy that --policies names, or else of a section's usual ones."""
    return {name: POLICIES[name] for name in options.policies or usual}


def chosen(options, cases):
    """The names that match a pattern of --cases."""
    return [name for name in cases if any(fnmatch.fnmatch(name, p) for p in options.cases)]


def install_peers():
    """Returns whether they are there."""
    install = ["bash", "-c", "source tools/common.sh; make_environments --only peers"]
    return not subprocess.run([*install, "tools/test"], cwd=CHECKOUT, check=False).returncode


@contextlib.contextmanager
def scratch():
    """Works in a temporary folder, and without the harness's transcript."""
    with contextlib.ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        cleanup.callback(os.chdir, Path.cwd())
        os.chdir(folder)
        cleanup.enter_context(contextlib.redirect_stdout(io.StringIO()))
        yield


@contextlib.contextmanager
def started(program, *arguments):
    with scratch(), Target(program, *arguments) as target:
        yield target


class ShellSession:
    """Runs a debugger's `py-sample ...` as `pyunwind sample -p PID ...`."""

    kind = SHELL

    def __init__(self, target):
        self._pid = target.pid

    def run(self, command):
        name, *words = shlex.split(command)
        program = matrix.prefix() / "bin/pyunwind"
        line = [program, name.removeprefix("py-"), "-p", str(self._pid), *words]
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.check_output(line, env=environment, text=True)

    def json(self, command):
        return json.loads(self.run(command))

    def detach(self):
        pass


@contextlib.contextmanager
def debugging(debugger, target):
    if debugger == SHELL:
        yield ShellSession(target)
        return
    os.environ["PYUNWIND_TEST_DEBUGGER"] = debugger
    with Session() as session:
        session.attach(target)
        yield session


@contextlib.contextmanager
def attached(debugger, program, *arguments):
    """A session and its target."""
    with started(program, *arguments) as target, debugging(debugger, target) as session:
        yield session, target
