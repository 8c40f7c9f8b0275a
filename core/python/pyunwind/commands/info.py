"""py-info."""

from __future__ import annotations

import argparse

from pyunwind.commands.command import Command, console_style
from pyunwind.commands.result import Result
from pyunwind.debugger import Debugger
from pyunwind.session.inferior import open_session
from pyunwind.views.words import PHASES, runtime_title


def _execute(debugger: Debugger, _options: argparse.Namespace) -> Result:
    with debugger.target() as target, open_session(target, debugger) as session:
        info, read_path = session.runtime.info, session.runtime.read_path
    rows = {
        "Runtime": f"{runtime_title(info)}, at {info.address:#x}",
        "State": PHASES[info.phase],
        "Found by": info.found_by,
        "Layout": info.layout_source,
        "Checks": info.checks,
        "Features": info.features,
        "Reads": read_path,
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
