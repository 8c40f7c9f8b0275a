"""Finds the threads that wait for the GIL, on versions that do not record it.

Such a thread sleeps in a futex call on the GIL's condition variable. Its innermost frame's
registers show that, with no unwinding and no symbols.
"""

from __future__ import annotations

from pyunwind.binding.inspector import waits_for_gil
from pyunwind.machine import Machine, OsThread
from pyunwind.threads.selection import PairedThread, Selection


def _from_proc(pid: int, threads: list[OsThread]) -> list[tuple[int, ...]] | None:
    """Many times faster than asking a debugger."""
    found = []
    try:
        for thread in threads:
            with open(f"/proc/{pid}/task/{thread.tid}/syscall", "rb", buffering=0) as file:
                words = file.read(256).split()
            found.append(tuple(int(word, 16) for word in words[1:3]) if len(words) > 3 else ())
    except (OSError, ValueError):
        return None
    return found


def _waits(arguments: tuple[int, ...], condition: int) -> bool:
    return bool(arguments) and waits_for_gil(condition, *arguments)


def mark_gil_waiters(selection: Selection, machine: Machine, local_pid: int | None) -> Selection:
    suspects = [thread for state, thread in selection.threads if thread and state.gil_condition]
    if not suspects:
        return selection
    found = _from_proc(local_pid, suspects) if local_pid else None
    arguments = dict(zip(suspects, found or machine.call_arguments(suspects)))
    threads = [
        PairedThread(state._replace(gil="waits"), thread)
        if thread and state.gil_condition and _waits(arguments[thread], state.gil_condition)
        else PairedThread(state, thread)
        for state, thread in selection.threads
    ]
    return selection._replace(threads=threads)
