"""The signals that ask the launcher to end."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from typing import Iterator

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# `timeout` and a closing terminal each send their signal twice. That is one request.
_ECHO_SECONDS = 1.0


class Interruptions:
    """Each request raises KeyboardInterrupt, unless its signal is blocked and given to `note`."""

    def __init__(self) -> None:
        self.requests: list[int] = []
        self._last_time = 0.0
        self._raises = True
        # One that is ignored, as under nohup, stays so.
        self.signals = {each for each in ENDING_SIGNALS if signal.getsignal(each) != signal.SIG_IGN}
        for number in self.signals:
            signal.signal(number, self._handle)

    def note(self, number: int) -> bool:
        """Returns whether the signal is a new request."""
        if self.requests and self.seconds_since_last() < _ECHO_SECONDS:
            return False
        self.requests.append(number)
        self._last_time = time.monotonic()
        return True

    def seconds_since_last(self) -> float:
        return time.monotonic() - self._last_time if self.requests else 0

    @contextlib.contextmanager
    def only_noted(self) -> Iterator[None]:
        """For work that polls `requests`."""
        self._raises = False
        try:
            yield
        finally:
            self._raises = True

    def _handle(self, number: int, _frame: object) -> None:
        if self.note(number) and self._raises:
            raise KeyboardInterrupt

    def die_if_asked(self) -> None:
        """A shell leaves its loop only if the command died of the signal."""
        if self.requests:
            signal.signal(self.requests[0], signal.SIG_DFL)
            os.kill(os.getpid(), self.requests[0])
