# What py-finish shows, steps that depend on other threads, and steps that are cut short.
# PYTHONS: oldest 3.12 newest
import signal

from harness.process import wait_until
from harness.session import Session
from harness.steps import stepping, take_registers
from harness.target import TARGETS


def shows(command, *texts):
    output = session.run(command)
    assert all(text in output for text in texts), (texts, output)
    return output


with Session() as session:
    assert "no process" in session.fail("py-next")
    with stepping(session, TARGETS / "awkward_steps.py") as target:
        shows("py-step 2", "constant()", 'return "fixed"')
        shows("py-finish", "#0  main", "constant()", "Returned 'fixed'")
        assert "incomplete" not in session.run("py-stack")
        shows("py-step 2", "keep = ")
        shows("py-finish", "computed(1, 2)", "Returned [1, 2]")
        shows("py-step 3", "raise KeyError")
        shows("py-finish", "fail()", "Raised KeyError: lost")
        shows("py-next 4", "helper.join()")
        shows("py-next", "os.getppid()")

        session.break_at("getppid")
        assert "#0  main" not in shows("py-next 5", "getppid")
        session.delete_breakpoints()
        shows("py-next", "os.kill")
        shows("py-next 5", "SIGUSR1")
        shows("py-next 2", "wait()")

        session.send("py-next")
        wait_until((target.folder / "waiting").exists)
        session.process.send_signal(signal.SIGINT)
        assert "#0  main" not in session.reply().output
        (target.folder / "go").touch()
        session.run("py-frame main")
        shows("py-next 3", "next(dropped)")

        shows("py-step", "yield 1")
        shows("py-next", "moving = numbers()")
        shows("py-step 2", "yield 1")
        shows("py-next", 'yield "moved"')
        assert "MainThread" not in session.run("py-stack")
        shows("py-next 100", "left its last Python frame")
        take_registers(session, 4)
        session.select_thread(1)
        assert "debug registers are in use" in session.fail("py-next")
        session.kill()
