"""The text that the stacks of threads and of tasks share."""

from __future__ import annotations

from pyunwind.model import Location, file_and_line
from pyunwind.system.sources import Sources
from pyunwind.text import Style
from pyunwind.views.frame_variables import variable_lines

_CHANGED = "the file has changed: it does not match the code that runs"
_NEWER = "the file changed after the process started, so this may not be the line that runs"


def frame_lines(location: Location, sources: Sources | None, style: Style) -> list[str]:
    """The first is to follow the frame's number."""
    lines = [f"{style.function(location.function)} at {style.place(file_and_line(location))}"]
    if sources and sources.has_changed(location):
        lines.append(f"    {aside(style, _CHANGED)}")
    elif sources and (source := sources.line(location.file, location.line)):
        lines.append(f"        {style.plain(source)}")
        if sources.may_have_changed(location):
            lines.append(f"    {aside(style, _NEWER)}")
    return lines + [f"            {line}" for line in variable_lines(location.variables, style)]


def aside(style: Style, text: str) -> str:
    return f"    {style.note(f'[{text}]')}"
