# 200 short samplings end at random. None changes the debugger's state or leaves a stop pending,
# no breakpoint is missed or counted twice, and the target runs on after a detach.
# MATRIX: whole
import signal

from harness.process import WAIT_SECONDS
from harness.session import Session
from harness.target_safety import Trial

# The opposite of what a run needs, so that each must be put back.
SETTINGS = {
    "gdb": ["set follow-fork-mode child", "set schedule-multiple on", "set scheduler-locking step"],
    "lldb": [
        "settings set target.process.follow-fork-mode child",
        "settings set target.process.stop-on-exec false",
        "process handle SIGSTOP --pass true --notify false",
    ],
}


def end_by_count():
    assert trial.sample()["ended_by"] == "count"


def end_by_interrupt():
    trial.order("answer")
    trial.start("--until-stop")
    target.receive()
    session.process.send_signal(signal.SIGINT)
    assert trial.finish()["ended_by"] == "interrupt"


def end_by_breakpoint():
    hits = trial.hits()
    place = trial.order("breakpoint")
    trial.sample_until("breakpoint")
    assert "getppid" in session.run("bt 1")
    assert (trial.selected_thread() == 1) == (place == "main")
    assert trial.hits() == hits + 1


with Session() as session:
    trial = Trial(session, seed=4)
    for life in range(4):
        with trial.new_target(*["block-sigint"][: life // 2]) as target:
            trial.attach()
            for setting in SETTINGS[session.kind]:
                session.run(setting)
            session.break_at("getppid")
            before = trial.state()
            goal = trial.runs + 50
            while trial.runs < goal:
                thread = trial.random.randint(1, 3)
                session.select_thread(thread)
                end = trial.random.choice((end_by_count, end_by_interrupt, end_by_breakpoint))
                end()
                assert end is end_by_breakpoint or trial.selected_thread() == thread
                trial.assert_state(before)
                if session.kind == "gdb" and trial.hits():
                    assert session.run("output $_hit_bpnum == $bpnum") == "1"
            session.delete_breakpoints()
            if life % 2:
                assert trial.detach() == {"done": 0, "signals": []}
            else:
                trial.order("exit")
                trial.sample_until("exit")
                session.attempt("kill")  # GDB may have yet to collect the dead process
                assert target.process.wait(WAIT_SECONDS) == 0
