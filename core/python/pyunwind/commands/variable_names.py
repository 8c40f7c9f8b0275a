"""Completes a variable's or an attribute's name at the end of an expression."""

from __future__ import annotations

import re

from pyunwind.debugger import Debugger
from pyunwind.expressions.attribute_lookup import attribute_names
from pyunwind.expressions.evaluator import Expression
from pyunwind.expressions.heap import Remote
from pyunwind.expressions.scope import Scope
from pyunwind.session.frame_selection import find_frame
from pyunwind.session.inferior import open_session

_LAST_NAME = re.compile(r"(?<![\w.\])])(?:(\w+(?:\.\w+|\[-?\d+\])*)\.)?(\w*)$")


def complete_name(
    debugger: Debugger, word: str, thread: str | None, frame: str | None
) -> list[str]:
    """Each is `word` with its last name finished. Special names wait for their underscore."""
    match = _LAST_NAME.search(word)
    if match is None:
        return []
    owner, start = match.groups()
    with debugger.target() as target, open_session(target, debugger) as session:
        chosen = find_frame(session, target, debugger, thread, frame)
        scope = Scope(session.inspector, chosen.address, chosen.thread.state.handle)
        if owner is None:
            names = scope.names()
        else:
            value = Expression(owner).evaluate(scope)
            names = attribute_names(value) if isinstance(value, Remote) else []
    return [
        word[: match.start(2)] + name
        for name in names
        if name.isidentifier() and (start or not name.startswith("__"))
    ]
