"""py-next, py-step and py-finish."""

from __future__ import annotations

import argparse
import contextlib
import os
import weakref

from pyunwind.binding.bytecode import fetch_address, has_jit, read_position
from pyunwind.binding.stepper import WITHOUT_JIT, Kind, State, Stepper
from pyunwind.breakpoints.breakpoint_list import breakpoints_of
from pyunwind.commands.command import Command, console_style, positive_integer
from pyunwind.commands.result import Result, Status
from pyunwind.debugger import Debugger, raise_if_interrupted
from pyunwind.errors import CommandError
from pyunwind.machine import NativeFrame, OsThread
from pyunwind.session.frame_selection import ChosenFrame, FrameSelector
from pyunwind.session.inferior import Session, open_session
from pyunwind.stepping.extension_calls import (
    find_extension_caller,
    finish_extension,
    step_into_extension,
)
from pyunwind.stepping.line_step import LineStep, OtherStopError
from pyunwind.views.frame_text import frame_lines

_NO_FRAMES = "The thread has left its last Python frame.\n"

# The stops just past a fused instruction, whose line is the one that is shown.
_behind: weakref.WeakKeyDictionary[Session, object] = weakref.WeakKeyDictionary()


def _thread_of(frame: ChosenFrame) -> OsThread:
    if frame.thread.os_thread is None:
        raise CommandError("The debugger does not know this thread.\nSelect another.")
    return frame.thread.os_thread


def _begin(debugger: Debugger, kind: Kind, cleanup: contextlib.ExitStack) -> LineStep:
    table = debugger.traps()
    with debugger.target() as target, open_session(target, debugger) as session:
        table.check()
        if has_jit(session.runtime):  # whose code does not store its position
            raise CommandError(f"Python steps cannot follow the JIT, which is on.\n{WITHOUT_JIT}")
        frame = FrameSelector(session, target, debugger).find("0" if kind is Kind.INTO else None)
        stepper = Stepper(
            session.inspector,
            frame.thread.state.handle,
            frame.address,
            kind,
            max(table.free_registers(), 1),  # without any, the first trap says why
            _behind.pop(session, None) == session.stamp.stop,
        )
        start = read_position(session.runtime, frame.address)
        step = LineStep(
            debugger, stepper, _thread_of(frame).tid, fetch_address(start.start, start.unit)
        )
        cleanup.callback(step.close)
        session.end_stop()
        step.advance(session.runtime)
        if step.is_done:  # without a run, which would end the assumption
            session.assume_position(None)
    return step


def _result_text(session: Session, frame: ChosenFrame, value: int) -> str:
    exception = frame.thread.state.exception
    if exception and exception.state == "raised":
        return f"Raised {exception.type}" + (f": {exception.message}" if exception.message else "")
    if session.inspector.is_object(value):
        return f"Returned {session.inspector.read_value(value)}"
    return "Returned no object that can be read"  # as from a C function that returns an int


def _report(debugger: Debugger, step: LineStep | None, value: int | None = None) -> str:
    """Where the thread is now, and with a `value` what the call came to."""
    style = console_style(debugger)
    with debugger.target() as target, open_session(target, debugger) as session:
        if step and step.progress.passed_unit >= 0:
            position = read_position(session.runtime, step.progress.frame)
            session.assume_position(position._replace(unit=step.progress.passed_unit))
            _behind[session] = session.stamp.stop
        try:
            selector = FrameSelector(session, target, debugger)
        except CommandError:
            if not value or not session.inspector.is_sound:
                raise
            return f"{_NO_FRAMES}Returned {style.plain(session.inspector.read_value(value))}\n"
        frame = selector.find("0")
        lines = frame_lines(frame.location, selector.sources(frame), style)
        lines += [] if value is None else [style.plain(_result_text(session, frame, value))]
        if step and step.progress.state == State.AT_LINE:
            position = read_position(session.runtime, frame.address)
            lines += breakpoints_of(debugger.traps()).notes_after_step(position)
    return f"#{frame.number:<2} " + "\n".join(lines) + "\n"


