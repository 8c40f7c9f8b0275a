"""GDB as an IDE drives it: through MI, here on a terminal, where raw text is likeliest to leak."""

import itertools
import json
import os
import re
import tty

from harness.process import Reader, spawn
from harness.session import Controls

RECORD = re.compile(r'\(gdb\) |[~@&]"(\\.|[^"\\])*"|\d*[\^*+=][a-z-]+(,[ -~]*)?')


def console_text(records):
    return "".join(json.loads(record[1:]) for record in records if record.startswith("~"))


class MachineInterface(Controls):
    """Every line that GDB sends must be a record."""

    def __init__(self, is_async, beside_console=False, dwarf=False):
        """With `beside_console`, MI has a channel of its own, as Eclipse opens it."""
        super().__init__(dwarf)
        self._keyboard, screen = os.openpty()
        tty.setraw(screen)
        argv = [*self.argv, "--interpreter=mi"]
        if beside_console:
            argv = [*self.argv, "-ex", f"new-ui mi {os.ttyname(screen)}"]
            self._console, screen = os.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), screen)
        self.process = spawn(argv, environment={"TERM": "xterm"}, **streams)
        self._reader = Reader(self._keyboard, self.process, "The debugger")
        self._tokens = itertools.count(1)
        self.run(f"-gdb-set mi-async {'on' if is_async else 'off'}")
        self.load()

    def send(self, line):
        print(">", line, flush=True)
        os.write(self._keyboard, f"{line}\n".encode())

    def until(self, pattern):
        """The records up to the next one that starts with a match."""
        records = []
        while not records or not re.match(pattern, records[-1]):
            records.append(self._reader.until(rb"\n")[0])
            print(records[-1][:300], flush=True)
            assert RECORD.fullmatch(records[-1]), f"Not a record: {records[-1]!a}"
        return records

    def settle(self):
        """The records until GDB takes another command."""
        token = next(self._tokens)
        self.send(f"{token}-gdb-show confirm")
        return self.until(rf"{token}\^done")[:-1]

    def run(self, line):
        self.send(line)
        return self.settle()

    def _run_all(self, commands):
        return [record for command in commands for record in self.run(command)]

    def attach(self, target):
        self.send(f"-target-attach {target.pid}")
        return self.until(r"\*stopped") + self.settle()

    def quit(self):
        self.send("-gdb-exit")
