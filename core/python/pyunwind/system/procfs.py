"""What Linux tells of this host's processes. Elsewhere, or once one has gone, it tells nothing."""

from __future__ import annotations

import contextlib
import os
import signal
import time

_PF_FORKNOEXEC = 0x40


def status(pid: int, tid: int | None = None) -> dict[str, str]:
    path = f"/proc/{pid}/task/{tid or pid}/status"
    with contextlib.suppress(OSError), open(path, encoding="latin-1", newline="\n") as rows:
        return {key: value.strip() for key, _, value in (row.partition(":") for row in rows)}
    return {}


def _stat_field(pid: int, number: int) -> int | None:
    """Numbered as in proc(5). The second is the name, which can hold anything."""
    with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as file:
        return int(file.read().rpartition(b")")[2].split()[number - 3])
    return None


def start_time(pid: int) -> int | None:
    return _stat_field(pid, 22)


def is_fork(pid: int) -> bool:
    """Whether it has run no program of its own since the fork."""
    return bool((_stat_field(pid, 9) or 0) & _PF_FORKNOEXEC)


def cpu_seconds(pid: int) -> float | None:
    """Of all its threads, with those that have exited."""
    user, system = _stat_field(pid, 14), _stat_field(pid, 15)
    return None if user is None or system is None else (user + system) / os.sysconf("SC_CLK_TCK")


def thread_times(pid: int, tid: int) -> tuple[float, float] | None:
    """The seconds that a thread has run, and has been ready to. Some kernels do not count."""
    path = f"/proc/{pid}/task/{tid}/schedstat"
    with contextlib.suppress(OSError, ValueError), open(path, "rb", buffering=0) as file:
        running, ready, turns = map(int, file.read().split())
        return (running / 1e9, ready / 1e9) if turns else None
    return None


def thread_ids(pid: int) -> list[int]:
    with contextlib.suppress(OSError):
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    return []


def is_live(pid: int, tid: int) -> bool:
    return status(pid, tid).get("State", "X")[0] not in "ZX"


def live_thread(pid: int) -> int | None:
    """The main thread, or if that has exited, the oldest that has not."""
    if is_live(pid, pid):
        return pid
    return next((tid for tid in thread_ids(pid) if is_live(pid, tid)), None)


def live_status(pid: int) -> dict[str, str]:
    main = status(pid)
    return status(pid, live_thread(pid)) if main.get("State", "").startswith("Z") else main


def namespace_ids(pid: int, tid: int | None = None) -> list[int]:
    """A thread's id in each PID namespace, from ours to its own."""
    return [int(word) for word in status(pid, tid).get("NSpid", "").split()]


def is_nested(pid: int) -> bool:
    """Whether the process has a PID namespace of its own, as in a container."""
    return len(namespace_ids(pid)) > 1


def is_stopped(pid: int) -> bool:
    """By a signal, and not by a debugger."""
    return live_status(pid).get("State", "").startswith("T")


def is_running(pid: int) -> bool:
    """Or asleep: neither a signal nor a debugger has stopped it."""
    return live_status(pid).get("State", "X")[0] in "RSD"


def await_death(pid: int, seconds: float) -> int | None:
    """The wait status, once every thread is a zombie. None if one lives on, as in an exec."""
    deadline = time.monotonic() + seconds
    while any(not status(pid, tid).get("State", "Z").startswith("Z") for tid in thread_ids(pid)):
        if time.monotonic() > deadline:
            return None
        time.sleep(0.002)
    return exit_code(pid)


def exit_code(pid: int) -> int | None:
    """The wait status of one that is exiting, or the signal that has stopped one."""
    return _stat_field(pid, 52)


def awaits_stop(pid: int, tid: int) -> bool:
    return mask_has(status(pid, tid).get("SigPnd", "0"), signal.SIGSTOP)


def mask_has(mask: str, number: int) -> bool:
    """Whether a row of a status file, such as SigBlk, holds that signal."""
    return bool(int(mask, 16) >> (number - 1) & 1)


def own_arguments() -> list[bytes]:
    with contextlib.suppress(OSError), open("/proc/self/cmdline", "rb") as file:
        return file.read().split(b"\0")[1:-1]
    return []


def environment(pid: int) -> dict[str, str]:
    """As it was when the program started."""
    path = f"/proc/{pid}/task/{live_thread(pid)}/environ"
    with contextlib.suppress(OSError), open(path, "rb") as file:
        entries = os.fsdecode(file.read()).split("\0")
        return {name: value for name, _, value in (entry.partition("=") for entry in entries)}
    return {}


def tracer(pid: int) -> int:
    return int(live_status(pid).get("TracerPid", 0))


def parent(pid: int) -> int:
    return int(status(pid).get("PPid", 0))