def _native_text(debugger: Debugger, frame: NativeFrame) -> str:
    style = console_style(debugger)
    place = f"in {style.place(os.path.basename(frame.module or ''))}"
    if frame.source:
        place = f"at {style.place('{}:{}'.format(*frame.source))}"
    return f"#0  {style.function(frame.function or f'{frame.pc:#x}')} {place}\n"


def _step_once(debugger: Debugger, kind: Kind, is_native: bool = False) -> bool:
    """False if the thread is not at a Python line afterwards."""
    with contextlib.ExitStack() as cleanup:
        step = _begin(debugger, kind, cleanup)
        if is_native and (entered := step_into_extension(debugger, step)):
            debugger.write(_native_text(debugger, entered))
            return False
        while not step.is_done:
            step.resume()
    state = step.progress.state
    if state == State.NO_FRAMES:
        debugger.write(_NO_FRAMES)
    elif state == State.CLOSED:
        debugger.write(f"{_report(debugger, step)}The generator was closed\n")
    else:
        value = {State.RETURNED: step.progress.value, State.RAISED: 0}.get(state)
        debugger.write(_report(debugger, step, value))
    return bool(state == State.AT_LINE)


def _ended_by(other: OtherStopError) -> Result:
    is_interrupted = other.outcome.stop.reason == "interrupt"
    return Result(status=Status.INTERRUPTED if is_interrupted else Status.SUCCESS)


def _step(debugger: Debugger, options: argparse.Namespace) -> Result:
    try:
        with breakpoints_of(debugger.traps()).leaving_register(debugger):
            for _ in range(options.count):
                if not _step_once(debugger, options.kind, options.native):
                    break
                raise_if_interrupted(debugger)
    except OtherStopError as other:
        return _ended_by(other)
    return Result()


def _finish(debugger: Debugger, _options: argparse.Namespace) -> Result:
    with debugger.target() as target, open_session(target, debugger) as session:
        debugger.traps().check()
        selector = FrameSelector(session, target, debugger)
        frame, caller = selector.find(), None
        thread = _thread_of(frame)
        if frame.number == 0 and session.kept_frame is None:
            caller = find_extension_caller(target.machine(), thread, selector.runner(frame))
        if caller:
            session.end_stop()
    try:
        with breakpoints_of(debugger.traps()).leaving_register(debugger):
            if caller:
                debugger.write(_report(debugger, None, finish_extension(debugger, thread, caller)))
            else:
                _step_once(debugger, Kind.OUT)
    except OtherStopError as other:
        return _ended_by(other)
    return Result()


def _add_count(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "count", nargs="?", default=1, type=positive_integer, metavar="COUNT", help="how many steps"
    )


def _add_next_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(kind=Kind.OVER, native=False)
    _add_count(parser)


def _add_step_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(kind=Kind.INTO)
    _add_count(parser)
    parser.add_argument(
        "--native", action="store_true", help="also stop in a function of an extension module"
    )


_ENDINGS = "Other threads run too. A breakpoint, a signal, an exit or Ctrl-C ends the step."
COMMANDS = (
    Command(
        name="py-next",
        summary="Run to the next line of the selected Python frame, over calls.",
        usage="[COUNT]",
        details=(
            "It stays in a generator or a coroutine across yield and await. Once the frame\n"
            f"has ended, it stops at the caller's next line.\n{_ENDINGS}"
        ),
        add_options=_add_next_options,
        execute=_step,
    ),
    Command(
        name="py-step",
        summary="Run to the next Python line of the selected thread, into calls.",
        usage="[COUNT] [--native]",
        details=(
            "With --native it stops at the entry of an extension's function, if the line\n"
            "calls one. Use the debugger's own commands there, and py-finish to come back.\n"
            f"{_ENDINGS}"
        ),
        add_options=_add_step_options,
        execute=_step,
    ),
    Command(
        name="py-finish",
        summary="Run until the selected Python frame returns, and show the value.",
        usage="",
        details=(
            "In a function of an extension module, it finishes that call instead. A\n"
            f"generator or a coroutine runs to its end.\n{_ENDINGS}"
        ),
        add_options=lambda parser: None,
        execute=_finish,
    ),
)
