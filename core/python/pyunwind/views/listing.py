"""Numbered lines of a frame's source file."""

from __future__ import annotations

from pyunwind.errors import CommandError
from pyunwind.model import Location, file_and_line
from pyunwind.system.sources import Sources
from pyunwind.text import Style, plural
from pyunwind.views.frame_text import aside

_CONTEXT = 5
_NEWER = "the file changed after the process started, so these may not be the lines that run"
_MAP_IT = "with GDB's `set substitute-path` or LLDB's `settings set target.source-map`"


def around(line: int) -> range:
    return range(max(1, line - _CONTEXT), line + _CONTEXT + 1)


def _check(location: Location, sources: Sources) -> None:
    file = location.file
    if file.startswith("<") and file.endswith(">"):
        raise CommandError(
            f"The code of {file} has no source file.\nSelect another frame with `py-frame`."
        )
    if not sources.line_count(file):
        raise CommandError(f"The source {file} cannot be read.\nPoint to a copy {_MAP_IT}.")
    if sources.has_changed(location):
        raise CommandError(
            f"{file} has changed: it does not match the code that runs.\n"
            f"Point to a copy of the old file {_MAP_IT}."
        )


def render_listing(
    number: int, location: Location, wanted: range | None, sources: Sources, style: Style
) -> str:
    """`number` is the frame's. Without `wanted`, the lines are those around the frame's own."""
    _check(location, sources)
    file, count = location.file, sources.line_count(location.file)
    if wanted is None:
        if location.line is None:
            raise CommandError(
                f"This frame is at an instruction that has no line.\nGive a line of {file}."
            )
        wanted = around(location.line)
    shown = range(wanted.start, min(wanted.stop, count + 1))
    if not shown:
        raise CommandError(f"{file} has only {plural(count, 'line')}.\nGive an earlier line.")
    place = style.place(file_and_line(location))
    lines = [f"#{number:<2} {style.function(location.function)} at {place}"]
    width = max(4, len(str(shown[-1])))
    for line in shown:
        text = f"{line:{width}}  {sources.indented_line(file, line)}".rstrip()
        lines.append(
            style.heading(f">{text}") if line == location.line else style.plain(f" {text}")
        )
    if sources.is_newer(file):
        lines.append(aside(style, _NEWER))
    return "\n".join(lines) + "\n"
