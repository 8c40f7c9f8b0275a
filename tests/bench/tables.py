"""Markdown tables that appear row by row, and verdicts on figures."""

import statistics
import sys

MISSED = "**missed**"
NOISY = "too noisy"  # the interval has the must in it


def at_most(figure, must, aim=None):
    """The best goal that a figure meets."""
    if aim is not None and figure <= aim:
        return "aim"
    return "must" if figure <= must else MISSED


def at_least(figure, must, aim=None):
    return at_most(-figure, -must, aim and -aim)


def spread(runs, form=",.0f"):
    median = format(statistics.median(runs), form)
    return f"{median} ({min(runs):{form}} to {max(runs):{form}})" if len(runs) > 1 else median


def _show(text):
    print(text, file=sys.__stdout__, flush=True)  # sys.stdout may be taking the transcript


class Table:
    misses = 0  # in all tables

    def __init__(self, title, note, headings):
        self._width = headings.count("|") + 1
        _show(f"\n## {title}\n\n{note}\n\n| {headings} |\n{'|---' * self._width}|")

    def row(self, *cells):
        Table.misses += cells.count(MISSED)
        texts = [f"{cell:,}" if isinstance(cell, int) else cell for cell in cells]
        _show(f"| {' | '.join(texts + [''] * (self._width - len(texts)))} |")
