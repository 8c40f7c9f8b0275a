"""Child processes that cannot outlive the test, and reads that cannot wait for ever."""

import contextlib
import ctypes
import os
import re
import select
import signal
import subprocess
import time
from pathlib import Path

WAIT_SECONDS = 90
PR_SET_PDEATHSIG = 1
PR_SET_PTRACER = 0x59616D61
SYSTEM_CALLS = {
    "x86_64": {"read": [0], "pause": [34], "futex": [202], "select": [23, 270]},
    "aarch64": {"read": [63], "pause": [73], "futex": [98], "select": [72]},
}

_prctl = ctypes.CDLL(None).prctl


def spawn(argv, prepare=None, environment=None, **options):
    """Starts a child in its own session. `prepare` runs in the child, before the program."""
    test = os.getpid()

    def before_exec():
        _prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        _prctl(PR_SET_PTRACER, ctypes.c_ulong(test))  # or Yama refuses a debugger beside it
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
        if prepare:
            prepare()

    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables.update(environment or {})
    options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.Popen(
        list(map(str, argv)),
        env=variables,
        preexec_fn=before_exec,
        start_new_session=True,
        **options,
    )


def wait_until(condition):
    deadline = time.monotonic() + WAIT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "The wait timed out"
        time.sleep(0.005)


def sleeps_in(tid, call):
    """Goes by the system call's number, since the names in `wchan` differ between kernels."""
    number = Path(f"/proc/{tid}/syscall").read_text().split()[0]
    return number in map(str, SYSTEM_CALLS[os.uname().machine][call])


def _all_sleep(tasks):
    return all((task / "syscall").read_text().strip() != "running" for task in tasks)


def wait_until_still(pid, are_asleep=_all_sleep):
    """Every thread sleeps, and none has run between two looks. So all sleep at once."""

    def look():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            tasks = sorted(Path(f"/proc/{pid}/task").iterdir())
            if are_asleep(tasks):
                return [re.findall(r"ctxt_.*", (task / "status").read_text()) for task in tasks]
        return None

    wait_until(lambda: (first := look()) and first == look())


def open_fifo(path):
    """Holds both ends, so that no one's open blocks and no one reads an early end of file."""
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)


class Reader:
    """Reads what `process` sends to a descriptor, and fails at once if the process has ended."""

    def __init__(self, descriptor, process, name):
        self._descriptor = descriptor
        self._process = process
        self._name = name
        self._pending = bytearray()

    def until(self, pattern):
        """Returns the text before the next match of a bytes pattern, and the match's groups."""
        deadline = time.monotonic() + WAIT_SECONDS
        searched = 0
        while not (match := re.compile(pattern).search(self._pending, searched)):
            searched = max(0, len(self._pending) - 4096)
            self._pending += self._read(deadline)
        before, groups = self._pending[: match.start()], tuple(map(bytes, match.groups()))
        del self._pending[: match.end()]
        return before.decode(errors="backslashreplace"), groups

    def _read(self, deadline):
        problem = f"sent nothing that ends the wait in {WAIT_SECONDS} seconds"
        while time.monotonic() < deadline:
            ended = self._process is not None and self._process.poll() is not None
            is_ready = select.select([self._descriptor], [], [], 0.1)[0]
            if is_ready and (data := os.read(self._descriptor, 1 << 16)):
                return data
            if ended:
                problem = f"ended with status {self._process.returncode}"
                break
        tail = self._pending[-4000:].decode(errors="backslashreplace")
        raise AssertionError(f"{self._name} {problem}. Its last output:\n{tail}")
