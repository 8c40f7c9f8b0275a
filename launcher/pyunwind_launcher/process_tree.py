"""Finds the descendants of processes, and follows them as they come and go."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
from typing import Iterable, Mapping

from pyunwind.system import procfs
from pyunwind.views.words import name_processes

_PYTHON_FILE = re.compile(rb"/(?:lib)?python[0-9.]*[dt]*(?:\.so[.0-9]*)?(?: \(deleted\))?$", re.M)
_LONGEST_COMMAND = 4096
_SYS_KCMP, _KCMP_VM = {"x86_64": 312, "aarch64": 272}.get(os.uname().machine), 1


def _read(pid: int, name: str, size: int = -1) -> bytes:
    """Through a live thread: once the main one has exited, its files are empty."""
    path = f"/proc/{pid}/task/{procfs.live_thread(pid)}/{name}"
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read(size)
    return b""


def command_of(pid: int) -> str:
    return os.fsdecode(_read(pid, "cmdline", _LONGEST_COMMAND).replace(b"\0", b" ").strip())


def executable_of(pid: int) -> str | None:
    with contextlib.suppress(OSError):
        return os.readlink(f"/proc/{pid}/exe")
    return None


def looks_like_python(pid: int) -> bool:
    """By the names of its files. Only a search of its memory can be sure."""
    return bool(_PYTHON_FILE.search(_read(pid, "maps")))


def borrows_memory(pid: int) -> bool:
    """Until its exec, the child of a vfork has its parent's memory, and so its parent's stacks."""
    if _SYS_KCMP is None or not procfs.is_fork(pid):
        return False
    return bool(ctypes.CDLL(None).syscall(_SYS_KCMP, pid, procfs.parent(pid), _KCMP_VM, 0, 0) == 0)


def _may_have_children(pid: int) -> bool:
    """Cheaper than a look at every process, where the kernel keeps these files."""
    try:
        for tid in procfs.thread_ids(pid):
            with open(f"/proc/{pid}/task/{tid}/children", "rb", buffering=0) as file:
                if file.read(1):
                    return True
    except OSError:
        return True
    return False


class ProcessTree:
    """A descendant stays one when its parent exits. This process is never one."""

    def __init__(self, roots: Iterable[int]) -> None:
        self._members = set(roots)
        self._seen = {*self._members, os.getpid()}

    def new_descendants(self) -> list[int]:
        """Since the last call, parents first. Each process of the host is read once."""
        present = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        children: dict[int, list[int]] = {}
        for pid in sorted(present - self._seen):
            children.setdefault(procfs.parent(pid), []).append(pid)
        found = [child for pid in sorted(self._members) for child in children.pop(pid, ())]
        for pid in found:  # which grows
            found += children.pop(pid, ())
        self._members = self._members.union(found) & present
        self._seen = present
        return found


def python_descendants(pid: int) -> list[int]:
    if not _may_have_children(pid):
        return []
    return list(filter(looks_like_python, ProcessTree([pid]).new_descendants()))


def children_note(pids: list[int], verb: str) -> str:
    if not pids:
        return ""
    them = "it" if len(pids) == 1 else "them"
    return f"Python {verb} in child {name_processes(pids)}. Add --subprocesses to include {them}."


def problem_notes(problems: Mapping[int, str | None]) -> list[str]:
    """Each cause once, with the processes that it is about."""
    about: dict[str, list[int]] = {}
    for pid, problem in problems.items():
        if problem:
            about.setdefault(re.sub(rf"\b{pid}\b", "\0", problem), []).append(pid)
    notes = []
    for problem, pids in about.items():
        joint = ". For the first:" if len(pids) > 1 and "\0" in problem else ":"
        notes.append(
            f"Left out {name_processes(pids)}{joint} {problem}".replace("\0", str(pids[0]))
        )
    return notes
