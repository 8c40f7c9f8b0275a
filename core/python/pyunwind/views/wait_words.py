"""What threads wait for, in words and as JSON."""

from __future__ import annotations

from collections import Counter
from typing import Sequence

from pyunwind.machine import OsThread
from pyunwind.model import Location, Wait, Waits, file_and_line
from pyunwind.text import Style
from pyunwind.views.deadlocks import deadlock_lines

_NOUNS = {"rlock": "RLock", "mutex": "C mutex"}
_DOES_NOT_EXIST = "that has exited, or was left behind by a fork"


def object_words(kind: str, name: str | None, address: str | None) -> str:
    """Such as `the Lock app.LEDGER`. The address is left out if it is None."""
    if kind == "gil":
        return "the GIL"
    if kind == "import":
        return f"the import of {name}" if name else "the global import lock"
    noun = "the end of the thread" if kind == "join" else f"the {_NOUNS.get(kind, kind.title())}"
    return " ".join(filter(None, [noun, name, address and f"at {address}"]))


def likeness(wait: Wait | None) -> object:
    """Equal for waits that one heading can tell of: all is the same, but perhaps the object."""
    return wait and (wait[0], *wait[2:])


def wait_json(wait: Wait) -> dict[str, object]:
    place = wait.taken_at if wait.evidence else None
    return {
        "kind": wait.kind,
        "address": hex(wait.address),
        "name": wait.name,
        "held_by": wait.owner.tid if wait.owner and wait.evidence else None,
        "evidence": wait.evidence,
        "owner": "known" if wait.ownership in ("recorded", "inferred") else wait.ownership,
        "taken_at": place and {"function": place.function, "file": place.file, "line": place.line},
        "timeout": wait.has_timeout,
        "unconfirmed": wait.is_unconfirmed,
    }


def _object(wait: Wait, owner: str | None, with_address: bool) -> str:
    if wait.kind == "join" and owner:
        return f"the end of {owner}"
    address = hex(wait.address) if with_address and not wait.has_global_name else None
    return object_words(wait.kind or "", wait.name, address)


def _absent_owner(wait: Wait) -> str:
    if wait.kind == "join":
        return f", a thread {_DOES_NOT_EXIST}"
    number = f" ({'LWP' if wait.kind == 'mutex' else 'ident'} {wait.owner_id})"
    who = "a thread" + (number if wait.owner_id else "")
    if wait.ownership == "gone":
        return f", held by {who} {_DOES_NOT_EXIST}"
    if wait.ownership == "unlisted":
        return f", held by {who} that matches none of these"
    if wait.ownership == "unreadable":
        return ", whose owner cannot be read"
    return ", which has no known owner"


def short_place(place: Location) -> str:
    parts = file_and_line(place).split("/")
    return "/".join(parts[-2:]) if parts[-1].startswith("__init__.") else parts[-1]


def _owner(wait: Wait, owner: str | None, with_place: bool) -> str:
    if wait.ownership is None or (wait.kind == "join" and wait.ownership != "gone"):
        return ""
    if owner is None:
        return _absent_owner(wait)
    place = wait.taken_at and short_place(wait.taken_at)
    if wait.ownership == "doubtful":
        return f", which has no known owner ({owner} took it at {place}, but may have released it)"
    if wait.is_unconfirmed and with_place:
        return f", held by {owner} or by an earlier thread with its ident"
    verb = "run" if wait.kind == "future" else "held"
    return f", {verb} by {owner}" + (f" since {place}" if place and with_place else "")


def wait_note(wait: Wait, owner: str | None, waiters: int, objects: int | None) -> str:
    """`objects` counts those that the waiters wait for. None leaves that and the address out."""
    verb = ("each waits" if waiters > 1 else "waits") + (" with a timeout" * wait.has_timeout)
    several = f" ({objects} different ones)" if objects and objects > 1 else ""
    what = _object(wait, owner, with_address=objects == 1)
    return f"{verb} for {what}{several}{_owner(wait, owner, with_place=True)}"


def deadlock_link(wait: Wait, owner: str | None, with_address: bool) -> str:
    """For `deadlock_lines`."""
    is_plain = wait.kind in ("lock", "rlock") and wait.has_global_name
    what = wait.name if is_plain else _object(wait, owner, with_address)
    return f"{what}{_owner(wait, owner, with_place=False)}"


class WaitText:
    def __init__(self, waits: Waits) -> None:
        self._waits = waits
        self._uses = Counter(waits.names.values())

    def deadlocks(self, style: Style) -> list[list[str]]:
        """A paragraph for each."""
        return [
            deadlock_lines(self._label(cycle[0]), [self._link(each) for each in cycle], style)
            for cycle in self._waits.deadlocks
        ]

    def note(self, threads: Sequence[OsThread]) -> str | None:
        """For threads whose waits are alike. Their heading tells of the GIL."""
        by_thread = self._waits.by_thread
        wait = by_thread.get(threads[0])
        if wait is None or wait.kind == "gil":
            return None
        objects = len({by_thread[thread].address for thread in threads})
        return wait_note(wait, self._owner_label(wait, threads), len(threads), objects)

    def gil_holder(self, waiter: OsThread | None) -> str:
        wait = waiter and self._waits.by_thread.get(waiter)
        holder = wait.owner if wait and wait.kind == "gil" else None
        return f", held by {self._label(holder)}" if holder else ""

    def _label(self, thread: OsThread) -> str:
        name = self._waits.names.get(thread)
        if name is None:
            return f"thread {thread.number}"
        return f'"{name}"' if self._uses[name] == 1 else f'thread {thread.number} "{name}"'

    def _owner_label(self, wait: Wait, waiters: Sequence[OsThread]) -> str | None:
        is_own = [wait.owner] == waiters and wait.evidence
        return "itself" if is_own else wait.owner and self._label(wait.owner)

    def _link(self, thread: OsThread) -> str:
        wait = self._waits.by_thread[thread]
        return deadlock_link(wait, self._owner_label(wait, [thread]), with_address=True)
