"""py-show."""

from __future__ import annotations

import argparse
import json
from typing import Any

from pyunwind.binding.object_parts import UnreadableError
from pyunwind.commands.command import console_style
from pyunwind.commands.expression_command import ExpressionCommand
from pyunwind.commands.result import Result, Status
from pyunwind.debugger import Debugger, Target, raise_if_interrupted
from pyunwind.errors import CommandError
from pyunwind.expressions.display import value_text
from pyunwind.expressions.evaluator import Expression, object_at
from pyunwind.expressions.heap import Remote, type_name
from pyunwind.expressions.scope import Scope
from pyunwind.model import Variables
from pyunwind.session.frame_selection import find_frame
from pyunwind.session.inferior import Session, open_session
from pyunwind.views.frame_variables import variable_lines

_MOST_LISTED_CHARACTERS = 64 << 20


def _add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("expression", nargs="?", metavar="EXPRESSION", help="the rest of the line, as in Python")
    add("--globals", action="store_true", help="look in the frame's module, not in the frame")
    add("--full", action="store_true", help="do not cut long values")
    add("--c", action="store_true", help="EXPRESSION is the debugger's, and gives a PyObject *")
    add("--thread", metavar="THREAD", help="a debugger thread number or a Python name")
    add("--frame", metavar="N|FUNCTION", help="instead of the selected frame")
    add("--json", action="store_true", help="print one line of JSON")


def _check(options: argparse.Namespace) -> None:
    if not options.c:
        return
    if options.expression is None:
        raise CommandError("--c needs an expression.\nGive one, as in `py-show --c self`.")
    if options.globals or options.thread is not None or options.frame is not None:
        raise CommandError(
            "--c does not go with --globals, --thread or --frame.\n"
            "Select the native frame with the debugger's own commands."
        )


def _scope(
    session: Session, target: Target, debugger: Debugger, options: argparse.Namespace
) -> Scope:
    frame = find_frame(session, target, debugger, options.thread, options.frame)
    return Scope(session.inspector, frame.address, frame.thread.state.handle, options.globals)


def _evaluate(
    session: Session, target: Target, debugger: Debugger, options: argparse.Namespace
) -> Any:
    if options.c:
        address = debugger.evaluate_pointer(options.expression)
        if not address:
            raise CommandError(f"`{options.expression}` is NULL.\nGive a pointer to an object.")
        return object_at(Scope(session.inspector), address)
    expression = Expression(options.expression)
    is_named = options.thread is not None or options.frame is not None
    needs_frame = is_named or bool(expression.names - {"sys"})
    scope = _scope(session, target, debugger, options) if needs_frame else None
    return expression.evaluate(scope or _scope_or_none(session, target, debugger, options))


def _scope_or_none(
    session: Session, target: Target, debugger: Debugger, options: argparse.Namespace
) -> Scope:
    """`sys` and at() work in a thread without Python frames too."""
    try:
        return _scope(session, target, debugger, options)
    except CommandError:
        if not session.inspector.is_sound:
            raise
        return Scope(session.inspector)


def _about(value: Any, in_full: bool) -> dict[str, str | None]:
    try:
        name = type_name(value)
    except UnreadableError:
        name = None
    address = f"{value.address:#x}" if isinstance(value, Remote) else None
    return {"type": name, "address": address, "value": value_text(value, in_full)}


def _json_line(target: Target, **keys: object) -> list[str]:
    return [json.dumps({"schema": 1, "pid": target.kind.pid or None, **keys}) + "\n"]


def _show_value(
    value: Any, target: Target, debugger: Debugger, options: argparse.Namespace
) -> Result:
    about = _about(value, options.full)
    if about["value"] == f"<unreadable at {about['address']}>":
        raise UnreadableError(
            f"the {about['type'] or 'object'} at {about['address']} cannot be read"
        )
    if options.json:
        return Result(_json_line(target, expression=options.expression, **about))
    return Result([console_style(debugger).plain(str(about["value"])) + "\n"])


def _list_variables(
    scope: Scope, target: Target, debugger: Debugger, options: argparse.Namespace
) -> Result:
    variables, problem = scope.variables(with_implicit=options.full)
    listed, room = [], _MOST_LISTED_CHARACTERS
    for name, value in variables.items():
        raise_if_interrupted(debugger)
        if room < 0:
            problem = f"their text is past the limit of {_MOST_LISTED_CHARACTERS >> 20} MiB"
            break
        listed.append({"name": name, **_about(value, options.full)})
        room -= len(listed[-1]["value"] or "")
    status = Status.INCOMPLETE if problem else Status.SUCCESS
    if options.json:
        return Result(_json_line(target, variables=listed, problem=problem), status)
    pairs = tuple((str(each["name"]), str(each["value"])) for each in listed)
    lines = variable_lines(Variables(pairs, problem), console_style(debugger))
    lines = lines or [f"This {'module' if options.globals else 'frame'} has no variables."]
    return Result(["\n".join(lines) + "\n"], status)


def _execute(debugger: Debugger, options: argparse.Namespace) -> Result:
    with debugger.target() as target, open_session(target, debugger) as session:
        if options.expression is None:
            scope = _scope(session, target, debugger, options)
            return _list_variables(scope, target, debugger, options)
        return _show_value(_evaluate(session, target, debugger, options), target, debugger, options)


COMMAND = ExpressionCommand(
    name="py-show",
    summary="Show a Python value, or the variables of the selected Python frame.",
    usage=(
        "[--globals] [--full] [--c] [--thread THREAD] [--frame N|FUNCTION]\n"
        "               [--json] [EXPRESSION]"
    ),
    details=(
        "An expression can have names, attributes, subscripts, slices, literals, len(),\n"
        "type(), isinstance(), comparisons, in, and, or, not, and arithmetic on numbers.\n"
        "`sys` works in any frame, and at(0x7f31c2a04020) is the object at an address.\n"
        "No code runs in the target, so a property or any other call is refused.\n"
        "Options come first: py-show --json environ['PATH_INFO']"
    ),
    add_options=_add_options,
    execute=_execute,
    check=_check,
)
