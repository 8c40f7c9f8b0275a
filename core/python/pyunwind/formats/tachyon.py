"""CPython's binary profile, as `python -m profiling.sampling` writes and replays it."""

from __future__ import annotations

import heapq
import itertools
from operator import itemgetter
from typing import Callable, Iterable, Iterator

from pyunwind.binding.structs import Status
from pyunwind.binding.tachyon_codec import (
    CUT_MARKER,
    MAX_DEPTH,
    MAX_SAMPLES,
    ThreadRun,
    UnreadableError,
    Writer,
    holds_line,
    read_profile,
)
from pyunwind.errors import CommandError
from pyunwind.formats.samples import Run, has_processes, order_notes, tick_nanoseconds, tracks
from pyunwind.profiles.profile_data import NO_PARENT, Profile, ProfileThread
from pyunwind.system.regular_files import open_regular
from pyunwind.text import plural

_HELD_BYTES = 64 << 20
_TRIAL_RUNS = 30_000
_TRIAL_SAMPLES = 1_000_000
_MERGED_THREADS = 64  # each holds a batch of its runs
_NEXT_STEPS = {
    Status.NO_MEMORY: "Free some memory and try again.",
    Status.UNREADABLE: "Try again once nothing writes to it.",
    Status.UNSUPPORTED: "Convert it with `replay --collapsed` in the Python that wrote it.",
    Status.LIMIT: "If the file is not damaged, take a shorter profile or use a lower rate.",
}


def is_tachyon(head: bytes) -> bool:
    return head[:4] in (b"HCAT", b"TACH")


def _total(profile: Profile) -> int:
    """Empty stacks count here, as the format holds them too."""
    return sum(samples for _, _, samples in profile.counts)


def _with_distinct_ids(threads: list[ProfileThread]) -> list[ProfileThread]:
    """The format tells threads apart by id alone. A folded file has none, and ids get reused."""
    own = {thread.tid for thread in threads}
    spare = (tid for tid in itertools.count(1) if tid not in own)
    distinct: dict[tuple[int, int], ProfileThread] = {}
    for thread in threads:
        interpreter = thread.interpreter % 2**32
        is_usable = 0 < thread.tid < 2**64 and (thread.tid, interpreter) not in distinct
        tid = thread.tid if is_usable else next(spare)
        distinct[tid, interpreter] = thread._replace(tid=tid, interpreter=interpreter)
    return list(distinct.values())


def _runs_of_each_thread(profile: Profile) -> Iterator[Iterator[ThreadRun]]:
    def labelled(thread: int, runs: Iterable[Run]) -> Iterator[ThreadRun]:
        return ((thread, *run) for run in runs if run[1])

    indices = {thread: index for index, thread in enumerate(profile.threads)}
    return (labelled(indices[each.thread], each.runs) for each in tracks(profile) if each.counts)


def _thread_by_thread(profile: Profile) -> Iterable[ThreadRun]:
    return itertools.chain.from_iterable(_runs_of_each_thread(profile))


def _tick_by_tick(profile: Profile) -> Iterable[ThreadRun]:
    return heapq.merge(*_runs_of_each_thread(profile), key=itemgetter(3))


def _best_order(profile: Profile, writer: Writer) -> Callable[[Profile], Iterable[ThreadRun]]:
    """Threads compress better apart, unless they move in step. A trial on the start tells."""
    if profile.timeline is None or not 1 < len(profile.threads) <= _MERGED_THREADS:
        return _thread_by_thread
    trial, samples = [], 0
    for run in itertools.islice(_tick_by_tick(profile), _TRIAL_RUNS):
        if samples + run[2] <= _TRIAL_SAMPLES:
            samples += run[2]
            trial.append(run)

    def size(runs: Iterable[ThreadRun]) -> int:
        return sum(map(len, writer.body(runs)))

    apart = sorted(trial, key=itemgetter(0))
    if samples == _total(profile):
        size_apart = size(apart)
    else:  # in the whole file, one thread's records lie too far back to shorten the next one's
        size_apart = sum(size(runs) for _, runs in itertools.groupby(apart, itemgetter(0)))
    return _tick_by_tick if size(trial) < size_apart else _thread_by_thread


def export(profile: Profile) -> Iterator[bytes]:
    total = _total(profile)
    if total > MAX_SAMPLES or total * tick_nanoseconds(profile) >= 2**63:
        raise CommandError(
            f"The profile is too long for a tachyon file: it has {total:,} samples.\n"
            "Save it in another format, such as folded or speedscope."
        )
    profile = profile._replace(threads=_with_distinct_ids(profile.threads))
    writer = Writer(profile)
    order = _best_order(profile, writer)
    # The header gives the body's size, and a pipe cannot be rewound. A body that is too large to
    # hold is encoded twice, which needs neither memory nor a temporary file.
    held, size = [], 0
    for piece in writer.body(order(profile)):
        size += len(piece)
        if piece and size <= _HELD_BYTES:
            held.append(piece)
        yield b""  # lets the caller look for Ctrl-C
    yield writer.header
    yield from held if size <= _HELD_BYTES else writer.body(order(profile))


def _samples_by_depth(profile: Profile, wanted: Callable[[int], bool]) -> int:
    """Counts the samples by a test of their depth, which leaves out a cut's marker."""
    is_frame = [place.function != CUT_MARKER or bool(place.file) for place in profile.locations]
    depths: list[int] = []
    for parent, location in profile.nodes:
        depths.append(is_frame[location] if parent == NO_PARENT else depths[parent] + 1)
    return sum(n for _, node, n in profile.counts if node != NO_PARENT and wanted(depths[node]))


def notes(profile: Profile) -> list[str]:
    found = order_notes(profile)
    if cut := _samples_by_depth(profile, lambda depth: depth > MAX_DEPTH):
        found.append(
            f"the format holds {MAX_DEPTH} frames, so {CUT_MARKER} stands for the outer frames "
            f"of {plural(cut, 'sample')}"
        )
    sampled = {thread for thread, _, samples in profile.counts if samples}
    if any(profile.threads[thread].name for thread in sampled):
        found.append("the format holds no thread names, only ids")
    if has_processes(profile):
        found.append("the format holds no process ids, but each process's threads stay apart")
    written = _with_distinct_ids(profile.threads)
    if renumbered := sum(written[thread].tid != profile.threads[thread].tid for thread in sampled):
        found.append(f"{plural(renumbered, 'thread')} had no unique id, so the file invents one")
    if any(place.kind == "native" and place.file for place in profile.locations):
        found.append("the format cannot mark native frames, so they load as Python frames")
    if any(place.line is not None and not holds_line(place.line) for place in profile.locations):
        found.append("line numbers past 32 bits are left out")
    return found


def read(path: str, poll: Callable[[], None] = lambda: None) -> Profile:
    """`poll` is called often, and ends the read by raising."""
    try:
        with open_regular(path) as file:
            profile = read_profile(file, poll)
    except UnreadableError as error:
        advice = _NEXT_STEPS.get(error.status, "Get a complete copy, or save the profile again.")
        raise CommandError(f"Cannot read {path!r}: {error}.\n{advice}") from None
    if full := _samples_by_depth(profile, lambda depth: depth == MAX_DEPTH):
        doubt = (
            f"{plural(full, 'sample')} may lack outer frames: "
            f"CPython cuts a stack at {MAX_DEPTH} frames, without saying so"
        )
        return profile._replace(warnings=(*profile.warnings, doubt))
    return profile
