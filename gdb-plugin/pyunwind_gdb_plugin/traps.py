"""Traps in GDB: internal watchpoints and hardware breakpoints, which no list shows.

GDB's manual forbids changing breakpoints in a `stop` method. But to stop and continue instead would
cancel the user's `next` or `finish`, and tell front ends of each stop. What GDB cannot bear is the
deletion of a breakpoint whose hit it is still judging. So one that a callback removes is only
disabled, as GDB itself does there for `enable once`, and is deleted later.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import re
import signal
from typing import Any, Iterator

import gdb

from pyunwind.debugger import Console, Stop
from pyunwind.errors import INTERRUPTED, CommandError, reason_of
from pyunwind.traps.interface import Event, Outcome, Place, Stride, TrapKind
from pyunwind.traps.table import IS_CORE, NEAR, NO_PROCESS, REGISTERS, TrapTable, no_hardware
from pyunwind_gdb_plugin import adapter, command_line, stamps
from pyunwind_gdb_plugin.changes import change
from pyunwind_gdb_plugin.control import stop_of

_HARDWARE_BREAKPOINT = getattr(gdb, "BP_HARDWARE_BREAKPOINT", None)  # not in GDB 10
_IN_REGISTERS = (
    gdb.BP_HARDWARE_WATCHPOINT,
    gdb.BP_READ_WATCHPOINT,
    gdb.BP_ACCESS_WATCHPOINT,
    _HARDWARE_BREAKPOINT,
)
_CLASSES = {TrapKind.ACCESS: gdb.WP_ACCESS, TrapKind.WRITE: gdb.WP_WRITE}
_C_TYPES = {1: "char", 2: "short", 4: "int", 8: "long long"}
# On x86-64, after any prefix, and on aarch64.
_BRANCH = re.compile(r"(?:bnd |notrack |repz )?(?:j|call|ret)|(?:bl?r?|b\.\w+|[ct]bn?z)\s")

_tables: dict[int, GdbTraps] = {}  # by the inferior's number


class _Hit:
    def __init__(self, target: adapter.GdbTarget, console: Console) -> None:
        self.thread = adapter.os_thread(gdb.selected_thread())
        self.console = console
        self._target = target

    def read(self, address: int, size: int) -> bytes | None:
        return self._target.read(address, size)

    def register(self, name: str) -> int | None:
        try:
            return int(gdb.newest_frame().read_register(name)) % (1 << 64)
        except (gdb.error, ValueError):
            return None

    def next_branch(self) -> int | None:
        frame = gdb.newest_frame()
        address = int(frame.pc())
        with contextlib.suppress(gdb.error):
            for _ in range(NEAR):
                [instruction] = frame.architecture().disassemble(address)
                if _BRANCH.match(instruction["asm"]):
                    return address
                address += instruction["length"]
        return None

    def target(self) -> adapter.GdbTarget:
        return self._target


class _Point(gdb.Breakpoint):  # type: ignore[misc]
    def __init__(self, table: GdbTraps, place: Place, kind: TrapKind) -> None:
        try:
            if kind is TrapKind.EXECUTE:
                how = _HARDWARE_BREAKPOINT or gdb.BP_BREAKPOINT
                super().__init__(f"*{place.address:#x}", how, internal=True)
            else:
                cell = f"*({_C_TYPES[place.size]} *) {place.address:#x}"
                super().__init__(cell, gdb.BP_WATCHPOINT, _CLASSES[kind], internal=True)
        except gdb.error:
            if self.is_valid():  # it was made, and could not be inserted
                self.delete()
            raise
        self.table, self.place, self.kind = table, place, kind
        self.value: bytes | None = None  # of a write trap, at its last hit
        # MI reports a silent stop with no thread or frame, which front ends need.
        self.silent = not command_line.has_mi()

    def stop(self) -> bool:
        return self.table.on_hit(self)


class GdbTraps(TrapTable):
    def __init__(self, inferior: gdb.Inferior) -> None:
        super().__init__()
        self._inferior = inferior
        self._process = inferior.pid or None
        self._console = adapter.GdbDebugger(from_tty=True)
        self._target: adapter.GdbTarget | None = None  # kept, since it is slow to make
        self._points: dict[Place, _Point] = {}
        self._hits = 0
        self._is_in_hit = False
        self._is_making_room = False
        self._deleted: gdb.Breakpoint | None = None  # the user's, which GDB still lists
        self._users = self._user_registers()
        self._is_striding = False
        self._was_replaced = False
        self._retired: collections.deque[tuple[int, _Point]] = collections.deque()
        self._texts: list[str] = []  # of the stop to come
        self._event: Any = None
        gdb.events.stop.connect(self._on_stop)
        gdb.events.exited.connect(self._on_exit)
        gdb.events.new_objfile.connect(self._on_objfile)
        gdb.events.clear_objfiles.connect(self._on_new_program)
        gdb.events.breakpoint_created.connect(self._on_user_point)
        gdb.events.breakpoint_modified.connect(self._on_user_point)
        gdb.events.breakpoint_deleted.connect(functools.partial(self._on_user_point, is_gone=True))

    def check(self) -> None:
        if not self._inferior.pid:
            raise CommandError(NO_PROCESS)
        if self._current_target().kind.is_core:
            raise CommandError(IS_CORE)
        if not gdb.parameter("can-use-hw-watchpoints"):
            raise CommandError(
                "Python breakpoints and steps need hardware watchpoints, which are turned off.\n"
                "Use `set can-use-hw-watchpoints 1`."
            )
        self._process = self._process or self._inferior.pid

    def run(self, console: Console, stride: Stride | None = None) -> Outcome:
        self.check()
        if gdb.parameter("non-stop"):
            raise CommandError(
                "Python steps need GDB's all-stop mode.\n"
                "Use `set non-stop off` before you run or attach."
            )
        self._event, self.stopped_by = None, []
        self._is_striding = stride is not None
        try:
            if stride:
                _take(stride)
            else:
                gdb.execute("continue")
        except KeyboardInterrupt:
            return Outcome([], Stop(reason="interrupt"))
        except gdb.error as error:
            raise CommandError(str(error)) from None
        finally:
            self._is_striding = False
        if stride and (self.stopped_by or _ends_stride(self._event)):
            texts, self._texts = self._texts, []
            console.write("".join(texts))
            return Outcome(self.stopped_by, Stop())
        if self.stopped_by:
            return Outcome(self.stopped_by, Stop())
        if stride and isinstance(self._event, gdb.StopEvent):  # of which GDB has kept quiet
            stop = stop_of(self._event, self._inferior)
            console.write(f"Stopped by {stop.detail or stop.reason}.\n")
            gdb.execute("frame")
        return Outcome([], stop_of(self._event, self._inferior))

    def _current_target(self) -> adapter.GdbTarget:
        if self._target is None or self._target.kind.pid != self._inferior.pid:
            self._target = adapter.GdbTarget(self._inferior)
        return self._target

    @contextlib.contextmanager
    def _whole(self) -> Iterator[None]:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _takes_register(self, kind: TrapKind) -> bool:
        return kind is not TrapKind.EXECUTE or _HARDWARE_BREAKPOINT is not None

    def _user_registers(self) -> int:
        """At least: a watchpoint on a wide value or through a pointer takes several."""
        return sum(
            point.visible and point.enabled and point.type in _IN_REGISTERS
            for point in gdb.breakpoints() or ()
            if point is not self._deleted
        )

    def _insert(self, place: Place) -> None:
        self._make(place, place.kind)
        if place.kind is TrapKind.WRITE:
            self._note_change(self._points[place])

    def _make(self, place: Place, kind: TrapKind) -> None:
        is_shared = self._user_registers() > 0
        with contextlib.ExitStack() as cleanup:
            is_free = not (self._is_in_hit or self._is_making_room)
            if is_free and (is_shared or self._current_target().kind.is_remote):
                change(cleanup, "breakpoint always-inserted", "on")  # to hear of a refusal now
            if "c" not in _language():
                change(cleanup, "language", "c")
            try:
                point = _Point(self, place, kind)
            except gdb.error as error:
                if is_shared:
                    raise self._no_register() from None
                raise no_hardware(reason_of(error).splitlines()[0].rstrip(".")) from None
        if point.type == gdb.BP_WATCHPOINT:  # GDB would single-step the program
            point.delete()
            raise no_hardware("GDB offers only software watchpoints")
        self._points[place] = point

    def _delete(self, place: Place) -> None:
        point = self._points.pop(place)
        if (self._is_in_hit or self._is_making_room) and point.is_valid():
            point.enabled = False
        self._retired.append((self._hits, point))
        self._delete_retired()

    def _remake(self, point: _Point, kind: TrapKind) -> None:
        self._delete(point.place)
        self._make(point.place, kind)
        self._points[point.place].value = point.value

    def _note_change(self, point: _Point) -> bool:
        before = point.value
        point.value = self._current_target().read(point.place.address, point.place.size)
        return point.value != before

    def _dispatch(self, point: _Point) -> str | None:
        has_changed = point.place.kind is TrapKind.WRITE and self._note_change(point)
        if point.kind is not point.place.kind:
            self._remake(point, point.place.kind)
            if not has_changed:
                return None
        return self.dispatch(point.place, _Hit(self._current_target(), self._console))

    def _delete_retired(self) -> None:
        # One event hits each register at most once, so GDB has done with any that is older.
        newest = self._hits - 2 * REGISTERS if self._is_in_hit else self._hits
        while self._retired and self._retired[0][0] <= newest and not self._is_making_room:
            _, point = self._retired.popleft()
            if point.is_valid():
                point.delete()

    def on_hit(self, point: _Point) -> bool:
        if self._points.get(point.place) is not point or not self._is_selected():
            return False
        if not self._texts:
            self.stopped_by = []
        stamps.note_resume()
        self._hits += 1
        # Ctrl-C waits, so that no callback is left half done.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        self._is_in_hit = True
        text = None
        try:
            try:
                text = self._dispatch(point)
            finally:
                self._is_in_hit = False
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        except KeyboardInterrupt:
            text = text or f"{INTERRUPTED}\n"
        if text is not None:
            self._texts.append(text)
        return text is not None

    def _is_selected(self) -> bool:
        return bool(gdb.selected_inferior() == self._inferior)

    def _on_stop(self, event: Any) -> None:
        if self._is_striding:  # its output is being held back
            self._event = event
            return
        texts, self._texts, self._event = self._texts, [], event
        if not texts:
            self.stopped_by = []
        self._console.write("".join(texts))

    def _on_exit(self, event: Any) -> None:
        if getattr(event, "inferior", self._inferior) == self._inferior:
            self._event, self._target, self._was_replaced = event, None, False
            self.stopped_by = []
            self._ended(self._console)

    def _on_user_point(self, point: gdb.Breakpoint, is_gone: bool = False) -> None:
        """GDB finds that there are too few registers only as it resumes, and then refuses to."""
        if not point.visible or point.type not in _IN_REGISTERS or self._is_in_hit:
            return
        self._deleted = point if is_gone else None
        self._is_making_room = True  # GDB may be going through its list, so none is deleted now
        try:
            before, self._users = self._users, self._user_registers()
            if before != self._users and self._inferior.pid and self._is_selected():
                self._tell(Event.REGISTERS, self._current_target(), self._console)
                if self._points and self.free_registers() < 0:
                    self._console.write(f"The program cannot resume. {self._no_register()}\n")
        finally:
            self._deleted, self._is_making_room = None, False

    def _on_new_program(self, event: Any) -> None:
        if self._process and self._is_selected() and event.progspace == self._inferior.progspace:
            self._remove_all()
            self._was_replaced = True

    def _on_objfile(self, event: Any) -> None:
        objfile = event.new_objfile
        if not self._is_selected() or not self._inferior.pid or objfile.owner:
            return
        # The executable has its address only by the time of the next file, the loader or the vDSO.
        if objfile.filename == objfile.progspace.filename:
            return
        self._target = None
        target = self._current_target()
        # GDB now reads each watched value anew, and would take a write that another thread has
        # just made for no change. So until its next hit, a write trap sees every access.
        for point in tuple(self._points.values()):
            if point.kind is TrapKind.WRITE:
                self._remake(point, TrapKind.ACCESS)
        if not target.kind.is_core:
            if self._was_replaced:
                self._was_replaced = False
                self._replaced(target, self._console)
            self._loaded(self._inferior.pid, target, self._console)


def _language() -> list[str]:
    """The words of GDB's sentence about it."""
    return str(gdb.execute("show language", to_string=True)).replace('"', " ").split()


def _take(stride: Stride) -> None:
    """Unlike `finish`, `advance` adds no value to the history."""
    command = "stepi" if stride is Stride.INTO else "nexti"
    if stride is Stride.OUT and (caller := gdb.newest_frame().older()):
        command = f"advance *{caller.pc():#x}"
    with contextlib.ExitStack() as cleanup:
        change(cleanup, "suppress-cli-notifications", "on")  # from GDB 12
        gdb.execute(command)


def _ends_stride(event: Any) -> bool:
    """The event also lists the traps that declined to stop at that instruction."""
    if isinstance(event, gdb.BreakpointEvent):
        return all(isinstance(point, _Point) for point in event.breakpoints)
    return type(event) is gdb.StopEvent


def selected_traps() -> GdbTraps:
    inferior = gdb.selected_inferior()
    if inferior.num not in _tables:
        _tables[inferior.num] = GdbTraps(inferior)
    return _tables[inferior.num]
