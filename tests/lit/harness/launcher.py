"""Runs PREFIX/bin/pyunwind as a shell would."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from harness import matrix
from harness.oracle import assert_stacks_match
from harness.process import WAIT_SECONDS, spawn, wait_until

# Were any part of it taken for a command, the debugger would leave a file named `ran`.
ODD_NAME = "-a 'b\" `touch ran` $(touch ran) \\ é\nshell touch ran\n#"


class Ended(NamedTuple):
    status: int
    output: str
    errors: str


def status_of(pid, key):
    return re.search(rf"^{key}:\s*(\S+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)[1]


def tracer_of(pid):
    return int(status_of(pid, "TracerPid"))


def worker_of(launcher):
    """The child in which a launcher samples without a debugger, once its sampler has started."""
    with contextlib.suppress(OSError):
        for child in Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split():
            if len(os.listdir(f"/proc/{child}/task")) > 1:
                return int(child)
    return None


class Launcher:
    """A copy of the build's tree in the test's folder, where it may keep its bytecode."""

    def __init__(self, folder="tree"):
        self.prefix = Path(folder).resolve()
        for part in ("bin", "lib", "share/pyunwind"):
            shutil.copytree(matrix.prefix() / part, self.prefix / part, symlinks=True)
        self.program = self.prefix / "bin/pyunwind"
        self.debugger = matrix.find_debugger(matrix.this_debugger())
        self.temporary = Path("temporary").resolve()
        self.temporary.mkdir()
        self.environment = {
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
            "PYTHONDONTWRITEBYTECODE": "",
            "TMPDIR": str(self.temporary),
        }

    def start(self, command, *words, **options):
        if self.debugger and command in ("stack", "show", "sample", "info"):
            words = ("--debugger", self.debugger, *words)
        print("$ pyunwind", command, *map(ascii, map(str, words)), flush=True)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return spawn([self.program, command, *words], environment=self.environment, **options)

    @staticmethod
    def finish(process):
        streams = process.communicate(timeout=WAIT_SECONDS)
        output, errors = ((data or b"").decode() for data in streams)
        print(f"{output}{errors}[status {process.returncode}]", flush=True)
        assert not os.path.exists("ran")
        return Ended(process.returncode, output, errors)

    def attempt(self, *words, **options):
        return self.finish(self.start(*words, **options))

    def run(self, *words, status=0, **options):
        """Returns the output of a run that prints no error."""
        ended = self.attempt(*words, **options)
        assert (ended.status, ended.errors) == (status, ""), ended
        return ended.output

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options))

    def fail(self, *words, status=1, **options):
        """Returns the error of a run that prints only that, in one or two lines."""
        ended = self.attempt(*words, **options)
        assert (ended.status, ended.output) == (status, ""), ended
        assert ended.errors.count("\n") in (1, 2), ended
        return ended.errors

    def start_sampling(self, target, *words, order, **options):
        """Returns once the run has begun: only then can a traced target answer the order."""
        process = self.start("sample", "-p", target.pid, "--until-stop", *words, **options)
        wait_until(lambda: tracer_of(target.pid) if self.debugger else worker_of(process))
        target.send(order)
        assert target.receive() == {"alive": True}
        return process

    def assert_stacks_match(self, target, *words):
        ended = self.attempt("stack", *words, "--json")
        assert ended.errors == "", ended
        shown = json.loads(ended.output)
        assert_stacks_match(SimpleNamespace(json=lambda _command: shown), target)
        is_whole = all(thread["verdict"] == "complete" for thread in shown["threads"])
        assert ended.status == (0 if is_whole else 3), ended.status


def assert_runs_free(target, order="answer"):
    assert not tracer_of(target.pid)
    target.send(order)
    assert target.receive() == {"alive": True}


@contextlib.contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)
