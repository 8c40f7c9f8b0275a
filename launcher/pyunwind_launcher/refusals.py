"""Why a process cannot be attached to, and what would help."""

from __future__ import annotations

import contextlib
import os
import pwd
import time
from typing import Callable, NamedTuple

from pyunwind.errors import CommandError
from pyunwind.system import procfs

YAMA_SCOPE = "/proc/sys/kernel/yama/ptrace_scope"
_CAP_SYS_PTRACE = 1 << 19
_ADD_CAPABILITY = (
    "Give it CAP_SYS_PTRACE (in a container, `--cap-add SYS_PTRACE`), or run it on the host."
)
_LOOKS, _SECONDS_BETWEEN_LOOKS = 10, 0.01
_FIND_ID = "Check the id, for example with `pgrep -a python`."


class Credentials(NamedTuple):
    users: set[int]  # real, effective and saved
    groups: set[int]
    permitted: int
    may_trace_all: bool

    @staticmethod
    def of(status: dict[str, str]) -> Credentials:
        users, groups = (set(map(int, status.get(key, "").split()[:3])) for key in ("Uid", "Gid"))
        permitted, effective = (int(status.get(key, "0"), 16) for key in ("CapPrm", "CapEff"))
        return Credentials(users, groups, permitted, bool(effective & _CAP_SYS_PTRACE))


def _named(pid: int) -> str:
    name = procfs.status(pid).get("Name")
    return f"process {pid} ({name})" if name else f"process {pid}"


def _user_name(uid: int) -> str:
    with contextlib.suppress(KeyError):
        return pwd.getpwuid(uid).pw_name
    return f"user {uid}"


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True


def _obstacle(pid: int) -> str | None:
    """What keeps every reader out, whatever its rights."""
    if not _exists(pid):
        return f"There is no process {pid}.\n{_FIND_ID}"
    status = procfs.status(pid)
    if not status:
        return None
    if int(status["Tgid"]) != pid:
        owner = int(status["Tgid"])
        return f"{pid} is a thread of {_named(owner)}.\nUse -p {owner}."
    live = procfs.live_thread(pid)
    if live is None:
        return (
            f"Process {pid} is a zombie: it has exited, and its memory is gone.\n"
            f"Its parent, {_named(procfs.parent(pid))}, has not reaped it yet; look for a core."
        )
    if "VmSize" not in procfs.status(pid, live):
        return f"Process {pid} ({status['Name']}) is a kernel thread, or is exiting.\n{_FIND_ID}"
    return None


def _rival(pid: int) -> str | None:
    for tid in procfs.thread_ids(pid):
        if tracer := int(procfs.status(pid, tid).get("TracerPid", 0)):
            tracer = int(procfs.status(tracer).get("Tgid", tracer))
            return (
                f"Process {pid} is already traced by {_named(tracer)}. Linux allows one tracer.\n"
                "Detach that one or wait for it to end. If it is a debugger, load the plugin there."
            )
    return None


def _lasts(holds: Callable[[], object]) -> bool:
    """Another pyunwind's stop, or one of strace's, is over in a moment."""
    for _ in range(_LOOKS):
        if not holds():
            return False
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    return True


def _is_held(pid: int) -> bool:
    return procfs.live_status(pid).get("State", "").startswith("t")


def check_attachable(pid: int, must_run: bool, must_trace: bool = True) -> None:
    if obstacle := _obstacle(pid):
        raise CommandError(obstacle)
    if must_trace and _lasts(lambda: _rival(pid)) and (rival := _rival(pid)):
        raise CommandError(rival)
    if must_run and _lasts(lambda: _is_held(pid)):
        raise CommandError(
            f"Process {pid} is stopped by its tracer, so there is nothing to sample.\n"
            f"Resume it there, or use `pyunwind stack -p {pid}`."
        )
    if must_run and procfs.is_stopped(pid):
        raise CommandError(
            f"Process {pid} is stopped, so there is nothing to sample.\n"
            f"Resume it with `kill -CONT {pid}`, or use `pyunwind stack -p {pid}`."
        )


def _yama_scope() -> int:
    with contextlib.suppress(OSError, ValueError), open(YAMA_SCOPE) as file:
        return int(file.read())
    return 0


def _is_dumpable(pid: int) -> bool:
    """The kernel gives the files of one that is not to root. For root's own, it refuses a link."""
    try:
        os.readlink(f"/proc/{pid}/exe")
    except PermissionError:
        return False
    except OSError:
        pass
    return True


def _missing_right(pid: int) -> tuple[str, str] | None:
    """The cause and the cure, in the order of the kernel's own checks."""
    own_status = procfs.status(os.getpid())
    own, scope = Credentials.of(own_status), _yama_scope()
    if scope >= 3:
        return (
            "Yama's ptrace_scope is 3, which forbids it to everyone",
            "Only a reboot with a lower kernel.yama.ptrace_scope helps. Until then, read a core.",
        )
    if own.may_trace_all:
        return None
    is_root = os.geteuid() == 0
    # sudo cannot give what the bounding set lacks.
    sudo_helps = not is_root and int(own_status.get("CapBnd", "0"), 16) & _CAP_SYS_PTRACE
    lacks = "" if sudo_helps else ", and pyunwind lacks CAP_SYS_PTRACE"
    cure = "Run pyunwind with sudo." if sudo_helps else _ADD_CAPABILITY
    live = procfs.live_thread(pid) or pid
    status = procfs.status(pid, live)
    other = Credentials.of(status)
    if other.users != {os.getuid()}:
        owners = " and ".join(map(_user_name, sorted(other.users - {os.getuid()})))
        if len(other.users) == 1 and not scope:
            cure = f"{cure[:-1]}, or as {owners}."
        return f"it belongs to {owners or 'another user'}{lacks}", cure
    if other.groups != {os.getgid()}:
        return f"it runs in another group{lacks}", cure
    if other.permitted & ~own.permitted:
        return f"it has more capabilities than you{lacks}", cure
    if not _is_dumpable(live):
        return f"it is not dumpable, as after a change of user or a prctl call{lacks}", cure
    if scope:
        whom = "a process's ancestors" if scope == 1 else "holders of CAP_SYS_PTRACE"
        if sudo_helps:
            cure = "Run pyunwind with sudo, or allow it: `sudo sysctl kernel.yama.ptrace_scope=0`."
        return f"Yama's ptrace_scope is {scope}, which allows only {whom}{lacks}", cure
    return None


def explain_refusal(pid: int, debuggers_words: str) -> str:
    words = " ".join(debuggers_words.split()).rstrip(".")
    return explain_failed_stop(pid, f"the debugger says {words!r}")


def explain_failed_stop(pid: int, reason: str) -> str:
    return _obstacle(pid) or _rival(pid) or explain_failed_read(pid, reason)


def explain_failed_read(pid: int, reason: str) -> str:
    """`reason` stands unless a better one is found."""
    if obstacle := _obstacle(pid):
        return obstacle
    cause, cure = _missing_right(pid) or (
        reason,
        "Check that no seccomp filter, security module or user namespace forbids ptrace here.",
    )
    return f"Cannot attach to {_named(pid)}: {cause}.\n{cure}"
