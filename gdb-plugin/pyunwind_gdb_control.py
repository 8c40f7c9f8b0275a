"""Resuming and stopping GDB's target, quietly."""

from __future__ import annotations

import contextlib
import re
import signal
import threading
from typing import Any, Callable, Iterator

import gdb
from pyunwind_gdb_remote import check_interruptible

from pyunwind.debugger import QEMU_CANNOT_STOP, QEMU_PACKET, QEMU_REPLY, WATCH_SECONDS, Stop
from pyunwind.errors import CommandError

_SETTINGS = {
    "suppress-cli-notifications": "on",
    "print thread-events": "off",
    "print inferior-events": "off",
    "scheduler-locking": "off",
    "schedule-multiple": "off",
    "follow-fork-mode": "parent",
}
_LATE_INTERRUPT_ATTEMPTS = 4
_LAST_HIT = ("_hit_bpnum", "_hit_locno")  # variables that our catchpoint would overwrite
_SWITCH_NOTICE = re.compile(r"^\[Switching to .*\]\n", re.MULTILINE)


def _execute(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def _continue() -> None:
    """No setting silences the notice of a change of thread, so it is taken out of the output."""
    if said := _SWITCH_NOTICE.sub("", _execute("continue")):
        gdb.write(said)


def _last_hit() -> dict[str, Any]:
    return {name: gdb.convenience_variable(name) for name in _LAST_HIT}


def _change(cleanup: contextlib.ExitStack, setting: str, value: str) -> None:
    before = gdb.parameter(setting)
    if isinstance(before, bool):
        before = "on" if before else "off"
    if before != value:
        with contextlib.suppress(gdb.error):  # not every target can lock its scheduler
            _execute(f"set {setting} {value}")
            cleanup.callback(_restore, setting, str(before))


def _restore(setting: str, value: str) -> None:
    with contextlib.suppress(gdb.error):
        _execute(f"set {setting} {value}")


def _catch(cleanup: contextlib.ExitStack, signals: str) -> None:
    """Makes GDB stop for signals in silence.

    Only a catchpoint does: the notice of a signal escapes both `to_string` and the settings.
    """
    cleanup.callback(gdb.set_convenience_variable, "bpnum", gdb.convenience_variable("bpnum"))
    _execute(f"catch signal {signals}")
    catchpoint = gdb.breakpoints()[-1]
    cleanup.callback(catchpoint.delete)
    catchpoint.silent = True


def _select(thread: gdb.InferiorThread | None) -> None:
    if thread is not None and thread.is_valid():
        thread.switch()


def _pin(cleanup: contextlib.ExitStack) -> int:
    """Returns the selected thread's address. A `jump` there now stops at once, and unseen."""
    for point in gdb.breakpoints():
        if point.enabled and point.type in (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT):
            point.enabled = False
            cleanup.callback(setattr, point, "enabled", True)
    pc = int(gdb.newest_frame().pc())
    pin = gdb.Breakpoint(f"*{pc:#x}", internal=True)
    cleanup.callback(pin.delete)
    pin.silent = True
    # On x86-64, a jump makes the kernel forget to restart an interrupted system call.
    with contextlib.suppress(ValueError):
        call, thread = int(gdb.newest_frame().read_register("orig_rax")), gdb.selected_thread()
        cleanup.callback(_execute, f"with language c -- set $orig_rax = {call}")
        cleanup.callback(_select, thread)
    return pc


def _take_interrupt() -> bool:
    if signal.SIGINT not in signal.sigpending():
        return False
    signal.sigwait([signal.SIGINT])
    return True


class GdbControl:
    def __init__(
        self, inferior: gdb.Inferior, is_local: bool, cleanup: contextlib.ExitStack
    ) -> None:
        self.is_local = is_local
        self._inferior = inferior
        # SIGINT is how GDB stops a remote target, and how Ctrl-C stops one that it launched.
        stops_for_sigint = re.search(r"SIGINT\s+Yes", _execute("info signals SIGINT"))
        expects_sigint = not is_local or (stops_for_sigint and not inferior.was_attached)
        _catch(cleanup, "SIGSTOP SIGINT" if expects_sigint else "SIGSTOP")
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
        _select(next((each for each in inferior.threads() if each.ptid[1] == inferior.pid), None))

    def _go_home(self) -> None:
        _select(self._home)
        for name, value in self._hit.items():
            gdb.set_convenience_variable(name, value)

    def _on_event(self, event: Any) -> None:
        if getattr(event, "inferior", self._inferior) == self._inferior:
            self._event = event

    def _on_new_program(self, event: Any) -> None:
        self._replaced |= event.progspace == self._inferior.progspace

    def supervise(self, work: Callable[[], None], watch: Callable[[bool], None]) -> None:
        done = threading.Event()

        def keep_watch() -> None:
            while not done.wait(WATCH_SECONDS):
                watch(_take_interrupt() or self._replaced)

        watcher = threading.Thread(target=keep_watch)
        # The watcher inherits this mask: GDB hangs if another thread takes its SIGCHLD.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            watcher.start()
            # If GDB saw Ctrl-C it would send SIGINT to the target, which may block it.
            signal.pthread_sigmask(signal.SIG_SETMASK, {*mask, signal.SIGINT})
            work()
        finally:
            done.set()
            if watcher.is_alive():
                watcher.join()
            _take_interrupt()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def resume(self) -> Stop:
        self._event = None
        self._running = True
        try:
            _continue()
        except KeyboardInterrupt:
            return Stop(reason="interrupt")
        except gdb.error as error:
            if "No such process" in str(error):  # the first thread to resume has ended it
                return Stop(reason="exit")
            return Stop(reason="error", detail=str(error).rstrip("."))
        finally:
            self._running = False
        stop = self._explain(self._event)
        asked, self._asked = self._asked, False
        with self._posting:
            self._has_ended = not stop.requested
        if stop.requested:
            _execute("queue-signal 0")  # or a detach passes it on
        elif stop.reason != "interrupt":
            self._home = gdb.selected_thread()
            self._hit = _last_hit() if stop.reason == "breakpoint" else self._hit
            self._signal = stop.detail if stop.reason == "signal" else None
            if (asked or self._is_posted) and stop.reason != "exit":
                self._take_late_interrupt(asked)
        return stop._replace(reason="exec") if self._replaced and not stop.reason else stop

    def _take_late_interrupt(self, was_sent: bool) -> None:
        """gdbserver sends its SIGINT even to a target that has just stopped for another cause."""
        home = gdb.selected_thread()
        with contextlib.ExitStack() as cleanup:
            cleanup.enter_context(contextlib.suppress(gdb.error))
            cleanup.enter_context(self.aside(home.ptid[1]))
            cleanup.callback(_select, home)
            pc = _pin(cleanup)
            for _ in range(_LATE_INTERRUPT_ATTEMPTS):
                _select(home)
                self._event = None
                gdb.execute(f"jump *{pc:#x}")
                if getattr(self._event, "stop_signal", None) == "SIGINT":
                    _execute("queue-signal 0")
                    was_sent = False
                if was_sent:  # another thread has taken it
                    _change(cleanup, "scheduler-locking", "off")
                elif not self._is_posted:
                    break

    def _explain(self, event: Any) -> Stop:
        if isinstance(event, gdb.ExitedEvent):
            if hasattr(event, "exit_code"):
                return Stop(reason="exit", detail=f"status {event.exit_code}")
            number = gdb.convenience_variable("_exitsignal")
            return Stop(reason="exit", detail=None if number is None else f"signal {number}")
        if isinstance(event, gdb.BreakpointEvent):
            function = gdb.selected_frame().name()
            first = event.breakpoints[0]
            number = f" {first.number}" if first.is_valid() else ""
            place = f" in {function}" if function else ""
            return Stop(reason="breakpoint", detail=f"breakpoint{number}{place}")
        if isinstance(event, gdb.SignalEvent):
            if event.stop_signal == "SIGSTOP" or (event.stop_signal == "SIGINT" and self._asked):
                return Stop(requested=True)
            # A target that GDB launched has the terminal, and gets Ctrl-C itself.
            if event.stop_signal == "SIGINT" and not self._inferior.was_attached:
                return Stop(reason="interrupt")
            return Stop(reason="signal", detail=event.stop_signal)
        return Stop(requested=True) if self._asked else Stop(reason="breakpoint")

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
                _execute("interrupt")

    @contextlib.contextmanager
    def aside(self, tid: int) -> Iterator[None]:
        threads = self._inferior.threads()
        thread = next((each for each in threads if each.ptid[1] == tid), gdb.selected_thread())
        with contextlib.ExitStack() as cleanup:
            _select(thread)
            _change(cleanup, "scheduler-locking", "on")
            if self._signal and thread is self._home:
                with contextlib.suppress(gdb.error):
                    _execute("with language c -- set $_pyunwind_siginfo = $_siginfo")
                _execute("queue-signal 0")
                cleanup.callback(self._put_back, self._signal)
            yield

    @staticmethod
    def _put_back(name: str) -> None:
        with contextlib.suppress(gdb.error):
            _execute("with language c -- set $_siginfo = $_pyunwind_siginfo")
        gdb.set_convenience_variable("_pyunwind_siginfo", None)
        with contextlib.suppress(gdb.error):  # refused for a signal that is not to be passed
            _execute(f"queue-signal {name}")


def _is_qemu() -> bool:
    try:
        return QEMU_REPLY in _execute(f"maint packet {QEMU_PACKET}")
    except gdb.error:
        return False


@contextlib.contextmanager
def run_control(inferior: gdb.Inferior, is_local: bool) -> Iterator[GdbControl]:
    if not is_local and _is_qemu():
        raise CommandError(QEMU_CANNOT_STOP)
    if gdb.parameter("non-stop"):
        raise CommandError(
            "Sampling needs GDB's all-stop mode.\nUse `set non-stop off` before you run or attach."
        )
    if not is_local:
        check_interruptible(inferior)
    with contextlib.ExitStack() as cleanup:
        for setting, value in _SETTINGS.items():
            _change(cleanup, setting, value)
        yield GdbControl(inferior, is_local, cleanup)
