"""One sampling run: the debugger resumes the target, and the library paces and reads it."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from typing import Iterator, Sequence

from pyunwind.binding.callbacks import Guard
from pyunwind.binding.runtime import Runtime
from pyunwind.binding.sampler import (
    MODES,
    STOPPING_POLICIES,
    TASK_CHOICES,
    Ending,
    Options,
    Sampler,
    Summary,
    ThreadId,
)
from pyunwind.debugger import Console, RunControl, Stop, Target
from pyunwind.errors import CommandError
from pyunwind.model import ThreadState
from pyunwind.profiles.costs import sample_count
from pyunwind.profiles.profile_data import Profile
from pyunwind.sampling.cpu_meter import CpuMeter
from pyunwind.sampling.profile_ids import ProfileIds
from pyunwind.sampling.progress import ProgressLine
from pyunwind.sampling.unwinder import set_unwinder

DEFAULT_MAX_PAUSE = 10
# One left-over request can wait in the debugger, and another in the kernel.
_DRAIN_ATTEMPTS = 4
_PROGRAM_GONE = ("exit", "exec", "error")
_NOTICEABLE_SLOWING = 1.1
_RATE_TOLERANCE = 0.02
_TASK_OPTIONS = {"running": "--tasks", "all": "--waiting-tasks"}


@dataclass(frozen=True)
class Plan:
    ticks: int | None
    seconds: float | None
    rate: float
    max_pause: float | None = None  # a percentage; the default depends on where the target is
    stopping: str = "default"
    mode: str = "wall"
    threads: Sequence[ThreadState] = ()  # with none, all of them
    native: bool = False
    plumbing: bool = False
    tasks: str | None = None  # one of TASK_CHOICES


@dataclass(frozen=True)
class Outcome:
    profile: Profile
    ticks: int
    samples: int
    empty: int
    rejected: dict[str, int]
    stops: int
    seconds: float
    paused_seconds: float
    ended_by: str
    detail: str | None  # such as "breakpoint 1 in main", "SIGSEGV" or "status 3"
    skipped: int = 0  # stacks that the mode left out
    partial_ticks: int = 0  # ticks at which the list of threads could not be read whole
    marred_ticks: int = 0  # ticks at which some stack was rejected
    preemptions: int = 0
    was_slowed: bool = False  # the limit on pauses lowered the rate noticeably
    max_pause: float = 100
    is_nonblocking: bool = False
    mode: str = "wall"
    slow_option: str | None = None  # one that does long work while the target is held
    pid: int | None = None


def tick_interval(rate: float, summary: Summary) -> float | None:
    """The running time that a tick stands for: as asked, unless the run missed that rate."""
    asked = 1 / rate
    running = (summary.nanoseconds - summary.paused_nanoseconds) / 1e9
    if summary.ticks < 2 or running <= 0:
        return asked or None
    measured: float = running / (summary.ticks - 1)
    return asked if abs(measured - asked) <= _RATE_TOLERANCE * asked else measured


class _Run:
    """The debugger's side of the sampler's protocol. Only the sampler asks for stops."""

    def __init__(self, sampler: Sampler, control: RunControl) -> None:
        self._sampler = sampler
        self._control = control
        self._stop = Stop()  # the one that ended the run
        self._last = Stop()

    def work(self) -> None:
        while self._resume() is Ending.NONE:
            pass
        if tid := self._sampler.unanswered():  # a request lost a race with another cause
            self._take_signals(tid)
        self._control.finish(self._take_signals)

    def _resume(self) -> Ending:
        self._sampler.resuming()
        self._last = stop = self._control.resume()
        if not self._stop.reason:
            self._stop = stop
        return self._sampler.stopped(requested=stop.requested, other=bool(stop.reason))

    def _take_signals(self, tid: int) -> None:
        """Lets one thread take its signals, without running any of its code."""
        if self._last.reason in ("exit", "error"):
            return
        self._sampler.stop_thread(tid)
        with self._control.aside(tid):
            for _ in range(_DRAIN_ATTEMPTS):
                self._resume()
                if self._last.reason in ("exit", "error") or self._sampler.unanswered() is None:
                    break

    def _ending(self) -> tuple[str, str | None]:
        if self._stop.reason:
            return self._stop.reason, self._stop.detail
        ending = Ending(self._sampler.summary().ending)
        if ending is Ending.OUTSIDE:
            return "signal", "SIGSTOP"
        return ending.name.lower(), self._sampler.failure()

    def outcome(self, plan: Plan, version: str | None) -> Outcome:
        summary = self._sampler.summary()
        ended_by, detail = self._ending()
        profile = self._sampler.take_profile(same_program=ended_by not in _PROGRAM_GONE)._replace(
            interval=tick_interval(plan.rate, summary), python_version=version, mode=plan.mode
        )
        return Outcome(
            profile=profile,
            ticks=summary.ticks,
            samples=summary.samples,
            empty=summary.empty,
            rejected=self._sampler.rejected(),
            stops=summary.stops,
            seconds=summary.nanoseconds / 1e9,
            paused_seconds=summary.paused_nanoseconds / 1e9,
            ended_by=ended_by,
            detail=detail,
            skipped=summary.skipped,
            partial_ticks=summary.partial_ticks,
            marred_ticks=summary.marred_ticks,
            preemptions=summary.preemptions,
            was_slowed=summary.slowed_ticks > 0
            and (profile.interval or 0) > _NOTICEABLE_SLOWING / plan.rate,
            max_pause=plan.max_pause or 100,
            is_nonblocking=plan.stopping == "nonblocking",
            mode=plan.mode,
            slow_option="--native" if plan.native else _TASK_OPTIONS.get(plan.tasks or ""),
        )


@contextlib.contextmanager
def _surviving(guard: Guard) -> Iterator[None]:
    """Lets an exception end the run as one in a callback does, with the profile kept."""
    try:
        yield
    except Exception as failure:
        guard.keep(failure)


def _after_failure(outcome: Outcome, failure: BaseException) -> Outcome:
    # It may have come amid a tick, which the summary does not count.
    outcome = replace(outcome, samples=sample_count(outcome.profile))
    if not isinstance(failure, Exception):  # Ctrl-C
        return outcome
    cause = str(failure).partition("\n")[0].rstrip(".")
    if not isinstance(failure, CommandError):
        cause = f"{type(failure).__name__}: {cause}"
    if outcome.ended_by in ("interrupt", "count", "duration"):
        return replace(outcome, ended_by="error", detail=cause)
    warnings = (*outcome.profile.warnings, f"the run also met an error: {cause}")
    return replace(outcome, profile=outcome.profile._replace(warnings=warnings))


def run_sampling(console: Console, target: Target, runtime: Runtime, plan: Plan) -> Outcome:
    threads = [ThreadId(state.tid, state.pthread) for state in plan.threads]
    options = Options(
        ticks=plan.ticks or 0,
        seconds=plan.seconds or 0,
        rate=plan.rate,
        stopping=STOPPING_POLICIES.index(plan.stopping),
        mode=MODES.index(plan.mode),
        threads=(ThreadId * len(threads))(*threads),
        thread_count=len(threads),
        tasks=TASK_CHOICES.index(plan.tasks),
        stops=target.kind.direct.stops if target.kind.direct else None,
    )
    if plan.native:
        set_unwinder(options, target, runtime, plan.plumbing)
    guard, outcome = runtime.guard, None
    with _surviving(guard), contextlib.ExitStack() as cleanup:
        control = cleanup.enter_context(target.run_control())
        options.local_pid = target.kind.pid if control.is_local else 0
        max_pause = plan.max_pause or (DEFAULT_MAX_PAUSE if control.is_local else 100)
        plan, options.max_pause = replace(plan, max_pause=max_pause), max_pause / 100
        sampler = Sampler(runtime, options, control.request_stop)
        cleanup.callback(sampler.close)
        progress = ProgressLine(console, plan.ticks, plan.seconds)
        cleanup.callback(progress.erase)
        ids = ProfileIds(target, control.is_local)
        meter = CpuMeter(target.kind.pid) if control.is_local and plan.mode == "wall" else None

        def watch(must_end: bool) -> None:
            if guard.failure is not None:
                sampler.interrupt()
                return
            with _surviving(guard):
                ids.look()
                if meter:
                    meter.look()
                if must_end or console.interrupted():
                    runtime.cancel()  # a tick at a stop can take seconds
                    sampler.interrupt()
                if sampler.is_slowed():
                    progress.tell_of_slowing(max_pause)
                if progress.is_due():
                    progress.show(*sampler.progress())

        run = _Run(sampler, control)
        try:
            control.supervise(run.work, watch)
        except Exception as error:
            if not sampler.progress()[0]:
                raise
            guard.keep(error)
            sampler.interrupt()
        outcome = run.outcome(plan, runtime.info.version)
        same_program = outcome.ended_by not in _PROGRAM_GONE
        profile = ids.translate(outcome.profile, same_program)
        if meter:
            free = outcome.seconds - outcome.paused_seconds
            # A stop of one thread costs the sleeping ones nothing.
            stops_all = not target.kind.direct or plan.native or runtime.info.free_threaded
            stops = outcome.stops if stops_all else 0
            profile = profile._replace(cpu_use=meter.finish(free, stops, same_program))
        outcome = replace(outcome, profile=profile, pid=target.kind.pid or None)
    failure = guard.take()
    if outcome is None:
        assert failure is not None
        raise failure
    return outcome if failure is None else _after_failure(outcome, failure)
