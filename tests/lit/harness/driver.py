"""Runs the commands of a .test file, and gives each one's output to FileCheck with the CHECK lines
that follow it. docs/testing.md lists the directives."""

import contextlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

from harness.session import Session
from harness.target import Target

DIRECTIVE = re.compile(r"([A-Z][A-Z-]*[A-Z0-9])(?:\{LITERAL\})?:\s*(.*)")
CHECK = re.compile(r"(CHECK|GDB|LLDB)(-NEXT|-SAME|-NOT|-DAG|-EMPTY|-COUNT-\d+)?")
READ_BY_LIT = {"RUN", "REQUIRES", "UNSUPPORTED", "XFAIL", "PYTHONS", "DEBUGGERS"}


class Steps:
    """One method for each directive. It takes the rest of the line, and returns the output."""

    def __init__(self, session, targets):
        self._session = session
        self._targets = targets
        self._target = None

    def do(self, command):
        return self._session.run(command)

    def error(self, command):
        return self._session.fail(command)

    def load(self, _):
        return self._session.load()

    def attach(self, words):
        self._target = self._targets.enter_context(Target(*shlex.split(words)))
        return self._session.attach(self._target)

    def launch(self, words):
        command, _, function = words.rpartition(" until ")
        self._target = Target(*shlex.split(command))
        return self._session.launch(self._target, function)

    def core(self, _):
        core = self._session.write_core(self._target.folder / "written.core")
        self._session.kill()
        return self._session.open_core(core, self._target.executable)

    def breakpoint(self, function):
        return self._session.break_at(function)

    def thread(self, number):
        return self._session.select_thread(number)

    def send(self, order):
        self._target.send(order)
        return ""

    def file(self, path):
        return Path(path).read_text(encoding="utf-8")


def parse(path):
    """Returns (line number, method, argument, {line number: check}) for each step."""
    steps = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not line or line.startswith("#"):
            continue
        directive = DIRECTIVE.fullmatch(line)
        name = directive[1] if directive else ""
        if CHECK.fullmatch(name) and steps:
            steps[-1][3][number] = line
        elif hasattr(Steps, name.lower()):
            steps.append((number, getattr(Steps, name.lower()), directive[2], {}))
        elif name not in READ_BY_LIT:
            sys.exit(f"{path}:{number}: not a directive; a comment starts with #")
    return steps


def file_check(output, checks, kind):
    checks = {n: line for n, line in checks.items() if line.startswith(("CHECK", kind.upper()))}
    if not checks:
        return
    # Blank lines keep FileCheck's line numbers those of the test.
    lines = (checks.get(number, "") for number in range(1, max(checks) + 1))
    Path("checks").write_text("\n".join(lines) + "\n", encoding="utf-8")
    options = ["--allow-empty", "--allow-unused-prefixes", f"--check-prefixes=CHECK,{kind.upper()}"]
    status = subprocess.run(["FileCheck", "checks", *options], input=output.encode()).returncode
    assert status == 0, "the output does not match"


def main(path):
    steps = parse(path)
    failures = 0
    with contextlib.ExitStack() as targets, Session() as session:
        state = Steps(session, targets)
        for number, method, argument, checks in steps:
            try:
                file_check(method(state, argument), checks, session.kind)
            except AssertionError as error:
                print(f"{path}:{number}: {error}", file=sys.stderr, flush=True)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
