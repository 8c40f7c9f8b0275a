# Both commands work before, during and after the interpreter's life, and py-stack names the phase.
# PYTHONS: 3.8 3.12 newest
from harness.profiles import find_summary, read_folded
from harness.session import Session
from harness.target import Target


def functions_in_phase(session, phase, words):
    shown = session.json("py-stack all --json")
    assert (shown["phase"], shown["problem"]) == (phase, None), shown
    assert all(thread["verdict"] == "complete" for thread in shown["threads"]), shown
    assert words in session.run("py-stack").splitlines()[0]
    assert words in session.run("py-info")
    return [frame["function"] for thread in shown["threads"] for frame in thread["frames"]]


def sample_until(session, function, options=""):
    session.delete_breakpoints()
    session.break_at(function)
    summary = find_summary(session.run(f"py-sample --duration 100 --json -o p.folded {options}"))
    assert summary["ended_by"] == "breakpoint", summary
    return {frame.split(" (")[0] for _, frames, _ in read_folded("p.folded") for frame in frames}


with Session() as session:
    session.launch(Target("last_words.py"), until="Py_BytesMain")
    assert functions_in_phase(session, "not-started", "not started yet") == []
    assert "spin" not in sample_until(session, "sigaction")
    functions_in_phase(session, "starting", "starting up")
    assert "spin" in sample_until(session, "getppid")
    [finalizer] = functions_in_phase(session, "finalizing", "shutting down")
    assert finalizer.endswith("__del__"), finalizer
    assert "spin" not in sample_until(session, "exit")
    assert functions_in_phase(session, "finalized", "shut down") == []
    summary = find_summary(session.run("py-sample --duration 100 --json"))
    assert (summary["ended_by"], summary["samples"]) == ("exit", 0), summary

    # One run follows the interpreter from before its start to after its end.
    for options in ("", "--blocking --rate 20"):
        session.delete_breakpoints()
        session.break_at("Py_BytesMain")
        session.run(session.dialect.start)
        assert "spin" in sample_until(session, "exit", options)
        session.kill()
