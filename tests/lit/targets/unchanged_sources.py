"""Run by any CPython: no line of its standard library may be taken for a changed one."""

import dis
import os
import sys
import types

from pyunwind.model import CodeOutline, Location, Span
from pyunwind.source_match import Match, compare


def walk(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from walk(constant)


def verdicts(path):
    with open(path, encoding="utf-8") as file:
        text = file.read()
    lines = text.split("\n")[:-1]
    for code in walk(compile(text, path, "exec")):
        spans = {line: set() for _, line in dis.findlinestarts(code) if line}
        for line, *span in getattr(code, "co_positions", tuple)():
            if line and None not in span:
                spans[line].add(Span(*span))
        names, constants = code.co_names + code.co_varnames, list(map(repr, code.co_consts))
        for line, own in spans.items():
            outline = CodeOutline(code.co_firstlineno, max(spans), names, constants, own)
            place = Location(getattr(code, "co_qualname", code.co_name), path, line)
            yield place, compare(lines, place, outline)


if __name__ == "__main__":
    found = [v for name in sys.argv[1:] for v in verdicts(f"{os.path.dirname(os.__file__)}/{name}")]
    wrong = [place[:3] for place, match in found if match is Match.DIFFERS]
    agreeing = sum(match is Match.AGREES for _, match in found)
    print(f"{len(found)} lines, {agreeing} confirmed")
    assert not wrong and agreeing > len(found) / 4, (len(wrong), wrong[:: len(wrong) // 12 + 1])
