"""One breakpoint, and what is said of it."""

from __future__ import annotations

from typing import Any

from pyunwind.breakpoints.code_place import CodePlace, Site
from pyunwind.expressions.evaluator import Expression


class Breakpoint:
    def __init__(self, place: CodePlace, condition: Expression | None, once: bool) -> None:
        self.number = 0
        self.place = place
        self.condition = condition
        self.once = once
        self.hits = 0
        self.sites: list[Site] = []  # none while it waits for its code
        self.problem: str | None = None  # why it may have missed hits in this process

    def whereabouts(self) -> str:
        if not self.sites:
            return f"waits for {self.place.text} to be loaded"
        places = (f"{site.code.name} at {site.code.file}:{site.line}" for site in self.sites)
        return "is in " + " and ".join(dict.fromkeys(places))

    def moves(self) -> list[str]:
        """Sentences about the lines that stand in for the one that was asked for."""
        lines = sorted({site.line for site in self.sites} - {self.place.line})
        return [
            f"Line {self.place.line} has no code that can run, so Python breakpoint"
            f" {self.number} is on line {line}."
            for line in (lines if self.place.line else ())
        ]

    def document(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "place": self.place.text,
            "state": "set" if self.sites else "waiting",
            "locations": [
                {"function": site.code.name, "file": site.code.file, "line": site.line}
                for site in self.sites
            ],
            "condition": self.condition and self.condition.text,
            "once": self.once,
            "hits": self.hits,
            "problem": self.problem,
        }
