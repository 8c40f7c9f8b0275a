# At a real prompt, a long run shows progress, and Ctrl-C ends it with the profile so far, even if
# the target blocks SIGINT. The target does not get the Ctrl-C.
# MATRIX: whole
import re

from harness.profiles import assert_busy_profile, assert_runs_on, find_summary
from harness.target import Target
from harness.terminal import ESCAPE, Terminal


def interrupt_sampling(terminal, target, policy):
    terminal.type(f"py-sample --duration 1000 {policy} --json -o p.folded\n")
    terminal.expect(r"\d+ ticks")
    target.send("answer")
    target.receive()
    terminal.type("\x03")
    shown = ESCAPE.sub("", terminal.expect(r'\{"schema".*\n'))
    shown += terminal.wait_for_prompt()
    summary = find_summary(shown)
    assert summary["ended_by"] == "interrupt"
    assert_busy_profile(summary, "p.folded")
    assert "SIGSTOP" not in shown
    assert "MainThread" in terminal.run("py-stack all")


for arguments in ([], ["block-sigint"]):
    with Target("busy.py", *arguments) as target, Terminal() as terminal:
        terminal.attach(target)
        for policy in ("", "--blocking"):
            interrupt_sampling(terminal, target, policy)
        assert_runs_on(terminal, target)

    # A launched target shares GDB's terminal, so the key takes another way.
    with Terminal() as terminal:
        target = Target("busy.py", *arguments)
        terminal.launch(target, until="getppid")
        target.receive()
        interrupt_sampling(terminal, target, "")
        terminal.type("py-sample --until-stop\n")
        terminal.expect(r"\d+ ticks")
        target.send("exit")
        shown = terminal.expect(r"hottest line")
        assert not re.search(r"ends it\) *\r[^\r ]", shown), "the progress line was overprinted"
        terminal.wait_for_prompt()
