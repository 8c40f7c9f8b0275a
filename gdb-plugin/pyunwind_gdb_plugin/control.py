"""Resuming and stopping GDB's target, quietly."""

from __future__ import annotations

import contextlib
import os
import re
import threading
from typing import Any, Callable, Iterator

import gdb

from pyunwind.debugger import Stop, is_request, stop_at
from pyunwind.errors import CommandError
from pyunwind.sampling import watcher
from pyunwind.sampling.qemu import check_not_qemu
from pyunwind.system import procfs
from pyunwind_gdb_plugin import command_line, gdbserver, query
from pyunwind_gdb_plugin.changes import catch, change, pin_thread, prepare_settings, select
from pyunwind_gdb_plugin.query import ask, execute

_LATE_INTERRUPT_ATTEMPTS = 4
_DYING_SECONDS = 5
_LAST_HIT = ("_hit_bpnum", "_hit_locno")  # variables that our catchpoint would overwrite
_SWITCH_NOTICE = re.compile(r"^\[Switching to .*\]\n", re.MULTILINE)


def _continue() -> None:
    """No setting silences the notice of a change of thread, so it is taken out of the output."""
    if command_line.has_mi():
        gdb.execute("continue")  # GDB 18 would capture MI's own records with the output
    elif said := _SWITCH_NOTICE.sub("", execute("continue")):
        gdb.write(said)


def _last_hit() -> dict[str, Any]:
    return {name: gdb.convenience_variable(name) for name in _LAST_HIT}


def stop_of(event: Any, inferior: gdb.Inferior) -> Stop:
    if isinstance(event, gdb.ExitedEvent):
        if hasattr(event, "exit_code"):
            return Stop(reason="exit", detail=f"status {event.exit_code}")
        number = gdb.convenience_variable("_exitsignal")
        return Stop(reason="exit", detail=None if number is None else f"signal {number}")
    if isinstance(event, gdb.BreakpointEvent):
        first = event.breakpoints[0]
        if first.is_valid() and hasattr(first, "place"):  # a trap
            return stop_at("Python breakpoint", None, None)
        number = first.number if first.is_valid() else None
        return stop_at("breakpoint", number, gdb.selected_frame().name())
    if isinstance(event, gdb.SignalEvent):
        # A target that GDB launched has the terminal, and gets Ctrl-C itself.
        if event.stop_signal == "SIGINT" and not inferior.was_attached:
            return Stop(reason="interrupt")
        return Stop(reason="signal", detail=event.stop_signal)
    return Stop(reason="breakpoint")


