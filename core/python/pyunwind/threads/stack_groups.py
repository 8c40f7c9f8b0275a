"""Groups the equal stacks of several processes, from the documents of `py-stack --json`."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, Dict, Iterator, NamedTuple

from pyunwind.model import ExceptionState, Identity, Location, Variables, Wait
from pyunwind.threads.parked_greenlets import GREENLET_NOTES

if TYPE_CHECKING:
    from pyunwind.system.sources import Sources

_Entries = Dict[Any, Dict[str, Any]]  # threads by `tid`, and tasks by `id`
_NONE = type(None)
_PAGE_SIZE = 4096


class Process(NamedTuple):
    identity: Identity
    origin: str  # where its document came from
    python: str
    sources: Sources | None


class Member(NamedTuple):
    """A thread or a task."""

    process: int  # an index into StackGroups.processes
    name: str | None
    tid: int | None
    number: int | None
    gil: str | None


class Frames:
    """There is one for each distinct list of frames, so to compare two costs nothing."""

    def __init__(self, indexes: tuple[int, ...], numbers: tuple[int | None, ...] | None) -> None:
        self.indexes = indexes  # into StackGroups.locations, innermost first
        self.numbers = numbers  # the debugger's, with --native


class SharedWait(NamedTuple):
    """A wait without the addresses and ids that differ from process to process."""

    wait: Wait
    owner: str | None  # in words


class Deadlock(NamedTuple):
    first: str  # a thread or a task, in words
    waits: tuple[SharedWait, ...]  # its own, its owner's, and so on; none if the dump lacks one


class Stack(NamedTuple):
    """All that must be equal. Who holds the GIL is left out: it changes too often to matter."""

    kind: str  # "thread", "task" or "greenlet"
    frames: Frames
    omitted: int
    problem: str | None
    native_problem: str | None
    exception: ExceptionState | None
    waits_for: SharedWait | None = None


def _get(record: dict[str, Any], key: str, *types: type) -> Any:
    value = record.get(key)
    if type(value) not in types:
        raise ValueError(f"`{key}` is {'of the wrong type' if key in record else 'missing'}")
    return value


def _records(items: list[Any]) -> list[dict[str, Any]]:
    if not all(type(item) is dict for item in items):
        raise ValueError("a list holds something other than objects")
    return items


def _location(frame: dict[str, Any]) -> Location:
    kind, line = _get(frame, "kind", str), _get(frame, "line", int, _NONE)
    if kind == "native":
        function, file = _get(frame, "function", str, _NONE), _get(frame, "file", str, _NONE)
        # Each process has a library at an address of its own, but at the start of a page.
        pc = None if function else int(_get(frame, "pc", str), 16) % _PAGE_SIZE
        module = _get(frame, "module", str, _NONE) or ""
        source = (file, line) if file and line else None
        return Location(function or "??", module, None, kind, pc, source=source)
    variables = None
    if (values := _get(frame, "locals", dict, _NONE)) is not None:
        pairs = tuple((name, _get(values, name, str)) for name in values)
        variables = Variables(pairs, _get(frame, "locals_problem", str, _NONE))
    function, file = _get(frame, "function", str), _get(frame, "file", str)
    return Location(function, file, line, kind, variables=variables)


def _label(key: int | str, entries: _Entries) -> str:
    name = _get(entries.get(key, {}), "name", str, _NONE)
    return f'"{name}"' if name is not None else "a task" if type(key) is str else "a thread"


def _wait(entry: dict[str, Any], entries: _Entries) -> SharedWait | None:
    shown = _get(entry, "waits_for", dict, _NONE)
    if not shown:
        return None
    ownership, place = _get(shown, "owner", str, _NONE), _get(shown, "taken_at", dict, _NONE)
    wait = Wait(
        _get(shown, "kind", str),
        0,
        _get(shown, "name", str, _NONE),
        has_timeout=bool(_get(shown, "timeout", bool, _NONE)),
        ownership=_get(shown, "evidence", str) if ownership == "known" else ownership,
        taken_at=place and _location({**place, "kind": "python"}),
        is_unconfirmed=bool(_get(shown, "unconfirmed", bool, _NONE)),
    )
    owner = _get(shown, "held_by", int, str, _NONE)
    is_own = entries.get(owner) is entry
    return SharedWait(wait, owner and ("itself" if is_own else _label(owner, entries)))


def _deadlock(cycle: Any, entries: _Entries) -> Deadlock:
    if type(cycle) is not list or not cycle or not all(type(key) in (int, str) for key in cycle):
        raise ValueError("a deadlock is no list of threads or tasks")
    if not all(key in entries for key in cycle):
        return Deadlock(_label(cycle[0], entries), ())
    # A task that waits for no lock awaits the next one.
    waits = (
        _wait(entries[key], entries) or SharedWait(Wait("join", 0), _label(blocker, entries))
        for key, blocker in zip(cycle, [*cycle[1:], cycle[0]])
    )
    return Deadlock(_label(cycle[0], entries), tuple(waits))


def _notes(document: dict[str, Any]) -> Iterator[str]:
    if signal := _get(document, "signal", dict, _NONE):
        yield f"received {_get(signal, 'name', str)}"
    if (phase := _get(document, "phase", str, _NONE)) not in ("running", None):
        yield f"the interpreter's phase is {phase}"
    yield from filter(
        None, (_get(document, key, str, _NONE) for key in ("warning", "waits_problem"))
    )
    for key, noun in (("problem", "threads"), ("tasks_problem", "tasks")):
        if problem := _get(document, key, str, _NONE):
            yield f"{noun} may be missing: {problem}"
    if (sign := _get(document, "greenlets", str, _NONE)) in GREENLET_NOTES:
        yield GREENLET_NOTES[sign]
    if not document["threads"]:
        yield "no thread has a Python stack"


class StackGroups:
    def __init__(self) -> None:
        self.processes: list[Process] = []
        self.locations: list[Location] = []
        self.notes: dict[str, list[int]] = {}  # each with the processes that it is about
        self.deadlocks: dict[Deadlock, list[int]] = {}  # likewise
        self.is_complete = True
        self._members: dict[Stack, list[Member]] = {}
        self._indexes: dict[Location, int] = {}
        self._checked: dict[object, int] = {}
        self._frames: dict[object, Frames] = {}
        self._seen: set[Identity] = set()

    def frames(self, frames: list[Any]) -> Frames:
        """The result may stand for the list in a document. Raises ValueError as `add` does."""
        indexes = tuple(map(self._index, _records(frames)))
        numbers = None
        if frames and "frame" in frames[0]:
            numbers = tuple(_get(frame, "frame", int, _NONE) for frame in frames)
        return self._frames.setdefault((indexes, numbers), Frames(indexes, numbers))

    def add(self, document: dict[str, Any], origin: str, sources: Sources | None = None) -> None:
        """Raises ValueError, and adds nothing, if the document is of another kind."""
        if (schema := _get(document, "schema", int)) != 1:
            raise ValueError(f"its schema is {schema}, not 1")
        threads = _records(_get(document, "threads", list))
        tasks = _records(_get(document, "tasks", list, _NONE) or [])
        entries = {_get(thread, "tid", int, _NONE): thread for thread in threads}
        entries.update((_get(task, "id", str, _NONE), task) for task in tasks)
        cycles = [_get(document, key, list, _NONE) or [] for key in ("deadlocks", "task_deadlocks")]
        deadlocks = dict.fromkeys(_deadlock(cycle, entries) for each in cycles for cycle in each)
        found = [self._entry("thread", thread, _wait(thread, entries)) for thread in threads]
        for task in tasks:
            kind = "greenlet" if task.get("kind") == "greenlet" else "task"
            found.append(self._entry(kind, task, _wait(task, entries)))
        identity = Identity(
            _get(document, "pid", int, _NONE),
            _get(document, "host", str, _NONE),
            _get(document, "rank", int, _NONE),
        )
        python = _get(document, "python", dict)
        version = _get(python, "version", str, _NONE) or "(version unknown)"
        version += " free-threaded" if python.get("free_threaded") else ""
        notes = list(_notes(document))
        if identity.host and identity in self._seen:
            notes.append("an earlier document is of the same process, and both are counted")

        self._seen.add(identity)
        for note in notes:
            self.notes.setdefault(note, []).append(len(self.processes))
        for deadlock in deadlocks:
            self.deadlocks.setdefault(deadlock, []).append(len(self.processes))
        for stack, member in found:
            self._members.setdefault(stack, []).append(member)
        self.processes.append(Process(identity, origin, version, sources))
        is_cut = document.get("problem") or document.get("tasks_problem")
        if is_cut or any(stack.problem for stack, _ in found):
            self.is_complete = False

    def rarest_first(self) -> list[tuple[Stack, list[Member]]]:
        """The order does not depend on that of the documents."""

        def place(member: Member) -> tuple[object, ...]:
            pid, host, rank = self.processes[member.process].identity
            return rank is None, rank or 0, host or "", pid or 0, member.number or 0

        def rarity(group: tuple[Stack, list[Member]]) -> tuple[object, ...]:
            stack, members = group
            return (
                len({each.process for each in members}),
                stack.kind != "thread",
                place(members[0]),
            )

        groups = ((stack, sorted(members, key=place)) for stack, members in self._members.items())
        return sorted(groups, key=rarity)

    def _index(self, frame: dict[str, Any]) -> int:
        try:
            return self._checked[tuple(frame.items())]
        except (KeyError, TypeError):  # one with variables has no hash
            location = _location(frame)
        index = self._indexes.setdefault(location, len(self.locations))
        if index == len(self.locations):
            self.locations.append(location)
        with contextlib.suppress(TypeError):
            self._checked[tuple(frame.items())] = index
        return index

    def _entry(
        self, kind: str, entry: dict[str, Any], wait: SharedWait | None
    ) -> tuple[Stack, Member]:
        frames = _get(entry, "frames", Frames, list)
        exception = _get(entry, "exception", dict, _NONE)
        stack = Stack(
            kind,
            frames if isinstance(frames, Frames) else self.frames(frames),
            _get(entry, "omitted_frames", int),
            _get(entry, "problem", str, _NONE),
            _get(entry, "native_problem", str, _NONE),
            ExceptionState(*(_get(exception, key, str, _NONE) for key in ExceptionState._fields))
            if exception
            else None,
            None if wait and wait.wait.kind == "gil" else wait,
        )
        return stack, Member(
            len(self.processes),
            _get(entry, "name", str, _NONE),
            _get(entry, "tid", int, _NONE),
            _get(entry, "thread", int, _NONE),
            _get(entry, "gil", str, _NONE),
        )
