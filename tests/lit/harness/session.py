"""A live debugger that takes one command at a time."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import matrix
from harness.dialects import DIALECTS
from harness.minidump import drop_extra_exceptions
from harness.process import WAIT_SECONDS, Reader, open_fifo, spawn


class Reply(NamedTuple):
    output: str
    succeeded: bool


class Controls:
    """What a test can do in either debugger. A subclass supplies `run`, `process` and `quit`."""

    def __init__(self, dwarf):
        name = matrix.this_debugger()
        self.kind = matrix.debugger_kind(name)
        self.dialect = DIALECTS[self.kind]
        self.argv = [matrix.find_debugger(name), *self.dialect.arguments(dwarf)]

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        try:
            if error_type is None:
                self.quit()
                status = self.process.wait(WAIT_SECONDS)
                assert status == 0, f"The debugger ended with status {status}"
        finally:
            self.process.kill()
            self.process.wait()

    def _run_all(self, commands):
        return "".join([self.run(command) for command in commands])

    def _run_until_stop(self, command):
        return self.run(command)

    def json(self, command):
        """Runs a command whose whole output must be one line of JSON."""
        output = self.run(command)
        assert output.count("\n") == 1, f"`{command}` printed more than one line:\n{output}"
        return json.loads(output)

    def load(self):
        return self._run_all(self.dialect.load())

    def attach(self, target):
        return self._run_all(self.dialect.attach(target.pid))

    def connect(self, port):
        return self._run_all(self.dialect.connect(port))

    def add_target(self):
        """Makes room for a second process or core, and selects it."""
        return self._run_all(self.dialect.add_target())

    def select_target(self, index):
        return self._run_all(self.dialect.select_target(index))

    def launch(self, target, until):
        """Runs a target that has not been started, up to a breakpoint on a C function."""
        self._run_all(self.dialect.prepare(target.argv, target.environment, target.folder / "log"))
        self.break_at(until)
        return self._run_until_stop(self.dialect.start)

    def open_core(self, core, executable=None):
        return self._run_all(self.dialect.open_core(core, executable))

    def write_core(self, path):
        self._run_all(self.dialect.write_core(path))
        if self.kind == "lldb":
            drop_extra_exceptions(path)
        return Path(path)

    def break_at(self, function):
        return self._run_all(self.dialect.break_at(function))

    def delete_breakpoints(self):
        return self._run_all(self.dialect.delete_breakpoints())

    def select_thread(self, number):
        return self._run_all(self.dialect.select_thread(number))

    def colour(self, on):
        return self._run_all(self.dialect.colour(on))

    def resume(self):
        return self._run_until_stop("continue")

    def detach(self):
        return self.run("detach")

    def kill(self):
        return self.run("kill")


class Session(Controls):
    """A debugger in batch mode, with the plugin loaded. It logs a transcript to stdout."""

    def __init__(self, load=True, dwarf=False, environment=None, wrapper=()):
        super().__init__(dwarf)
        fifo = Path(tempfile.mkdtemp(prefix="debugger-", dir=".")).resolve() / "commands"
        self._commands = open_fifo(fifo)
        self._has_probe = False
        self.process = spawn(
            [*wrapper, *self.argv, *self.dialect.serve(Path(__file__).with_name("agent.py"))],
            environment={"PYUNWIND_TEST_COMMANDS": str(fifo), **(environment or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self._reader = Reader(self.process.stdout.fileno(), self.process, "The debugger")
        self.run("help quit")  # takes up whatever the debugger prints as it starts
        if load:
            self.load()

    def quit(self):
        os.close(self._commands)

    def send(self, command):
        """Starts a command; `reply` waits for it."""
        print(f"({self.kind}) {command}", flush=True)
        os.write(self._commands, f"{command}\n".encode())

    def reply(self):
        output, (succeeded,) = self._reader.until(rb"\0done ([01])\0")
        print(output if len(output) < 3000 else f"{output[:3000]}[...]\n", end="", flush=True)
        for sign in ("Traceback (most recent call last)", "Python Exception", "Internal error"):
            assert sign not in output, output
        return Reply(output, succeeded == b"1")

    def attempt(self, command):
        self.send(command)
        return self.reply()

    def run(self, command):
        """Returns the output of a command that must succeed."""
        output, succeeded = self.attempt(command)
        assert succeeded, f"`{command}` failed:\n{output}"
        return output

    def probe(self, call):
        """Calls a function of probe.py inside the debugger, and returns its answer."""
        python = "python" if self.kind == "gdb" else "script"
        if not self._has_probe:
            path = str(Path(__file__).with_name("probe.py"))
            self.run(f"{python} probe = {{}}; exec(open({path!r}).read(), probe)")
            self._has_probe = True
        return self.json(f"{python} exec({call!r}, probe)")

    def fail(self, command):
        """Returns the message of a command that must fail, in one or two lines."""
        output, succeeded = self.attempt(command)
        assert not succeeded, f"`{command}` should have failed:\n{output}"
        assert 1 <= len(output.splitlines()) <= 2, f"Not one or two lines:\n{output}"
        return output
