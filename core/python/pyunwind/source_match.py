"""Compares a source file with the code that runs.

The file is not compiled: the target may be of a newer Python than ours.
"""

from __future__ import annotations

import enum
import itertools
import re
from typing import Sequence

from pyunwind.model import CodeOutline, Location, Span

_DEFINITION = re.compile(r"(\s*)(?:async\s+def|def|class)\s+(\w+)")
# Its parts start and end anywhere in its text.
_F_STRING = re.compile(r"""[{}]|\b[rR]?[fFtT][rR]?['"]""")
_WORD = re.compile(r"\w+")
_STRING_OR_COMMENT = re.compile(r"""(?:\b[bruBRU]{1,2})?("[^"\\]*"|'[^'\\]*')|#.*""")
# These leave nothing to compare with in a code object.
_STATEMENT_WORDS = {
    "as",
    "async",
    "await",
    "for",
    "from",
    "import",
    "in",
    "return",
    "with",
    "yield",
}
_OPERATOR = re.compile(r"[^\w\s()\[\]{},.:=]|[=:]=")
_MAX_COMPARED_LINE = 4096


class Match(enum.Enum):
    AGREES = enum.auto()
    UNKNOWN = enum.auto()
    DIFFERS = enum.auto()


def compare(lines: Sequence[str], location: Location, code: CodeOutline | None) -> Match:
    number = location.line or 0
    if number > len(lines):
        return Match.DIFFERS
    # A template's or Cython's frames borrow its name.
    if not location.file.endswith((".py", ".pyw")) and not lines[0].startswith("#!"):
        return Match.UNKNOWN
    line = lines[number - 1]
    is_module = location.function == "<module>"
    if line.lstrip()[:1] in ("", "#") and "{" not in line and not (is_module and number == 1):
        return Match.DIFFERS
    if code is None or location.function.endswith("__annotate__"):  # which the compiler writes
        return Match.UNKNOWN
    if not is_module and not _starts_there(lines, location.function, code.first_line):
        return Match.DIFFERS
    if any(name.startswith("@py") for name in code.names):  # pytest has rewritten it
        return Match.UNKNOWN
    body = lines if is_module else _body(lines, code)
    if _lacks_a_name(body, code) or not all(_fits(lines, number, s) for s in code.spans):
        return Match.DIFFERS
    return Match.AGREES if _is_accounted_for(line, code) else Match.UNKNOWN


def _starts_there(lines: Sequence[str], function: str, first: int) -> bool:
    """Tools rename functions, so any definition or decorator will do."""
    if not 0 < first <= len(lines):
        return False
    if not function.rpartition(".")[2].isidentifier():
        return True
    return bool(re.match(r"\s*@|.*\b(def|class|lambda|type)\b", lines[first - 1]))


def _body(lines: Sequence[str], code: CodeOutline) -> Sequence[str]:
    """At least all of its lines. The line table can end before its last statement does."""
    first = lines[code.first_line - 1]
    indent = len(first) - len(first.lstrip())
    end = code.last_line
    definitions = (_DEFINITION.match(line) for line in itertools.islice(lines, end, None))
    is_next = (found is not None and len(found[1]) <= indent for found in definitions)
    # Its own `def` may follow, below decorators.
    ends = (end + index for index, yes in enumerate(is_next) if yes)
    return lines[code.first_line - 1 : next(itertools.islice(ends, 1, None), len(lines))]


def _lacks_a_name(body: Sequence[str], code: CodeOutline) -> bool:
    text = "\n".join(body)
    words = set(_WORD.findall(text))
    # The compiler adds, mangles and normalizes the others.
    plain = (name for name in code.names if name.isidentifier() and "__" not in name)
    return text.isascii() and any(n not in words and n != "AssertionError" for n in plain)


def _fits(lines: Sequence[str], number: int, span: Span) -> bool:
    """Whether it starts and ends between words. Columns count bytes of UTF-8."""
    if not number <= span.end_line <= len(lines):
        return False
    first, last = lines[number - 1], lines[span.end_line - 1]
    if not (first.isascii() and last.isascii()) or any(map(_F_STRING.search, (first, last))):
        return True
    if span.column == 0 and span.end_column <= 1:  # the compiler's own instructions
        return True
    return (
        bool(first[span.column : span.column + 1].strip())
        and bool(last[span.end_column - 1 : span.end_column].strip())
        and not _splits_a_word(first, span.column)
        and not _splits_a_word(last, span.end_column)
    )


def _splits_a_word(line: str, column: int) -> bool:
    return 0 < column < len(line) and bool(_WORD.fullmatch(line, column - 1, column + 1))


def _is_accounted_for(line: str, code: CodeOutline) -> bool:
    """Whether the line is made of nothing but the code's names and constants."""
    if len(line) > _MAX_COMPARED_LINE:
        return False
    constants = "\n".join(code.constants)
    strings = filter(None, _STRING_OR_COMMENT.findall(line))
    if not all(repr(string[1:-1]) in constants for string in strings):
        return False
    rest = _STRING_OR_COMMENT.sub(" ", line)
    known = _STATEMENT_WORDS.union(_WORD.findall(" ".join([*code.names, constants])))
    return not _OPERATOR.search(rest) and known.issuperset(_WORD.findall(rest))
