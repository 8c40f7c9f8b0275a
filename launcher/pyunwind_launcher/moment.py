"""Copies one moment of a running process, so that a command can read it at leisure.

A rehearsal of the command's reads, while the process runs, shows which pages it needs. The process
is then held only to copy those, and a rehearsal on the copy shows whether they were enough. If they
are not, or the rehearsal met a deadlock that this copy does not prove, it is copied again.
After a few tries, the rehearsal itself is done in a hold.

The heap is too large to copy, so it is searched for greenlets before all that. If the search may
have missed some of the copied moment, it is made again in the last hold.

Whatever a command reads beyond its rehearsal comes from the running process.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import gc
from ctypes import CFUNCTYPE, POINTER, byref, c_bool, c_void_p
from typing import Any, Callable, Iterator

from pyunwind.binding import greenlets, structs
from pyunwind.binding.callbacks import Guard
from pyunwind.binding.catalog import phrase
from pyunwind.binding.library import Function
from pyunwind.binding.runtime import Runtime
from pyunwind.commands.command import Command
from pyunwind.debugger import Debugger
from pyunwind.errors import CommandError
from pyunwind.session.inferior import open_session
from pyunwind_launcher import refusals
from pyunwind_launcher.process_target import ProcessTarget

_SHORT_HOLDS = 6
_Work = CFUNCTYPE(None, c_void_p)
_ERROR = POINTER(structs.Error)
_hold = Function(
    "pyu_runtime_hold", c_bool, c_void_p, c_void_p, c_void_p, c_bool, _Work, c_void_p, _ERROR
)


def _read_threads(target: ProcessTarget, debugger: Debugger) -> None:
    """An object's name is left out: one that is found later is a true name too."""
    with open_session(target, debugger) as session:
        session.inspector.walk_stacks()
        session.find_waits(session.select(["all"]), target, with_names=False)


def rehearsal_of(
    command: Command[Any], options: argparse.Namespace, target: ProcessTarget, debugger: Debugger
) -> Callable[[], object]:
    """For `stack` or `show`. The debugger must give the target as it is."""
    if "threads" in options and not (options.locals or options.tasks):
        return functools.partial(_read_threads, target, debugger)  # the same reads, and no text
    # This writes no file, unwinds nothing, and opens no source.
    quiet = argparse.Namespace(**{**vars(options), "output": None, "native": False, "json": True})
    return functools.partial(command.execute, debugger, quiet)


def _attempt(rehearse: Callable[[], object]) -> None:
    """The command itself will meet the same error, if it is one of the copied moment."""
    with contextlib.suppress(CommandError):
        rehearse()


def _while_held(target: ProcessTarget, runtime: Runtime, work: Callable[[], Any]) -> None:
    def copy() -> int:
        target.calls.before_copy(target.stopper.stopped_among)
        work()
        target.calls.after_copy()
        return 0

    guard, error, access = Guard(), structs.Error(), target.access
    callback = _Work(guard.wrap(copy, 0))
    target.calls.before_hold()
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with guard.reraising():
            arguments = access.process, access.stops, target.stopper.copies_threads, callback, None
            was_held = _hold(runtime.handle, *arguments, byref(error))
    finally:
        if was_collecting:
            gc.enable()
    if target.stopper.has_ended():
        raise CommandError(
            f"Process {target.pid} exited or started another program while it was read.\n"
            "Try again, if it is still there."
        )
    if not was_held:
        raise CommandError(refusals.explain_failed_stop(target.pid, phrase(error.message)))
    target.calls.after_hold()


def _copy_known_pages(
    target: ProcessTarget, runtime: Runtime, rehearse: Callable[[], object]
) -> bool:
    """Returns whether they are enough."""
    known = target.copied_pages()
    _while_held(target, runtime, target.copy_moment)
    _attempt(rehearse)
    return target.copied_pages() == known and not target.calls.lacks_proof


class _GreenletSearch:
    def __init__(self, target: ProcessTarget, debugger: Debugger, is_wanted: bool) -> None:
        self._open = functools.partial(open_session, target, debugger)
        self._is_wanted = is_wanted
        self._was_held = False

    def take(self, is_running: bool) -> None:
        if self._is_wanted:
            self._was_held = not is_running
            with contextlib.suppress(CommandError), self._open() as session:
                greenlets.search_heap(session.runtime, is_running)

    def is_current(self) -> bool:
        """One that was made in a hold is asked only if that hold broke."""
        if not self._is_wanted:
            return True
        with contextlib.suppress(CommandError), self._open() as session:
            return not self._was_held and greenlets.is_search_current(session.runtime)
        return False


@contextlib.contextmanager
def copied_moment(
    target: ProcessTarget, debugger: Debugger, rehearse: Callable[[], object], has_tasks: bool
) -> Iterator[None]:
    def work() -> None:
        target.copy_moment()
        if not search.is_current():
            search.take(is_running=False)
        _attempt(rehearse)

    search = _GreenletSearch(target, debugger, has_tasks)
    with open_session(target, debugger) as session:  # a search for the runtime is not to be copied
        target.start_copy()
        session.end_stop()
        session.stamp = target.stamp()  # by which the session keeps this runtime
        runtime = session.runtime
    try:
        search.take(is_running=True)
        target.calls.ask_all()
        _attempt(rehearse)
        is_copied = any(_copy_known_pages(target, runtime, rehearse) for _ in range(_SHORT_HOLDS))
        if not (is_copied and search.is_current()):
            _while_held(target, runtime, work)
        yield
    finally:
        greenlets.forget_search(runtime)
        target.end_copy()
