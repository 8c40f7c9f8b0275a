"""A debugger at its interactive prompt, on a pseudo-terminal."""

import fcntl
import itertools
import os
import re
import struct
import termios

from harness.process import Reader, spawn
from harness.session import Controls

COLOUR = re.compile(r"\x1b\[[0-9;]*[1-9][0-9;]*m")
ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Terminal(Controls):
    """Output is what the screen receives, echo and escape sequences included."""

    def __init__(self, environment=None, dwarf=False):
        super().__init__(dwarf)
        self._keyboard, self._screen = os.openpty()
        fcntl.ioctl(self._screen, termios.TIOCSWINSZ, struct.pack("4H", 50, 500, 0, 0))
        self.process = spawn(
            self.argv,
            prepare=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            environment={"TERM": "xterm", **(environment or {})},
            stdin=self._screen,
            stdout=self._screen,
            stderr=self._screen,
        )
        self._reader = Reader(self._keyboard, self.process, "The debugger")
        self._marks = itertools.count()
        self.expect(rf"\({self.kind}\) ")
        self.load()

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def expect(self, pattern):
        """Returns all that was shown up to the end of the next match."""
        before, (match, *_) = self._reader.until(f"({pattern})".encode())
        shown = (before + match.decode()).replace("\r\n", "\n")
        print(shown.replace("\x1b", r"\e"), flush=True)
        return shown

    def wait_for_prompt(self):
        """Returns all that was shown until the debugger took another command."""
        # The prompt is no sign of that: LLDB draws it again whenever it prints an event.
        mark = next(self._marks)
        python = "python" if self.kind == "gdb" else "script"
        self.type(f"{python} print('mark', {mark})\n")
        shown = self.expect(rf"mark {mark}\r\n")
        self.expect(rf"\({self.kind}\) ")
        return shown

    def run(self, command):
        self.type(f"{command}\n")
        self.expect(r"\n")
        return self.wait_for_prompt()

    def _run_until_stop(self, command):
        if self.kind == "gdb":
            return self.run(command)
        # At its prompt, LLDB takes the next command while the target still runs.
        self.type(f"{command}\n")
        return self.expect(r"stop reason = |exited with status") + self.wait_for_prompt()

    def hang_up(self):
        """As when its window is closed."""
        os.close(self._keyboard)

    def quit(self):
        self.type("quit\n")
