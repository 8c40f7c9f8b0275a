"""One function's source, with each line's share."""

from __future__ import annotations

import difflib
import re
import shlex
import textwrap

from pyunwind.errors import CommandError
from pyunwind.model import Location
from pyunwind.profiles.costs import Cost, Function, costs_of, function_of, ranked
from pyunwind.profiles.profile_data import Profile
from pyunwind.system.sources import Sources
from pyunwind.text import Style
from pyunwind.views.fitting import GAP, ShortPaths, cut_end
from pyunwind.views.page import Page, share

_CONTEXT = 3  # lines around one that has samples
_MAX_DECORATOR_LINES = 20
_SUGGESTIONS = 6
_NAMES_COMPARED = 2000  # the hottest; difflib is slow


def _named(word: str, costs: list[Cost], style: Style) -> list[Cost]:
    """The functions that NAME or FILE:NAME can mean. Either part may lack its start."""
    for whole_name, whole_file in ((True, True), (True, False), (False, True), (False, False)):
        found = []
        for cost in costs:
            # A name can be typed as it is, or as the table shows it.
            for name, file in {function_of(cost.location), _shown(cost, style)}:
                before = word[: -len(name) or None] if word.endswith(name) else None
                if not whole_name:
                    path, colon, last = word.rpartition(":")
                    before = path + colon if name.endswith(f".{last}") else None
                if before in ("", f"{file}:") or (
                    before and not whole_file and f"{file}:".endswith(f"/{before}")
                ):
                    found.append(cost)
                    break
        if found:
            return found
    return []


def _shown(cost: Cost, style: Style) -> Function:
    return style.plain(cost.location.function), style.plain(cost.location.file)


def _choices(words: list[str]) -> str:
    listed = ", ".join(map(shlex.quote, words[:_SUGGESTIONS]))
    return listed + (f", and {len(words) - _SUGGESTIONS} more" if words[_SUGGESTIONS:] else "")


def _find(word: str, costs: list[Cost], style: Style) -> Cost:
    found = _named(word, costs, style)
    if len(found) == 1:
        return found[0]
    if found:
        paths = ShortPaths(cost.location.file for cost in costs)
        words = [f"{paths.ending(place.file)}:{place.function}" for place, _, _ in found]
        raise CommandError(
            f"{word!r} names {len(found)} functions.\n"
            + style.plain(f"Give --lines one of: {_choices(words)}.")
        )
    wanted = word.rpartition(":")[2].lower()
    names = list(dict.fromkeys(cost.location.function for cost in costs))
    last_parts = {name.rpartition(".")[2].lower(): name for name in names[:_NAMES_COMPARED][::-1]}
    close = difflib.get_close_matches(wanted.rpartition(".")[2], last_parts)
    similar = [name for name in names if wanted in name.lower()] or [last_parts[c] for c in close]
    advice = f"Did you mean {_choices(similar)}?" if similar else f"It has {_choices(names)}."
    raise CommandError(f"The profile has no function {word!r}.\n{style.plain(advice)}")


def _definition(function: Function, first: int, sources: Sources) -> int | None:
    """The line that starts the function. A frame that is just starting is at its decorator."""
    name, file = function
    pattern = re.compile(rf"\s*(async\s+def|def|class)\s+{re.escape(name.rpartition('.')[2])}\b")
    for numbers in (range(first, 0, -1), range(first, first + _MAX_DECORATOR_LINES)):
        for number in numbers:
            if pattern.match(sources.indented_line(file, number) or ""):
                return number
    return None


def _source(function: Function, sampled: list[int], sources: Sources) -> tuple[dict[int, str], str]:
    """The text of the lines to show, by number, and any doubt about it."""
    name, file = function
    if not sampled:
        return {}, ""
    if sources.indented_line(file, 1) is None:
        return {}, "the source cannot be read"
    stale = "the source does not match the profile, so it is left out"
    places = [Location(name, file, line) for line in sampled]
    if sources.indented_line(file, sampled[-1]) is None or any(map(sources.has_changed, places)):
        return {}, stale
    start = sampled[0]
    if name.rpartition(".")[2].isidentifier():
        definition = _definition(function, start, sources)
        if definition is None:
            return {}, stale
        start = min(start, definition)
    near = {start}.union(*(range(line - _CONTEXT, line + _CONTEXT + 1) for line in sampled))
    numbers = sorted(number for number in near if start <= number <= sampled[-1])
    text = "\n".join(sources.indented_line(file, number) or "" for number in numbers)
    newer = "the file changed after the process started, so these may not be the lines that ran"
    doubt = newer if any(map(sources.may_have_changed, places)) else ""
    return dict(zip(numbers, textwrap.dedent(text).split("\n"))), doubt


def function_lines(
    profile: Profile, page: Page, word: str, sources: Sources, sort: str, limit: int | None
) -> list[str]:
    style = page.style
    costs, line_costs, samples = costs_of(profile, "total")
    place, own, total = _find(word, costs, style)
    function = function_of(place)
    every = [cost for cost in line_costs if function_of(cost.location) == function]
    by_line = {cost.location.line: cost for cost in ranked(every, sort)[:limit]}
    sampled = sorted(line for line in by_line if line is not None and line > 0)
    source, doubt = _source(function, sampled, sources)

    title = f"{place.function} in {place.file}" if place.file else place.function
    title += f": {share(own, samples)} self, {share(total, samples)} total"
    lines = [*page.prose(title), ""]
    digits = max(len("line"), *(len(str(line)) for line in by_line))
    count_digits = max(len("samples"), len(str(own)))
    heading = f"  self   total  {'samples':>{count_digits}}  {'line':>{digits}}"
    lines.append(style.heading(heading))
    previous = None
    for number in [*(source or sampled), *(line for line in by_line if (line or 0) <= 0)]:
        if source and previous and number and number > previous + 1:
            lines.append(style.note(GAP.rjust(len(heading))))
        previous, figures = number, ""
        if cost := by_line.get(number):
            figures = f"{share(cost.own, samples):>6}  {share(cost.total, samples):>6}"
            figures += f"  {cost.own:{count_digits}}"
        label = "none" if number is None else str(number)
        text = cut_end(style.plain(source.get(number or 0, "")), page.width - len(heading) - 2)
        lines.append(f"{figures}{label.rjust(len(heading) - len(figures))}  {text}".rstrip())
    lines += page.more(len(every) - len(by_line), "line")
    return lines + (page.warning(doubt) if doubt else [])
