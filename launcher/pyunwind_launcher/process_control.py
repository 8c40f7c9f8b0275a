"""Waits while the sampler, which makes its own stops, samples a process that runs free."""

from __future__ import annotations

import contextlib
import os
import select
from typing import Callable, ContextManager

from pyunwind.debugger import Stop
from pyunwind.sampling.watcher import WATCH_SECONDS
from pyunwind_launcher.process_ending import ProcessEnding


class ProcessControl:
    """A RunControl for any one thread. Its only stop is the end of the run, and holds nothing."""

    is_local = True

    def __init__(self, ending: ProcessEnding) -> None:
        self._ending = ending
        self._watch: Callable[[bool], None] = lambda must_end: None
        self._requests, self._requester = os.pipe()

    def close(self) -> None:
        os.close(self._requests)
        os.close(self._requester)

    def supervise(self, work: Callable[[], None], watch: Callable[[bool], None]) -> None:
        self._watch = watch
        work()

    def resume(self) -> Stop:
        poller = select.poll()
        for descriptor in (self._requests, self._ending.descriptor):
            if descriptor >= 0:
                poller.register(descriptor, select.POLLIN)
        while True:
            ready = dict(poller.poll(WATCH_SECONDS * 1000))
            if stop := self._ending.look():
                return stop
            if self._requests in ready:
                return Stop(requested=True)
            self._watch(False)

    def request_stop(self) -> None:
        os.write(self._requester, b"\0")

    def aside(self, tid: int) -> ContextManager[None]:
        return contextlib.nullcontext()

    def finish(self, take_signals: Callable[[int], None]) -> None:
        """No signal was sent, so none is left over."""
