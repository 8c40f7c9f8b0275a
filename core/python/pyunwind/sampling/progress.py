"""The line that shows a long sampling run's progress."""

from __future__ import annotations

import contextlib
import os
import time

from pyunwind.debugger import Console

_QUIET_SECONDS = 1.5  # a default run ends before this
_REFRESH_SECONDS = 0.25


class ProgressLine:
    """It writes straight to the terminal, since the debugger's console is busy or held back."""

    def __init__(self, console: Console, ticks: int | None, seconds: float | None) -> None:
        self._width = console.terminal_width() or 0
        self._descriptor = console.descriptor
        self._of_ticks = f" of {ticks:,}" if ticks else ""
        self._of_seconds = f" of {seconds:g}" if seconds else ""
        self._started = time.monotonic()
        self._due = self._started + _QUIET_SECONDS
        self._shown = ""
        self._has_told = False

    def tell_of_slowing(self, max_pause: float) -> None:
        """Once, on a line that stays: the run will take longer than the user expects."""
        if self._width and not self._has_told:
            self._has_told = True
            self.erase()
            text = f"Lowering the rate, to hold the target for at most {max_pause:g}% of the time."
            with contextlib.suppress(OSError):
                os.write(self._descriptor, f"{text} See --max-pause.\r\n".encode())

    def is_due(self) -> bool:
        return self._width > 0 and time.monotonic() >= self._due

    def show(self, ticks: int, samples: int) -> None:
        self._show(f"{ticks:,}{self._of_ticks} ticks, {samples:,} samples")

    def show_processes(self, count: int) -> None:
        self._show("1 process" if count == 1 else f"{count:,} processes")

    def _show(self, counts: str) -> None:
        now = time.monotonic()
        self._due = now + _REFRESH_SECONDS
        text = f"{now - self._started:.0f}{self._of_seconds} s, {counts} (Ctrl-C ends it) "
        self._replace(text[: self._width - 3])

    def erase(self) -> None:
        if self._shown:
            self._replace("")

    def _replace(self, text: str) -> None:
        with contextlib.suppress(OSError):
            # The extra blanks cover a "^C" that the terminal has echoed. The cursor ends after the
            # text, so that what the target or the debugger prints does not land on top of it.
            blanks = " " * min(len(self._shown) + 2, self._width - 1)
            os.write(self._descriptor, f"\r{blanks}\r{text}".encode())
        self._shown = text
