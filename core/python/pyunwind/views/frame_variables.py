"""A frame's variables, as text and as JSON."""

from __future__ import annotations

from json.encoder import encode_basestring_ascii as _quote

from pyunwind.model import Variables
from pyunwind.text import Style


def variable_lines(variables: Variables | None, style: Style) -> list[str]:
    if variables is None:
        return []
    lines = [style.plain(f"{name} = {value}") for name, value in variables.values]
    if variables.problem is not None:
        lines.append(style.problem(f"<variables are missing: {variables.problem}>"))
    return lines


def variable_keys(variables: Variables | None) -> str:
    """The text to add to the end of a frame's JSON object."""
    if variables is None:
        return ""
    pairs = ", ".join(f"{_quote(name)}: {_quote(value)}" for name, value in variables.values)
    problem = variables.problem and f', "locals_problem": {_quote(variables.problem)}'
    return f', "locals": {{{pairs}}}{problem or ""}'
