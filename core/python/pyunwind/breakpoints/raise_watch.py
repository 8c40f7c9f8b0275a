"""Sees each exception as it is set, by watching the field of the thread state that holds it.

Only the thread with the GIL can raise. So a second trap, on the GIL's holder, moves the first from
thread to thread, and two registers serve them all.
"""

from __future__ import annotations

from typing import Callable, NamedTuple

from pyunwind.binding.raise_fields import RaiseFields, find_raise_fields
from pyunwind.debugger import Target
from pyunwind.errors import CommandError
from pyunwind.expressions.heap import Heap
from pyunwind.machine import OsThread
from pyunwind.model import Location, Snapshot, ThreadState
from pyunwind.session.inferior import Session, open_session
from pyunwind.traps.interface import Callback, Hit, Trap, TrapKind, Traps

_ALIASES = {"IOError": "OSError", "EnvironmentError": "OSError"}
_WORD = 8


class Raise(NamedTuple):
    type: str | None
    message: str | None
    location: Location | None  # of the innermost Python frame
    state: ThreadState
    snapshot: Snapshot


class _Pending(NamedTuple):
    """What a thread state holds."""

    cls: int
    traceback: int


class _Seen(NamedTuple):
    what: Raise
    site: tuple[int | None, int | None]  # the native instruction and stack pointer


def _word(hit: Hit, address: int) -> int:
    return int.from_bytes(hit.read(address, _WORD) or b"", "little")


def _is_named(heap: Heap, cls: int, wanted: list[str]) -> bool:
    """`json.JSONDecodeError` names a class of json.decoder, and `csv.Error` one of _csv."""
    *outer, name = heap.class_name(cls).split(".")
    if name != wanted[-1]:
        return False
    owner, module = heap.definition(cls, "__module__") or (0, 0)
    if len(wanted) == 1 or owner != cls or heap.at(module).kind != "str":
        return True
    known = [*heap.at(module).copy().split("."), *outer]
    return {part.lstrip("_") for part in wanted[:-1]} <= {part.lstrip("_") for part in known}


class RaiseWatch:
    """`report` is called for each new exception of the named class, or of one derived from it."""

    def __init__(
        self,
        traps: Traps,
        type_name: str,
        report: Callable[[Hit, Session, Raise], str | None],
    ) -> None:
        self.only_thread: OsThread | None = None  # in a free-threaded build
        self._traps = traps
        self._wanted = _ALIASES.get(type_name, type_name).split(".") if type_name else None
        self._report = report
        self._fields = RaiseFields()
        self._holder_trap: Trap | None = None
        self._trap: Trap | None = None
        self._state = 0  # the thread state that is watched
        self._seen: dict[int, _Seen] = {}  # by thread state, until the exception has a traceback
        self._ignored: set[int] = set()  # static classes, whose addresses are never reused

    @property
    def is_set(self) -> bool:
        return self._trap is not None and self._trap.is_set

    def set(self, session: Session, target: Target) -> None:
        """Python must have started."""
        self.remove()
        chosen = session.select([]).threads or session.select(["all"]).threads
        if not chosen:
            raise CommandError("Python has no thread.\nSet this while Python runs, or before.")
        is_alone = session.runtime.info.free_threaded
        state, thread = chosen[0]
        fields = self._fields = find_raise_fields(session.runtime, state.handle)
        self.only_thread = thread if is_alone else None
        self._ignored.clear()
        self._seen.clear()
        try:
            watched = fields.thread_state
            if fields.gil_holder:
                self._holder_trap = self._traps.add(
                    TrapKind.WRITE, fields.gil_holder, self._on_switch, _WORD
                )
                holder = target.read(fields.gil_holder, _WORD) or b""
                watched = int.from_bytes(holder, "little") or watched
            self._watch(watched)
        except CommandError:
            self.remove()
            raise

    def remove(self) -> None:
        for trap in filter(None, (self._trap, self._holder_trap)):
            self._traps.remove(trap)
        self._trap = self._holder_trap = None

    def _move(self, kind: TrapKind, address: int, callback: Callback, size: int) -> None:
        if self._trap:
            self._traps.remove(self._trap)
        self._trap = self._traps.add(kind, address, callback, size)

    def _watch(self, state: int) -> None:
        self._state = state
        offset = self._fields.value if self._fields.is_instance else self._fields.type
        self._move(TrapKind.WRITE, state + offset, self._on_store, _WORD)

    def _on_switch(self, hit: Hit) -> None:
        holder = _word(hit, self._fields.gil_holder)
        if holder and holder != self._state:
            self._watch(holder)

    def _read(self, hit: Hit) -> _Pending:
        fields, base = self._fields, self._state
        if fields.is_instance and not (base := _word(hit, base + fields.value)):
            return _Pending(0, 0)
        return _Pending(_word(hit, base + fields.type), _word(hit, base + fields.traceback))

    def _on_store(self, hit: Hit) -> str | None:
        now = self._read(hit)
        if not now.cls or now.cls in self._ignored:
            return None
        if not self._fields.is_instance and not now.traceback:
            # Before 3.12 there are three fields, which compilers store in any order.
            end = hit.next_branch()
            if end and end != hit.register("pc"):
                self._move(TrapKind.EXECUTE, end, self._after_stores, 1)
                return None
        return self._judge(hit, now)

    def _after_stores(self, hit: Hit) -> str | None:
        self._watch(self._state)
        return self._judge(hit, self._read(hit))

    def _judge(self, hit: Hit, now: _Pending) -> str | None:
        if now.traceback:  # it has been through a frame, and is being passed on
            self._seen.pop(self._state, None)
            return None
        with open_session(hit.target(), hit.console) as session:
            what = self._describe(session, now.cls)
            if what is None:
                return None
            # C code often takes an exception out and puts it back, from another place.
            site, seen = (hit.register("pc"), hit.register("sp")), self._seen.get(self._state)
            if seen and seen.site != site and _is_same(seen.what, what):
                return None
            self._seen[self._state] = _Seen(what, site)
            return self._report(hit, session, what)

    def _describe(self, session: Session, cls: int) -> Raise | None:
        """None if the class is not wanted, or if the memory is no longer a thread state."""
        if self._wanted:
            heap = Heap(session.inspector, None)
            facts = heap.facts(cls)
            if not any(_is_named(heap, base, self._wanted) for base in facts.mro):
                if facts.is_static:
                    self._ignored.add(cls)
                return None
        snapshot, selection = session.read_stacks(session.select([]), 0)
        for state, _ in selection.threads:
            if state.exception and state.exception.state != "handled":
                location = snapshot.locations[state.frames[0]] if state.frames else None
                return Raise(
                    state.exception.type, state.exception.message, location, state, snapshot
                )
        return None


def _is_same(first: Raise, second: Raise) -> bool:
    """The message of a KeyError gains its quotes as the instance is made."""
    texts = ((each.message or "").strip("'\"") for each in (first, second))
    is_alike = first.type == second.type and len(set(texts)) == 1
    return is_alike and first.location == second.location