class GdbControl:
    def __init__(
        self, inferior: gdb.Inferior, is_local: bool, cleanup: contextlib.ExitStack
    ) -> None:
        self.is_local = is_local
        self._inferior = inferior
        # SIGINT is how GDB stops a remote target, and how Ctrl-C stops one that it launched.
        expects_sigint = not is_local or (query.stops_for("SIGINT") and not inferior.was_attached)
        self._catchpoint = catch(cleanup, "SIGSTOP SIGINT" if expects_sigint else "SIGSTOP")
        self._event: Any = None
        self._running = False
        self._asked = False
        # GDB 13 crashes if it exits before it has run a posted event, as it may in batch mode.
        self._posting = threading.Lock()
        self._is_posted = False
        self._has_ended = False
        self._replaced = False  # by exec, which GDB follows without stopping
        self._home = gdb.selected_thread()  # the thread to leave selected
        self._signal: str | None = None  # which that thread stopped for
        self._hit = _last_hit()
        for registry, handler in (
            (gdb.events.stop, self._on_event),
            (gdb.events.exited, self._on_event),
            (gdb.events.clear_objfiles, self._on_new_program),
        ):
            registry.connect(handler)
            cleanup.callback(registry.disconnect, handler)
        cleanup.callback(self._go_home)
        # Stops land in the main thread, and GDB announces one in any thread but the selected one.
        select(next((each for each in inferior.threads() if each.ptid[1] == inferior.pid), None))

    def _go_home(self) -> None:
        select(self._home)
        for name, value in self._hit.items():
            gdb.set_convenience_variable(name, value)

    def _on_event(self, event: Any) -> None:
        if getattr(event, "inferior", self._inferior) == self._inferior:
            self._event = event

    def _on_new_program(self, event: Any) -> None:
        self._replaced |= event.progspace == self._inferior.progspace

    def supervise(self, work: Callable[[], None], watch: Callable[[bool], None]) -> None:
        watcher.work_here(work, watch, must_end=lambda: self._replaced)

    def finish(self, take_signals: Callable[[int], None]) -> None:
        """MI reports a silent stop with no reason, thread or frame, all of which front ends want.

        So one thread stops once more, and GDB announces that.
        """
        if (
            self.is_local
            and not self._has_ended
            and command_line.has_mi()
            and query.stops_for("SIGSTOP")
        ):
            execute(f"disable {self._catchpoint}")
            select(self._home)
            take_signals(gdb.selected_thread().ptid[1])

    def resume(self) -> Stop:
        self._event = None
        self._running = True
        try:
            _continue()
        except KeyboardInterrupt:
            return Stop(reason="interrupt")
        except gdb.error as error:
            if "No such process" in str(error):  # the first thread to resume has ended it
                return self._bury()
            return Stop(reason="error", detail=str(error).rstrip("."))
        finally:
            self._running = False
        stop = self._explain(self._event)
        asked, self._asked = self._asked, False
        with self._posting:
            self._has_ended = not stop.requested
        if stop.requested:
            execute("queue-signal 0")  # or a detach passes it on
        elif stop.reason != "interrupt":
            self._home = gdb.selected_thread()
            self._hit = _last_hit() if stop.reason == "breakpoint" else self._hit
            self._signal = stop.detail if stop.reason == "signal" else None
            if (asked or self._is_posted) and stop.reason != "exit":
                self._take_late_interrupt(asked)
        return stop._replace(reason="exec") if self._replaced and not stop.reason else stop

    def _bury(self) -> Stop:
        """GDB now holds the dead threads for running, and fails an assertion if it detaches."""
        with self._posting:
            self._has_ended = True
        status = procfs.await_death(self._inferior.pid, _DYING_SECONDS) if self.is_local else None
        if status is None:
            return Stop(reason="exit")
        with contextlib.suppress(gdb.error):
            execute("with confirm off -- kill")  # which only reaps them
        if os.WIFSIGNALED(status):
            return Stop(reason="exit", detail=f"signal {os.WTERMSIG(status)}")
        gdb.set_convenience_variable("_exitcode", os.WEXITSTATUS(status))
        return Stop(reason="exit", detail=f"status {os.WEXITSTATUS(status)}")

    def _take_late_interrupt(self, was_sent: bool) -> None:
        """gdbserver sends its SIGINT even to a target that has just stopped for another cause."""
        home = gdb.selected_thread()
        with contextlib.ExitStack() as cleanup:
            cleanup.enter_context(contextlib.suppress(gdb.error))
            cleanup.enter_context(self.aside(home.ptid[1]))
            cleanup.callback(select, home)
            pc = pin_thread(cleanup)
            for _ in range(_LATE_INTERRUPT_ATTEMPTS):
                select(home)
                self._event = None
                gdb.execute(f"jump *{pc:#x}")
                if getattr(self._event, "stop_signal", None) == "SIGINT":
                    execute("queue-signal 0")
                    was_sent = False
                if was_sent:  # another thread has taken it
                    change(cleanup, "scheduler-locking", "off")
                elif not self._is_posted:
                    break

    def _explain(self, event: Any) -> Stop:
        if isinstance(event, gdb.SignalEvent):
            is_ours = is_request(event.stop_signal, self._asked)
        else:
            is_ours = self._asked and not isinstance(event, (gdb.ExitedEvent, gdb.BreakpointEvent))
        return Stop(requested=True) if is_ours else stop_of(event, self._inferior)

    def request_stop(self) -> None:
        with self._posting:
            if not self._has_ended and not self._is_posted:
                self._is_posted = True
                gdb.post_event(self._interrupt)

    def _interrupt(self) -> None:
        self._is_posted = False
        if self._running and not self._asked:
            self._asked = True
            with contextlib.suppress(gdb.error):
                execute("interrupt")

    @contextlib.contextmanager
    def aside(self, tid: int) -> Iterator[None]:
        threads = self._inferior.threads()
        thread = next((each for each in threads if each.ptid[1] == tid), gdb.selected_thread())
        with contextlib.ExitStack() as cleanup:
            select(thread)
            change(cleanup, "scheduler-locking", "on")
            if self._signal and thread is self._home:
                with contextlib.suppress(gdb.error):
                    execute("with language c -- set $_pyunwind_siginfo = $_siginfo")
                execute("queue-signal 0")
                cleanup.callback(self._put_back, self._signal)
            yield

    @staticmethod
    def _put_back(name: str) -> None:
        with contextlib.suppress(gdb.error):
            execute("with language c -- set $_siginfo = $_pyunwind_siginfo")
        gdb.set_convenience_variable("_pyunwind_siginfo", None)
        with contextlib.suppress(gdb.error):  # refused for a signal that is not to be passed
            execute(f"queue-signal {name}")


@contextlib.contextmanager
def run_control(inferior: gdb.Inferior, is_local: bool) -> Iterator[GdbControl]:
    if not is_local:
        check_not_qemu(ask, "maint packet")
    if gdb.parameter("non-stop"):
        raise CommandError(
            "Sampling needs GDB's all-stop mode.\nUse `set non-stop off` before you run or attach."
        )
    if not is_local:
        gdbserver.check_gdbserver(ask, inferior.pid, (each.ptid[1] for each in inferior.threads()))
    with contextlib.ExitStack() as cleanup:
        prepare_settings(cleanup)
        yield GdbControl(inferior, is_local, cleanup)
