"""What is printed as the debugger stops at a Python breakpoint."""

from __future__ import annotations

from pyunwind.binding.bytecode import Position
from pyunwind.breakpoints.code_place import Site
from pyunwind.model import Location
from pyunwind.session.frame_sources import check_sources, sources_of
from pyunwind.session.inferior import Session
from pyunwind.text import Style
from pyunwind.traps.interface import Hit
from pyunwind.views.frame_text import frame_lines


def hit_lines(
    session: Session, hit: Hit, position: Position, site: Site, numbers: list[int], style: Style
) -> list[str]:
    inspector = session.inspector
    snapshot = inspector.read([inspector.threads[position.thread]], 0)
    state = snapshot.threads[position.thread]
    sources = sources_of(session.runtime, hit.target(), hit.console)
    location = Location(site.code.name, site.code.file, site.line)
    for index, address in zip(state.frames, inspector.frame_addresses(state)):
        if address == position.frame:
            location = snapshot.locations[index]
            check_sources(session.runtime, sources, snapshot, [index])
    title = f"Python breakpoint{'s' * (len(numbers) > 1)} {' and '.join(map(str, numbers))}"
    if len(inspector.threads) > 1:
        title += f" in thread {hit.thread.number}" + (f' "{state.name}"' if state.name else "")
    first, *rest = frame_lines(location, sources, style)
    return [f"{style.plain(title)}, {first}", *rest]
