"""Shortens demangled C++ names, which templates can make hundreds of characters long."""

from __future__ import annotations

import re

# Some brackets are part of a name, and pair with nothing.
_TOKEN = re.compile(
    r"\(anonymous namespace\)|\boperator(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?)|->|\w+|.", re.DOTALL
)
_CLOSERS = {"<": ">", "(": ")"}
_QUALIFIERS = re.compile(r"\0(?: const| volatile| &&?)*")
_RETURN_TYPE = re.compile(r"^(?:\(anonymous namespace\)|<[^<>]*>|[\w:*& ])+ (?=[\w(])")
_PHRASE = re.compile(r"\boperator |\bthunk to | for ")  # a blank that ends no return type
_LONGEST_ARGUMENTS = 24
_LONGEST_MANGLED = 80


def short_name(name: str) -> str:
    """Without its return type, parameters and long template arguments. Other names are kept."""
    if name.startswith("_Z") and len(name) > _LONGEST_MANGLED:  # the debugger's demangler gave up
        return f"{name[:_LONGEST_MANGLED]}..."
    kept, group = "", ""
    awaited: list[str] = []
    for token in _TOKEN.findall(name):
        if token in _CLOSERS:
            awaited.append(_CLOSERS[token])
        if not awaited:
            kept += token
            continue
        group += token
        if token == awaited[-1]:
            awaited.pop()
        if not awaited:
            kept, group = kept + _short_group(kept, group), ""
    if awaited:
        return name
    has_parameters = "\0" in kept
    kept = _QUALIFIERS.sub("", kept)
    return _RETURN_TYPE.sub("", kept) if has_parameters and not _PHRASE.search(kept) else kept


def _short_group(before: str, group: str) -> str:
    """A null character stands for parameters."""
    if before[-1:] in ("", ".", ":"):  # Rust's <T as Trait>::f, or Go's main.(*T).f
        return group
    if group.startswith("("):
        return "\0"
    is_short = len(group) <= _LONGEST_ARGUMENTS and "<" not in group[1:]
    return group if is_short else "<...>"
