# A crash in any thread ends the run there, with the fault's address, and still kills the target.
import signal

from harness.process import WAIT_SECONDS
from harness.session import Session
from harness.target_safety import PLACES, POLICIES, Trial

FAULT = {"gdb": "p/x $_siginfo._sifields._sigfault.si_addr", "lldb": "thread info"}

with Session() as session:
    trial = Trial(session, seed=7)
    for policy, place in (*zip(POLICIES, 2 * PLACES), ("--blocking", "main")):
        with trial.new_target() as target:
            trial.attach()
            trial.order("crash", place)
            trial.start("--until-stop", policy)
            summary = trial.finish()
            assert (summary["ended_by"], summary["detail"]) == ("signal", "SIGSEGV"), summary
            [thread] = session.json("py-stack --json")["threads"]
            assert [frame["function"] for frame in thread["frames"][:2]] == ["string_at", "crash"]
            assert thread["name"] == {"main": "MainThread", "worker": "work"}[place]
            assert session.run(FAULT[session.kind]).rstrip(")\n").endswith((" 0x8", "=0x8"))
            trial.sample_until("exit")
            session.attempt("kill")  # GDB may have yet to collect the dead process
            assert target.process.wait(WAIT_SECONDS) == -signal.SIGSEGV
