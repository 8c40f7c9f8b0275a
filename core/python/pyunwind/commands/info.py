"""py-info."""

from __future__ import annotations

import argparse

from pyunwind.binding.runtime import Runtime
from pyunwind.binding.sampler import preemption_of
from pyunwind.commands.command import Command, console_style
from pyunwind.commands.result import Result
from pyunwind.debugger import Debugger, Target
from pyunwind.session.inferior import open_session
from pyunwind.views.words import PHASES, runtime_title


def _sampling(target: Target, runtime: Runtime) -> str:
    """The ways in which py-sample can take a tick."""
    if target.kind.is_core:
        return "not possible: a core file cannot run"
    can_preempt, words = preemption_of(runtime)
    if runtime.process is None:
        return f"stops only: running reads and preemption need direct reads, and {words}"
    if can_preempt:
        return f"running reads, preemption ({words}), stops"
    return f"running reads, stops; no preemption: {words}"


def _execute(debugger: Debugger, _options: argparse.Namespace) -> Result:
    with debugger.target() as target, open_session(target, debugger) as session:
        info, read_path = session.runtime.info, session.runtime.read_path
        sampling = _sampling(target, session.runtime)
    rows = {
        "Runtime": f"{runtime_title(info)}, at {info.address:#x}",
        "State": PHASES[info.phase],
        "Found by": info.found_by,
        "Layout": info.layout_source,
        "Checks": info.checks,
        "Features": info.features,
        "Reads": read_path,
        "Sampling": sampling,
        "Warning": info.warning,
    }
    style = console_style(debugger)
    return Result(
        f"{style.heading(f'{label}:'.ljust(9))} {style.plain(value)}\n"
        for label, value in rows.items()
        if value
    )


COMMAND = Command(
    name="py-info",
    summary="Show which Python runtime was found, and how it is read.",
    usage="",
    details="If none was found, the error says what was tried.",
    add_options=lambda parser: None,
    execute=_execute,
)
