# A target that forks, spawns and starts threads all the time is sampled to the count, and its
# children run unharmed. An exec ends the run, and the new program runs on.
from harness.session import Session
from harness.target_safety import PLACES, POLICIES, Trial

with Session() as session, (trial := Trial(session, seed=6)).new_target() as target:
    for place in PLACES:
        trial.attach()
        before = trial.state()
        for action in ("thread", "fork", "spawn"):
            trial.order(f"keep-{action}", place)
            for _ in 3 * POLICIES:
                assert trial.sample(10)["ended_by"] == "count"
        trial.assert_state(before)
        report = trial.detach(place)
        assert report["done"] > 0, report

    # LLDB 19 cannot follow an exec from another thread than the main one, even on a `continue`.
    for place in ("main", "worker" if session.kind == "gdb" else "main"):
        trial.attach()
        # Both debuggers can lose a threaded process that execs just as they stop or resume it.
        trial.start("--until-stop", "--nonblocking")
        trial.wait_until_running()
        trial.order("exec", place)
        assert trial.finish()["ended_by"] == "exec"
        session.detach()
        assert target.receive() == {"pid": target.pid}
