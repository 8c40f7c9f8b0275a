# However LLDB lets go of a program with Python breakpoints, no trap stays behind to kill it.
# DEBUGGERS: lldb lldb-22
import signal
from pathlib import Path

from harness import matrix
from harness.dialects import LLDB_PROCESS
from harness.process import WAIT_SECONDS, wait_until
from harness.session import Session
from harness.target import Target
from harness.terminal import Terminal

INTERRUPTS = 4 * matrix.scale()


def assert_runs():
    target.send("go")
    assert target.receive() == {"alive": True}


def assert_unharmed():
    wait_until(lambda: "TracerPid:\t0\n" in Path(f"/proc/{target.pid}/status").read_text())
    assert_runs()


def prepare(debugger):
    debugger.attach(target)
    assert "is in" in debugger.run("py-break departing.py:visit --if False")


def end_during(command, end):
    prompt = Terminal()
    try:
        prepare(prompt)
        prompt.type(f"{command}\n")
        assert_runs()
        end(prompt)
        prompt.process.wait(WAIT_SECONDS)
    finally:
        prompt.process.kill()
    assert_unharmed()


with Target("departing.py") as target:
    with Terminal() as prompt:
        prepare(prompt)
        for _ in range(INTERRUPTS):  # most come while a hit is being judged
            prompt.type("continue\n")
            assert_runs()
            prompt.type("\x03")
            prompt.expect(r"stop reason = ")
            prompt.wait_for_prompt()
        prompt.run(f"script {LLDB_PROCESS}.Detach()")
        assert_unharmed()

    end_during("continue", Terminal.hang_up)
    end_during("py-sample 1000000", lambda prompt: prompt.process.terminate())

    with Session() as session:  # in a script, LLDB's `continue` holds its lock until the stop
        prepare(session)
        session.send("continue")
        assert_runs()
        session.process.send_signal(signal.SIGINT)
        session.reply()
    assert_unharmed()
