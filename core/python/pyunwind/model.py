"""What the commands show: plain values, copied out of the library."""

from __future__ import annotations

from typing import Collection, Mapping, NamedTuple, Sequence

from pyunwind.machine import OsThread, Signal


class RuntimeInfo(NamedTuple):
    address: int
    version: str | None  # an interpreter that is not running may hide it
    free_threaded: bool
    phase: str  # "not-started", "starting", "running", "finalizing" or "finalized"
    found_by: str
    layout_source: str
    checks: str
    features: str
    warning: str | None


class Variables(NamedTuple):
    values: tuple[tuple[str, str], ...]  # each name, and its value like repr
    problem: str | None  # why some are missing


class Location(NamedTuple):
    function: str
    file: str
    line: int | None
    kind: str = "python"
    pc: int | None = None  # of a native frame in a stack; its file is its module
    variables: Variables | None = None  # None where they were not asked for
    source: tuple[str, int] | None = None  # the file and line of a native frame


def file_and_line(location: Location) -> str:
    return location.file if location.line is None else f"{location.file}:{location.line}"


class Span(NamedTuple):
    """The source of an instruction. Columns count bytes of UTF-8 from 0, and exclude the end."""

    end_line: int
    column: int
    end_column: int


class CodeOutline(NamedTuple):
    """What a code object tells of its source."""

    first_line: int
    last_line: int
    names: Sequence[str]
    constants: Sequence[str]  # like repr
    spans: Collection[Span]  # those that start on the frame's line; none before 3.11


class ExceptionState(NamedTuple):
    type: str | None  # these two are None if the state is "unreadable"
    message: str | None
    state: str  # "raised", "handled" or "unreadable"


class ThreadState(NamedTuple):
    """One thread's stack in one interpreter."""

    tid: int  # as the target stored it, which may not be the debugger's
    pthread: int
    interpreter: int | None  # None for a thread that Python does not know
    name: str | None
    is_main: bool
    gil: str | None
    checked_by: str | None
    problem: str | None  # None for a complete stack
    frames: Sequence[int]  # indexes into Snapshot.locations, innermost first
    anchors: bytes = b""  # pyu_thread's, packed
    gil_condition: int = 0
    # With --native: each frame's number in the debugger, and what is amiss with the unwind.
    numbers: tuple[int | None, ...] | None = None
    native_note: str | None = None
    gc: bool = False
    exception: ExceptionState | None = None
    handle: int = 0  # its index among an inspector's threads
    has_unseen_frames: bool = False  # --limit ended the native unwind


class Wait(NamedTuple):
    """What a thread is blocked on. The words are those of pyu_wait."""

    kind: str | None  # None if the wait could not be read
    address: int
    name: str | None = None
    has_global_name: bool = False
    has_timeout: bool = False
    ownership: str | None = None
    owner: OsThread | None = None
    owner_id: int = 0
    taken_at: Location | None = None
    is_unconfirmed: bool = False

    @property
    def evidence(self) -> str | None:
        """None unless the owner is known."""
        if self.ownership in ("gone", "unlisted"):
            return "recorded"
        return self.ownership if self.ownership in ("recorded", "inferred") else None


class Waits(NamedTuple):
    by_thread: Mapping[OsThread, Wait] = {}
    names: Mapping[OsThread, str] = {}  # of all threads, since any may be an owner
    deadlocks: Sequence[Sequence[OsThread]] = ()  # each thread waits for the next
    problem: str | None = None  # why waits may be missing


class Identity(NamedTuple):
    pid: int | None = None
    host: str | None = None
    rank: int | None = None  # in a distributed job


class Snapshot(NamedTuple):
    threads: list[ThreadState]
    locations: list[Location]
    problem: str | None  # why threads may be missing
    signal: Signal | None = None
    collections: int = 0  # garbage collections in progress, in known threads or not
    codes: Mapping[Location, int] = {}  # the addresses of code objects
    identity: Identity = Identity()
    waits: Waits = Waits()


class TaskWait(NamedTuple):
    """The asyncio.Lock that a task waits for. The words are those of pyu_task_wait."""

    address: int
    name: str | None
    has_global_name: bool
    ownership: str | None
    holder: int | None  # an index into Tasks.tasks
    taken_at: Location | None


class Task(NamedTuple):
    address: int
    pthread: int  # of the thread that runs its loop, or 0
    interpreter: int
    name: str | None
    problem: str | None
    is_running: bool
    frames: Sequence[int]  # indexes into Tasks.locations, innermost first
    awaited_by: Sequence[int]  # indexes into Tasks.tasks
    kind: str = "asyncio"  # or "trio" or "greenlet"
    nursery: int | None = None  # which of its awaiter's it is in, from 1
    wait: TaskWait | None = None
    next_in_cycle: int | None = None  # a task that it waits for, and that waits for it in the end
    cycle_end: str | None = None  # "deadlock", "may-end" or "unknown"


class Tasks(NamedTuple):
    tasks: list[Task]
    locations: list[Location]
    kinds: Mapping[str, str | None]  # those that may be in use, and why their tasks may be missing
    codes: Mapping[Location, int] = {}  # the addresses of code objects
    wait_problem: str | None = None  # why asyncio's awaiters or waits may be missing

    @property
    def problem(self) -> str | None:
        return "; ".join(filter(None, [*self.kinds.values(), self.wait_problem])) or None
