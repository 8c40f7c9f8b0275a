"""Samples targets/lively.py, and checks that nothing is left behind in it or in the debugger."""

import contextlib
import difflib
import io
import itertools
import random
import re
import signal
import time
from pathlib import Path

from harness.dialects import LLDB_PROCESS
from harness.process import WAIT_SECONDS
from harness.profiles import find_summary
from harness.target import Target

POLICIES = ("", "--blocking", "--nonblocking")
PLACES = ("main", "worker")
STATE = {
    "gdb": ("show", "info signals", "info breakpoints", "info display"),
    "lldb": (
        "settings show",
        "process handle",
        "breakpoint list --brief",
        f"script print(lldb.debugger.GetAsync(), any(t.is_suspended for t in {LLDB_PROCESS}))",
    ),
}
HITS = re.compile(r"\s*breakpoint already hit (\d+) times?|, hit count = (\d+)")
VARIABLES = re.compile(r"^(convenience: +)?\$.*\n", re.MULTILINE)


def threads_awaiting_stop(pid):
    found = set()
    for status in Path(f"/proc/{pid}/task").glob("*/status"):
        masks = re.findall(r"(?:Sig|Shd)Pnd:\s*(\w+)", status.read_text())
        if any(int(mask, 16) >> (signal.SIGSTOP - 1) & 1 for mask in masks):
            found.add(int(status.parent.name))
    return found


class Trial:
    """Seeded samplings in one debugger."""

    def __init__(self, session, seed):
        self.session = session
        self.random = random.Random(seed)
        self.target = None
        self.runs = 0
        self._policies = itertools.cycle(POLICIES)

    @contextlib.contextmanager
    def new_target(self, *arguments):
        with Target("lively.py", *arguments, options=["-Wignore"]) as self.target:
            try:
                yield self.target
            except BaseException:
                self.session.process.kill()  # a target cannot be reaped while it is held
                raise

    def attach(self):
        self.session.attach(self.target)

    def _ask(self, command):
        with contextlib.redirect_stdout(io.StringIO()):  # too long for the transcript
            return self.session.attempt(command).output

    def state(self):
        """All settings, signal handling and breakpoints, and the debugger's own signal masks."""
        text = "".join(map(self._ask, STATE[self.session.kind]))
        status = Path(f"/proc/{self.session.process.pid}/status").read_text()
        text = VARIABLES.sub("", HITS.sub("", text))
        return text.splitlines() + re.findall(r"Sig(?:Blk|Ign|Cgt):.*", status)

    def assert_state(self, before):
        changes = "\n".join(difflib.unified_diff(before, self.state(), lineterm="", n=0))
        assert not changes, changes

    def hits(self):
        listing = self._ask(STATE[self.session.kind][2])
        return sum(int(gdb or lldb) for gdb, lldb in HITS.findall(listing))

    def selected_thread(self):
        text = self._ask("thread" if self.session.kind == "gdb" else "thread info")
        return int(re.search(r"(?:thread is |thread #)(\d+)", text)[1])

    def order(self, action, place=None):
        place = place or self.random.choice(PLACES)
        self.target.send(f"{action} {place} {self.random.randrange(200_000)}")
        return place

    def start(self, limit, policy=None):
        policy = next(self._policies) if policy is None else policy
        rate = self.random.choice((1000, 20000))
        self.session.send(f"py-sample {limit} {policy} --rate {rate} --json")
        self.runs += 1

    def wait_until_running(self):
        deadline = time.monotonic() + WAIT_SECONDS
        tasks = Path(f"/proc/{self.target.pid}/task")
        while any("tracing stop" in path.read_text() for path in tasks.glob("*/status")):
            assert time.monotonic() < deadline, "The target was not resumed"
            time.sleep(0.001)

    def finish(self):
        output, succeeded = self.session.reply()
        assert succeeded, output
        assert not re.search(r"\[(Switching to|New) |SIGSTOP", output), output
        summary = find_summary(output)
        if summary["ended_by"] != "exit":
            waiting = threads_awaiting_stop(self.target.pid)
            # The signal by which a debugger stops the other threads may wait in one of them.
            assert self.target.pid not in waiting, f"SIGSTOP waits in {waiting}"
        return summary

    def sample(self, limit=None):
        self.start(limit or self.random.randint(1, 8))
        return self.finish()

    def sample_until(self, ending):
        """Takes runs so short that their last stop often races with the ending."""
        for _ in range(1000):
            summary = self.sample()
            if summary["ended_by"] != "count":
                break
        assert summary["ended_by"] == ending, summary
        return summary

    def detach(self, place="main"):
        """Returns the target's report, which it can make only if it runs on."""
        self.session.detach()
        self.order("report", place)
        return self.target.receive()
