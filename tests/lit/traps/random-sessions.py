# MATRIX: whole
"""Breaks, steps and interrupts at random at a real prompt, and then lets go of the target.

Nothing may hang, and the program's result must be unchanged. An argument gives the seeds to run.
"""

import itertools
import os
import random
import re
import runpy
import select
import sys
import time

from harness import matrix
from harness.process import WAIT_SECONDS
from harness.target import TARGETS, Target
from harness.terminal import ESCAPE, Terminal

SESSIONS = 4 * matrix.scale()
PYTHONS = ("3.8", "3.10", "3.11", "3.12", "3.13", "3.14t", "3.15")
SOURCE = TARGETS / "workers.py"
LINES = [n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if "# break" in line]
FAULTS = re.compile(
    r"share/pyunwind/\S+\", line|Python Exception (?=.*\n)(?!.*KeyboardInterrupt)"
    r"|failed with \w+Error|internal-error|SIGTRAP|none can be set"
    r"|Could not insert|PLEASE submit|exited with|exited normally|allows only one"
)
PATIENCE = 0.5  # seconds; a command that runs longer gets Ctrl-C, which must always be safe
expected = runpy.run_path(str(SOURCE))["expected"]


class Prompt(Terminal):
    """Gets back to a stopped target after any command, with Ctrl-C if need be."""

    marks = itertools.count()

    def _await(self, pattern, seconds):
        deadline = time.monotonic() + seconds
        while not (match := re.search(pattern, self._shown)):
            if not select.select([self._keyboard], [], [], max(deadline - time.monotonic(), 0))[0]:
                return None
            text = ESCAPE.sub("", os.read(self._keyboard, 1 << 16).decode(errors="replace"))
            print(text, end="", flush=True)
            self._shown += text
        return match

    def do(self, command, patience=PATIENCE):
        self._shown = ""
        self.type(f"{command}\n")
        start = time.monotonic()
        while time.monotonic() < start + WAIT_SECONDS:
            assert self.process.poll() is None, f"The debugger ended during `{command}`"
            mark = next(self.marks)
            self.type(f"mark{mark}\n")  # both debuggers quote an unknown command
            is_done = self._await(rf"['\"]mark{mark}['\"]", patience)
            if is_done and "resuming" in self._shown:  # LLDB's prompt does not wait for the stop
                is_done = self._await(r"Process \d+ (stopped|detached)", patience)
            assert not FAULTS.search(self._shown), self._shown
            if is_done:
                return self._shown
            self.type("\x03")
            self._await(r"\Z.", 0.05)
            patience = max(2 * patience, PATIENCE)
        raise AssertionError(f"`{command}` hangs")


def choose_command(choices):
    place = choices.choice(
        [f"workers.py:{choices.choice(LINES)}"] * 3 + ["mix", "checked", "parts"]
    )
    option = choices.choice(["", "", " --once", " --if False"])
    return choices.choice(
        [
            *[f"py-break {place}{option}", "continue"] * 3,
            *["py-next", "py-step"] * 2,
            *[f"py-next {choices.randrange(2, 30)}", f"py-step {choices.randrange(2, 30)}"],
            *["py-finish", "py-step --native", "py-break --raise ValueError"],
            "py-break --delete all",
        ]
    )


def run_session(prompt, seed):
    """Returns whether the debugger is still there."""
    choices = random.Random(seed)
    python = matrix.find_python(choices.choice(PYTHONS)) or matrix.find_python(matrix.this_python())
    print(f"\nSession {seed}, on {python}")
    with Target("workers.py", python=python) as target:
        try:
            for command in prompt.dialect.attach(target.pid):
                prompt.do(command, WAIT_SECONDS)
            prompt.do(f"py-break workers.py:{choices.choice(LINES)} --once", WAIT_SECONDS)
            prompt.do("continue")
            for _ in range(choices.randrange(3, 10)):
                is_hasty = choices.random() < 0.3
                prompt.do(choose_command(choices), choices.random() / 20 if is_hasty else PATIENCE)
            if prompt.kind == "lldb" and choices.random() < 0.3:  # it can let go of one that runs
                prompt.type("continue\n")
                time.sleep(choices.random() / 20)
            stays = choices.random() < 0.9
            if stays:
                prompt.do("detach", WAIT_SECONDS)
            else:
                prompt.__exit__(None)
            time.sleep(0.02)  # for each thread to run into whatever was left behind
            target.send("end")
            results = target.receive()["results"]
        except BaseException:
            prompt.process.kill()  # or the target could not be reaped
            raise
        assert [total for _, total in results] == [expected(rounds) for rounds, _ in results]
        assert len(results) == 3
        assert target.process.wait(WAIT_SECONDS) == 0
    if stays:
        prompt.do("py-break --delete all", WAIT_SECONDS)
    if stays and prompt.kind == "lldb":  # which would keep the executable for the next attach
        prompt.do("target delete", WAIT_SECONDS)
    return stays


seeds = iter(range(*map(int, sys.argv[1:])) if sys.argv[1:] else range(SESSIONS))
for first in seeds:
    prompt = Prompt(dwarf=matrix.this_debugger() == "gdb")
    if all(run_session(prompt, seed) for seed in itertools.chain([first], seeds)):
        prompt.__exit__(None)
