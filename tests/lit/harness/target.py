"""The programs under the debugger, and the test's side of targets/handshake.py."""

import json
import os
import resource
import signal
import subprocess
import tempfile
from pathlib import Path

from harness import matrix
from harness.process import (
    WAIT_SECONDS,
    Reader,
    open_fifo,
    sleeps_in,
    spawn,
    wait_until,
    wait_until_still,
)

TARGETS = Path(__file__).resolve().parents[1] / "targets"
# Debuggers write reserved address space into their cores, and these allocators reserve gigabytes.
SMALL_HEAPS = {"MALLOC_ARENA_MAX": "1", "MIMALLOC_ARENA_RESERVE": "32MiB"}


def compile_c(source, *flags, output=None):
    """Builds a C file of targets/ into the test's folder, and returns the result's path."""
    output = Path(output or Path(source).stem).resolve()
    subprocess.run(["cc", "-o", output, TARGETS / source, *flags], check=True)
    return output


class Target:
    """`with Target(...)` starts it and waits for its first message, which becomes `facts`.

    `program` is a script in targets/, or the path of an executable. Its first argument is the
    folder that holds the FIFOs. `wrapper` goes before the command, `options` before the script.
    """

    def __init__(self, program, *arguments, python=None, options=(), wrapper=(), environment=None):
        self.folder = Path(tempfile.mkdtemp(prefix="target-", dir=".")).resolve()
        command = [TARGETS / program]
        if str(program).endswith(".py"):
            command = [python or matrix.find_python(matrix.this_python()), *options, *command]
        self.executable = str(command[0])
        self.argv = [str(word) for word in (*wrapper, *command, self.folder, *arguments)]
        self.environment = {**SMALL_HEAPS, **(environment or {})}
        self.process = None
        self.facts = None
        self._messages = open_fifo(self.folder / "messages")
        self._orders = open_fifo(self.folder / "orders")
        self._reader = Reader(self._messages, None, "The launched target")

    def __enter__(self):
        given = set(self.folder.iterdir())
        self._start()
        # LLDB numbers threads by id when it attaches, and tests take number 1 for the main one.
        while self._ids_have_wrapped():
            self.process.kill()
            self.process.wait(WAIT_SECONDS)
            for path in set(self.folder.iterdir()) - given:
                path.unlink()
            self._start()
        return self

    def _start(self):
        self.process = spawn(self.argv, self._forbid_cores, self.environment, cwd=self.folder)
        self._reader = Reader(self._messages, self.process, "The target")
        self.facts = self.receive()

    def _ids_have_wrapped(self):
        return min(map(int, os.listdir(f"/proc/{self.pid}/task"))) < self.pid

    def __exit__(self, *_):
        if self.process:
            self.process.kill()
            self.process.wait(WAIT_SECONDS)
        os.close(self._messages)
        os.close(self._orders)

    @staticmethod
    def _forbid_cores():
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))

    @property
    def pid(self):
        return self.process.pid

    def receive(self):
        message = json.loads(self._reader.until(rb"\n")[0])
        if self.process and message == {"frozen": True}:
            wait_until_still(self.pid)  # a parked thread shows its wait only once it sleeps
        return message

    def send(self, order):
        os.write(self._orders, f"{order}\n".encode())

    def wait_until_paused(self):
        """`freeze` announces from one C call, and only then makes the one that it stays in."""
        threads = os.listdir(f"/proc/{self.pid}/task")
        wait_until(lambda: any(sleeps_in(tid, "pause") for tid in threads))

    def dump_core(self, order=None):
        """Aborts the target, or sends it an order that is fatal, and returns the kernel's core.

        Needs `REQUIRES: kernel-cores`.
        """
        most = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.prlimit(self.pid, resource.RLIMIT_CORE, (most, most))
        before = set(self.folder.iterdir())
        if order:
            self.send(order)
        else:
            self.process.send_signal(signal.SIGABRT)
        self.process.wait(WAIT_SECONDS)
        [core] = set(self.folder.iterdir()) - before
        return core
